import { counted } from '../../common/text.ts';
import { type Cursor, type FileRewritten, RotationTooShort } from './cursor.ts';
import type { DiskFile } from './disk-file.ts';
import type { Fault, Snapshot } from './log-files.ts';

export interface LossEvents {
  /** Lines are gone that were not read, or may be. */
  onLoss(message: string): void;
  onNotice(message: string): void;
  /** A path as a message may show it. */
  nameOf(path: string): string;
}

const REWRITTEN = 'was truncated or rewritten, so it is read from its start; its last lines before that may be lost';
const TOO_SHORT = 'begins like a file that was read further than it goes, so it is read from its start';
const VANISHED = 'was deleted, truncated or moved away; what was written since it was last read may be lost';

/** Tells what has happened to one log's files, and whether it costs any lines. */
export class Losses {
  readonly #livePath: string;
  readonly #events: LossEvents;
  #faults: Fault[] = [];

  constructor(livePath: string, events: LossEvents) {
    this.#livePath = livePath;
    this.#events = events;
  }

  /** Why the live file could not be read at the last look. */
  get blockingFault(): Fault | undefined {
    return this.#faults.find(({ kind, path }) => kind === 'unreadable' && path === this.#livePath);
  }

  /** Each is told once, whatever it is renamed to. A rotation that was delivered to its end costs nothing. */
  tellOfFaults({ faults, files }: Snapshot, waiting: Cursor[]): void {
    const livePath = this.#livePath;
    const blocked = this.blockingFault?.stats;
    const holdsBlocked = ({ stats }: Fault | DiskFile): boolean =>
      stats.ino === blocked?.ino && (stats.size > blocked.size || stats.mtimeMs === blocked.mtimeMs);
    if (blocked && ![...files, ...faults].some(holdsBlocked))
      this.#events.onLoss(`${this.#events.nameOf(livePath)} ${VANISHED}`);

    const idOf = ({ kind, path, stats }: Fault): string => `${kind} ${stats.ino} ${path === livePath || stats.mtimeMs}`;
    const told = new Set(this.#faults.map(idOf));
    this.#faults = faults;
    for (const fault of faults.filter((each) => each !== this.blockingFault && !told.has(idOf(each)))) {
      const isDelivered = waiting.some((cursor) => cursor.hasDelivered(fault.stats));
      const isNoLog = fault.kind === 'binary' && (fault.path === livePath || files.length === 0);
      if (isDelivered || isNoLog)
        this.#events.onNotice(`passing over ${this.#events.nameOf(fault.path)}: ${fault.reason}`);
      else this.tellOfUnreadable(fault.path, fault.reason);
    }
  }

  tellOfUnreadable(path: string, reason: string): void {
    this.#events.onLoss(
      `passing over ${this.#events.nameOf(path)}: ${reason}; its blocks are lost unless that is mended`,
    );
  }

  tellOfShortCopy(unread: number): void {
    this.#events.onLoss(
      `${this.#events.nameOf(this.#livePath)} was truncated with ${counted(unread, 'byte')} unread that its copy lacks`,
    );
  }

  tellOfRewrite(path: string, error: FileRewritten): void {
    if (error instanceof RotationTooShort) this.#events.onNotice(`${this.#events.nameOf(path)} ${TOO_SHORT}`);
    else this.#events.onLoss(`${this.#events.nameOf(path)} ${REWRITTEN}`);
  }

  /** For a file that is gone. It may have had bytes that were seen and not read, or that were never seen. */
  tellOfDeletion(lastName: string, unread: number, mayHaveHadMore: boolean): void {
    const name = `${this.#events.nameOf(this.#livePath)} (last seen as ${this.#events.nameOf(lastName)})`;
    if (unread > 0)
      this.#events.onLoss(`${name} was deleted with ${counted(unread, 'byte')} unread; its blocks there are lost`);
    else if (mayHaveHadMore) this.#events.onLoss(`${name} ${VANISHED}`);
  }
}
