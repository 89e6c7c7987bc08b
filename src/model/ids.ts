import { hash } from 'node:crypto';
import type { Request } from './request.ts';
import type { Trace } from './trace.ts';

export interface BlockIds {
  traceId: string;
  /** `place` counts a block's spans in printed order, from 0. */
  spanId(place: number): string;
}

/** All that a trace's ids are made of. */
export type IdSource = Pick<Trace, 'identity' | 'auditId'>;

/** These ids are promised: the same block gets the same ones from every release. */
export function idsOf({ identity, auditId }: IdSource, shiftMs = 0): BlockIds {
  const digest = hash('sha256', shiftMs ? `${identity}|shift ${shiftMs}` : identity);
  // A shifted request must not merge with its unshifted self, yet its blocks still belong together.
  const shared = auditId && shiftMs ? hash('sha256', `${auditId}|shift ${shiftMs}`).slice(0, 32) : auditId;
  // One hash serves the whole block: its spans count up from it.
  const high = digest.slice(32, 41);
  const low = Number.parseInt(digest.slice(41, 48), 16);
  return {
    traceId: shared ?? digest.slice(0, 32),
    spanId: (place) => high + ((low + place) & 0xfffffff).toString(16).padStart(7, '0'),
  };
}

/** All of a request's spans have it. */
export function traceIdOf({ lead: { identity }, auditId }: Request): string {
  return idsOf({ identity, auditId }).traceId;
}

/** An identity that is made of names, and shows none of them. */
export function identityFrom(...parts: (string | number | undefined)[]): string {
  return hash('sha256', JSON.stringify(parts));
}
