import type { Backend } from './backend.ts';
import type { Destination } from './destination.ts';

/** Only the libraries of the chosen protocol are loaded. */
export async function openBackend(destination: Destination): Promise<Backend> {
  if (destination.protocol === 'grpc') return (await import('./grpc-backend.ts')).connectByGrpc(destination);
  return (await import('./http-backend.ts')).connectByHttp(destination);
}
