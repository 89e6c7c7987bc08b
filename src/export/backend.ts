import type { ReadableSpan } from '@opentelemetry/sdk-trace-base';
import type { Outcome } from './outcome.ts';

export interface Backend {
  label: string;
  /** Makes one attempt, and never retries. Only one may be under way at a time. */
  send(spans: ReadableSpan[], signal?: AbortSignal): Promise<Outcome>;
  close(): void;
}
