import type { ReadableSpan } from '@opentelemetry/sdk-trace-base';
import type { Destination } from './destination.ts';
import type { Outcome } from './outcome.ts';

export interface Backend {
  label: string;
  /** Makes one attempt, and never retries. Only one may be under way at a time. */
  send(spans: ReadableSpan[], signal?: AbortSignal): Promise<Outcome>;
  close(): void;
}

/** Only the libraries of the chosen protocol are loaded. */
export async function openBackend(destination: Destination): Promise<Backend> {
  if (destination.protocol === 'grpc') return (await import('./grpc-backend.ts')).connectByGrpc(destination);
  return (await import('./http-backend.ts')).connectByHttp(destination);
}
