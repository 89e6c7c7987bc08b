import { UsageError } from '../common/errors.ts';
import type { Period } from '../common/time.ts';
import type { LogRecord } from '../model/record.ts';
import { blocksOf, type Request } from '../model/request.ts';
import { durationMsOf, type TraceNode, UNKNOWN_NAME } from '../model/trace.ts';
import { type Digest, RecentKeys } from './recent-keys.ts';

/** Which blocks to keep, or when joining, which whole requests. */
export interface Selection {
  /** Keeps the blocks that end at or after this. */
  since?: Date;
  /** Keeps the blocks that start at or before this. */
  until?: Date;
  minDurationMs?: number;
}

export function periodAskedFor({ since, until }: Selection): Period {
  return { first: since?.getTime() ?? -Infinity, last: until?.getTime() ?? Infinity };
}

/** For telling what is left of a block from the whole. */
const REMEMBERED_BLOCKS = 10_000;

interface Seen {
  number: string;
  startMs: number;
  durationMs: number;
  /** Those of its steps, between newlines. */
  names: string;
}

/** Drops repeated records, and the blocks that the user did not ask for. */
export class Selector {
  repeated = 0;
  filtered = 0;
  readonly #selection: Selection;
  readonly #identities: RecentKeys;
  readonly #requests: RecentKeys;
  readonly #wholeByNumber = new Map<string, Seen>();
  readonly #ring: Seen[] = [];
  #next = 0;

  constructor(selection: Selection, reach: number) {
    // Every comparison with these would be false, and the log would look empty.
    for (const key of ['since', 'until', 'minDurationMs'] as const) {
      if (Number.isNaN(Number(selection[key] ?? 0)))
        throw new UsageError(`${key} is not valid: it is ${selection[key]}.`);
    }
    this.#selection = selection;
    this.#identities = new RecentKeys(reach);
    this.#requests = new RecentKeys(reach);
  }

  /** The time that was asked for. */
  get period(): Period {
    return periodAskedFor(this.#selection);
  }

  get wantsAll(): boolean {
    const { since, until, minDurationMs } = this.#selection;
    return !since && !until && !minDurationMs;
  }

  isNew(record: LogRecord): boolean {
    if (record.kind !== 'trace') return record.identity === undefined || this.#identities.add(record.identity);
    const { identity, number, start, root, incomplete } = record.trace;
    // Joining copies the names, which would otherwise keep their whole lines in memory.
    const names = ['', ...namesBelow(root), ''].join('\n');
    const seen = { number, startMs: start.ms, durationMs: durationMsOf(root), names };
    const isRepeat = !this.#identities.add(identity) || (incomplete && this.#isPartOfSeen(seen, root));
    if (isRepeat) this.repeated++;
    else if (!incomplete) this.#rememberWhole(seen);
    return !isRepeat;
  }

  readonly isNewRequest = (request: Digest): boolean => this.#requests.add(request);

  wantsRequest(request: Request): boolean {
    const { start, root } = request.lead;
    const { since, until, minDurationMs = 0 } = this.#selection;
    const durationMs = durationMsOf(root);
    const isWanted =
      durationMs >= minDurationMs &&
      (!since || start.ms + durationMs >= since.getTime()) &&
      (!until || start.ms <= until.getTime());
    if (!isWanted) this.filtered += Math.max(1, blocksOf(request).length);
    return isWanted;
  }

  /** Overlapping copies of a log hold a block whole and again cut. A step that strayed from its block is no copy. */
  #isPartOfSeen({ number, startMs, durationMs }: Seen, root: TraceNode): boolean {
    const whole = this.#wholeByNumber.get(number);
    return (
      whole !== undefined &&
      (root.name !== UNKNOWN_NAME || namesBelow(root).every((name) => whole.names.includes(`\n${name}\n`))) &&
      Math.abs(whole.durationMs - durationMs) < 1 &&
      Math.abs(whole.startMs - startMs) < durationMs
    );
  }

  #rememberWhole(seen: Seen): void {
    const oldest = this.#ring[this.#next];
    if (oldest && this.#wholeByNumber.get(oldest.number) === oldest) this.#wholeByNumber.delete(oldest.number);
    this.#ring[this.#next] = seen;
    this.#next = (this.#next + 1) % REMEMBERED_BLOCKS;
    this.#wholeByNumber.set(seen.number, seen);
  }
}

function namesBelow({ children }: TraceNode, names: string[] = []): string[] {
  for (const child of children) namesBelow(child, names).push(child.name);
  return names;
}
