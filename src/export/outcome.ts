import type { Destination } from './destination.ts';
import { quoteBackend } from './quote.ts';

/** What became of one request. */
export type Outcome =
  | { kind: 'accepted'; warning?: string }
  /** The backend took some and will not say which. The specification forbids sending them again. */
  | { kind: 'partial'; rejected: number; cause: string }
  | { kind: 'retry'; cause: string; afterMs?: number }
  /** `about` is what the answer blames. A 400 blames the content, but so does plain HTTP on a TLS port. */
  | { kind: 'refused'; cause: string; about: 'size' | 'content' | 'other' };

export const TLS_ADVICE = {
  noTls: 'If it does not speak TLS, use http:// in the endpoint',
  clientCertificate: 'It may want OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE and _CLIENT_KEY',
  unknownAuthority: "Name its CA's file in OTEL_EXPORTER_OTLP_CERTIFICATE",
};

/** The outcome of a request that the backend answered with success. */
export function outcomeOfResponse(response: unknown, destination: Destination): Outcome {
  const partial = member(response, 'partialSuccess', 'partial_success');
  const rejected = Number(member(partial, 'rejectedSpans', 'rejected_spans'));
  const message = member(partial, 'errorMessage', 'error_message');
  const said = typeof message === 'string' ? quoteBackend(message, destination) : '';
  return rejected > 0
    ? { kind: 'partial', rejected, cause: said || 'no reason given' }
    : { kind: 'accepted', warning: said };
}

export function member(value: unknown, ...names: string[]): unknown {
  if (typeof value !== 'object' || value === null) return undefined;
  return Object.entries(value).find(([name]) => names.includes(name))?.[1];
}
