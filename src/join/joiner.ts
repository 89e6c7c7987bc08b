import { flatMap } from '../common/collections.ts';
import { compareText, formatCount } from '../common/text.ts';
import { SECOND_MS } from '../common/time.ts';
import { SLOW_REQUEST_MS } from '../kubernetes/operations.ts';
import { isOfAuditLog, type LogRecord } from '../model/record.ts';
import type { Request } from '../model/request.ts';
import type { LogClock } from '../timing/log-clock.ts';
import { markEstimated } from '../timing/tree.ts';
import { assemble, type Group, lacksRequest, sourceOfRequest } from './assemble.ts';
import { GivenRequests } from './given-requests.ts';
import { LiveWindow } from './live-window.ts';
import { type Piece, unplacedIn } from './piece.ts';
import { RequestMaker } from './request-maker.ts';

/** A piece can seem to begin this long after its request has ended, where an export has cut the times to seconds. */
const MARGIN_MS = 3 * SECOND_MS;
/**
 * Each release matches all that is held, so it waits until at least this many are new. Few die younger. But
 * which server an audit log is of may show only in a later request.
 */
const FEWEST_NEW = { withAuditLog: 4000, without: 300 };
/** The first waits for more, since it learns from them which server each audit log is of. */
const FIRST_RELEASE = 10_000;
const YEAR_GUESSED = 'httplog lines have no year, and nothing near them has one, so the likeliest is assumed';
const CAME_LATE = 'some pieces came after their request had been passed on, and stand alone';
const JOINED_KINDS: LogRecord['kind'][] = ['trace', 'access', 'webhook-failure', 'list-failure', 'etcd-write'];

/** Records that are held no longer, and what was made of them. A fast request or a lone line makes nothing. */
export interface Release {
  records: LogRecord[];
  requests: Request[];
}

export interface JoinSettings {
  clock: LogClock;
  mostHeld: number;
  onRelease(release: Release): void;
  /** Told once of each guess, and of each reason why some pieces may have been left apart. */
  onNotice(message: string): void;
  /** How long a live log gets to bring the rest of a request that has ended. */
  patienceMs?: number;
  /** By the logs' clock. Without it, `advanceTo` waits until many records are held. */
  longestHoldMs?: number;
}

export function isJoined({ kind }: LogRecord): boolean {
  return JOINED_KINDS.includes(kind);
}

/**
 * Puts records together into requests. It holds them until its caller says that no more can come for them, in one of
 * three ways: `advanceTo` for records in order of time, `expire` for live logs, and `end`.
 */
export class Joiner {
  readonly #settings: JoinSettings;
  readonly #maker = new RequestMaker();
  /** The sorts of log seen. With only one, order does not matter: a request's blocks are logged together. */
  readonly #sorts = new Set<string>();
  readonly #told = new Set<string>();
  readonly #held = new Set<LogRecord>();
  /** Calls that fitted several requests, of which some have been given. */
  readonly #ambiguous = new WeakSet<LogRecord>();
  readonly #live: LiveWindow;
  /** Set once a piece can come after its request has been given. */
  #given: GivenRequests | undefined;
  #releaseAtSize: number;
  #releaseAtMs = Infinity;
  /** The end of the last request that was given for lack of room. */
  #crowdedUntilMs = -Infinity;

  constructor(settings: JoinSettings) {
    this.#settings = settings;
    this.#live = new LiveWindow(settings.patienceMs);
    this.#releaseAtSize = Math.min(FIRST_RELEASE, settings.mostHeld / 3);
  }

  /** The records that no request has been given for yet. A checkpoint must not pass them. */
  get held(): Iterable<LogRecord> {
    return this.#held;
  }

  /** From now on, a record may be of a time that has been passed. */
  expectLatePieces(): void {
    this.#given ??= new GivenRequests();
  }

  add(record: LogRecord): void {
    if (isOfAuditLog(record)) this.#sorts.add('audit');
    if (!isJoined(record)) return;
    this.#sorts.add(sortOf(record));
    this.#held.add(record);
    if (this.#held.size >= this.#settings.mostHeld) this.#makeRoom();
  }

  /** For a record whose request an earlier process gave. It only shows which pieces are late. */
  addGiven(record: LogRecord): void {
    this.#sorts.add(sortOf(record));
    this.#live.remember([record]);
  }

  /** No record that is yet to come began before this. So a request that has ended has all its pieces, and their rivals. */
  advanceTo(startMs: number): void {
    const isDue = this.#held.size >= this.#releaseAtSize || startMs >= this.#releaseAtMs;
    if (startMs === -Infinity) return;
    if (isDue || this.#releaseAtMs === Infinity)
      this.#releaseAtMs = startMs + (this.#settings.longestHoldMs ?? Infinity);
    if (!isDue) return;
    const isOver = (endMs: number): boolean => endMs < startMs - MARGIN_MS;
    for (const group of this.#assemble()) {
      if (isOver(group.endMs)) this.#give(group);
      else
        for (const call of group.top ? unplacedIn(group.top) : []) if (isOver(call.period.last)) this.#keepApart(call);
    }
    const { withAuditLog, without } = FEWEST_NEW;
    const fewestNew = Math.min(this.#sorts.has('audit') ? withAuditLog : without, this.#settings.mostHeld / 6);
    this.#releaseAtSize = this.#held.size + Math.max(fewestNew, this.#held.size / 3);
  }

  /** What is held now was in the logs before they were followed, so the calendar says whether it can still be running. */
  endBacklog(epochMs: number): void {
    this.#live.endBacklog(this.#assemble().at(-1)?.endMs ?? -Infinity, epochMs);
  }

  /**
   * Call it whenever the live logs have been read to their ends. A piece that comes too late is given alone.
   * `hasQuietLog` says that some log has yet to show whose it is.
   */
  expire(nowMs: number, hasQuietLog = false): void {
    if (!this.#live.advance(nowMs, this.#held)) return;
    const isEtcdAlone = !hasQuietLog && this.#sorts.size === 1 && this.#sorts.has('etcd');
    for (const group of this.#assemble().filter((each) => this.#live.isDue(each, isEtcdAlone))) {
      this.#give(group);
      this.#live.remember(group.records);
    }
  }

  end(): void {
    for (const group of this.#assemble()) this.#give(group);
  }

  /** Those that ended first are the likeliest to be whole. */
  #makeRoom(): void {
    const { mostHeld } = this.#settings;
    this.expectLatePieces();
    let untilMs = this.#crowdedUntilMs;
    for (const group of this.#assemble()) {
      if (this.#held.size <= mostHeld / 2) break;
      this.#give(group);
      untilMs = Math.max(untilMs, group.endMs);
      if (lacksRequest(group) && this.#sorts.size > 1)
        this.#tell(`some pieces may not be joined: more came at once than the limit of ${formatCount(mostHeld)}`);
    }
    this.#crowdedUntilMs = untilMs;
  }

  #keepApart({ records }: Piece): void {
    for (const record of records) this.#ambiguous.add(record);
  }

  /** In the order of their ends. */
  #assemble(): Group[] {
    for (const record of this.#held) this.#settings.clock.date(record);
    const groups = assemble([...this.#live.given, ...this.#held], this.#ambiguous);
    for (const { top } of groups) if (top) this.#maker.noteServer(top);
    const identityOf = ({ top }: Group): string => top?.trace.identity ?? '';
    return flatMap(groups, (group) => this.#heldPartOf(group)).sort(
      (a, b) => a.endMs - b.endMs || compareText(identityOf(a), identityOf(b)),
    );
  }

  #heldPartOf(group: Group): Group[] {
    const held = group.records.filter((record) => this.#held.has(record));
    if (held.length === group.records.length) return [group];
    const isLate = group.records.some((record) => !this.#held.has(record) && sourceOfRequest(record));
    return held.length > 0 ? assemble(held, this.#ambiguous).map((rest) => ({ ...rest, isLate })) : [];
  }

  #give(group: Group): void {
    const { top, records } = group;
    for (const record of records) {
      this.#held.delete(record);
      if (record.kind === 'trace' && record.time?.guessed) markEstimated(record.trace.root);
    }
    const isFast = top?.access && top.access.durationMs < SLOW_REQUEST_MS && top.children.length === 0;
    const requests = top && !isFast ? this.#maker.make(top, this.#isLate(group, top)) : [];
    if (requests.some(({ isLate }) => isLate)) this.#tell(CAME_LATE);
    if (requests.length > 0 && top?.access && records[0]?.time?.guessed === 'year') this.#tell(YEAR_GUESSED);
    this.#settings.onRelease({ records, requests });
  }

  /** A call that has no id may be of any request that was given while it ran. */
  #isLate(group: Group, top: Piece): boolean {
    const isRest = this.#given?.add(group, top) ?? false;
    const mayBeRest = lacksRequest(group) && top.period.first < this.#crowdedUntilMs;
    return isRest || mayBeRest || group.isLate === true;
  }

  #tell(message: string): void {
    if (!this.#told.has(message)) this.#settings.onNotice(message);
    this.#told.add(message);
  }
}

function sortOf(record: LogRecord): string {
  if (isOfAuditLog(record)) return 'audit';
  return record.kind === 'etcd-write' || (record.kind === 'trace' && record.trace.dialect === 'etcd') ? 'etcd' : 'klog';
}
