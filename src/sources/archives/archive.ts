import { LIMITS } from '../../common/limits.ts';
import { formatCount } from '../../common/text.ts';
import type { ByteSource } from '../bytes.ts';

/** A file or link in an archive. Its path is as the archive has it. */
export type Member = { path: string } & (
  | { kind: 'file'; open(): ByteSource }
  | { kind: 'hard-link' | 'symbolic-link'; target: string }
);

export interface Archive {
  /** In the archive's own order. */
  members: Member[];
  /** Why that list stops short of the archive's end. */
  damage?: string;
  /** Reading its files in any other order would mean going through it again and again. */
  needsOwnOrder: boolean;
  /** Opening one of its files a second time costs no more than the first. */
  canReopen: boolean;
  close(): unknown;
}

/** The archives that a file lies in. */
export interface Nesting {
  levels: number;
  allowance: EntryAllowance;
}

export class ArchiveLimitError extends Error {
  constructor(what: string) {
    super(`archive refused: ${what}. Unpack it, and name the directory`);
  }
}

/** What an archive and all those inside it may still list. Nesting would otherwise multiply the limit. */
export class EntryAllowance {
  #left: number = LIMITS.archiveEntries;

  take(count: number): void {
    this.#left -= count;
    if (this.#left < 0)
      throw new ArchiveLimitError(`it has more than the limit of ${formatCount(LIMITS.archiveEntries)} entries`);
  }
}
