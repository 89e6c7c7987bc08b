import type { Clue } from '../../diagnose/condition.ts';
import type { ConditionFacts } from '../../diagnose/facts.ts';
import type { Outlook } from '../../diagnose/outlook.ts';

/** A condition as its wording sees it. */
export interface Case extends ConditionFacts {
  logs: Pick<Outlook, 'hasAuditLog' | 'hasApiServerLog' | 'hasEtcdLog' | 'silentServer' | 'isZoneAssumed'>;
  /** `03:29:19 to 03:30:26`, with dates if it goes past a midnight. */
  range: string;
  /** What its step in the chain begins with. */
  stepTime: string;
  has(clue: Clue): boolean;
  clock(ms: number): string;
}

export interface Wording {
  /** What was so, such that "probably" can stand before it and a time after it. */
  title(found: Case): string;
  /** The same for several roots of one incident. Without it, each gets its own title. */
  titleOfSeveral?(subjects: string): string;
  /** The name of its span, where the title is not true of all that span's time. */
  spanName?(found: Case): string | undefined;
  /** Its figures, beside the sentences of its clues. */
  details?(found: Case): (string | false | 0 | undefined)[];
  /** What to do when it is an incident's root. */
  next(found: Case): string;
  /** An alert knows only the subject. These stand in where the above would need a clue, a reason or a time. */
  inAlert?: Partial<Record<'title' | 'next', (found: Pick<Case, 'subject'>) => string>>;
}
