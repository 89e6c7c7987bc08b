import type { FaultId } from '../kubernetes/faults.ts';
import type { SignalId } from '../model/event.ts';

/** One log message. Source lines and callers differ between versions, so a row knows only its words. */
export interface Signal {
  id: SignalId;
  /** Words that every such line has, without a quote or anything else that a wrapper escapes. */
  marker: string;
  /**
   * Tried on the message, with a structured line's error after it as `message: error`. It may have the groups
   * `subject`, `culprit`, `took` and `member`.
   */
  pattern: RegExp;
  /** The keys under which a structured line has those. */
  fields?: Partial<Record<'subject' | 'culprit' | 'took', string>>;
  /** What a structured line's fields must be. */
  where?: Record<string, RegExp>;
  /** What it reports. `named` is whatever its error names. */
  fault?: FaultId | 'named';
  /** The part to quote, where the rest may hold an object or a query. */
  quote?: RegExp;
  sample: Sample;
}

/** A message, and its fields if it is structured. */
type Sample = [message: string, fields?: Record<string, string | boolean>];
