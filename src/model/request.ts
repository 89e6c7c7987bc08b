import type { Trace } from './trace.ts';

/** One operation, with every block that it logged. Any block that is no request's part stands as a request by itself. */
export interface Request {
  lead: Trace;
  /** The storage and webhook calls that ran inside it, but were logged as blocks of their own. */
  parts: Trace[];
}

/** In the order in which they are logged: a request ends last. */
export function blocksOf({ lead, parts }: Request): Trace[] {
  return [...parts, lead];
}
