import { FREE_HEAP_KB } from '../common/heap.ts';
import { LIMITS } from '../common/limits.ts';
import { compareText, formatCount } from '../common/text.ts';
import { clamp, MINUTE_MS, SECOND_MS } from '../common/time.ts';
import { SLOW_REQUEST_MS } from '../kubernetes/operations.ts';
import type { LogRecord } from '../model/record.ts';
import type { Request } from '../model/request.ts';
import type { Zone } from '../timing/zone.ts';
import { assemble, type Group, lacksRequest, sourceOfRequest } from './assemble.ts';
import { Clocks } from './clocks.ts';
import type { GivenIds } from './given-ids.ts';
import { LiveWindow } from './live-window.ts';
import { RequestMaker } from './request-maker.ts';

/** A request lasts a minute at most, by default, and a log may be out of order by as much again. */
const REACH_MS = 2 * MINUTE_MS;
const PIECE_KB = 10;
const MOST_HELD = clamp(Math.floor(FREE_HEAP_KB / PIECE_KB), 3000, LIMITS.heldPieces);
/** Until this many are held nothing is let go, so a smaller input joins the same in any order. */
const FEWEST_HELD = 10_000;
const YEAR_GUESSED = 'httplog lines have no year, and nothing beside them has one, so the latest is assumed';
const CAME_LATE = 'some pieces came after their request had been passed on, and stand alone';
const HELD_KINDS: LogRecord['kind'][] = ['trace', 'access', 'webhook-failure', 'list-failure', 'etcd-write'];

/** Records that are held no longer, and what was made of them. A fast request or a lone line makes nothing. */
export interface Release {
  records: LogRecord[];
  requests: Request[];
  /** They are pieces of a request that was given before. */
  isLate: boolean;
}

export interface JoinSettings {
  zone: Zone | undefined;
  onRelease(release: Release): void;
  /** Told once of each guess, and of each reason why some pieces may have been left apart. */
  onNotice(message: string): void;
  mostHeld?: number;
  /** How long a live log gets to bring the rest of a request that has ended. */
  patienceMs?: number;
  /** For live logs, of which one may lag by any time. */
  givenIds?: GivenIds;
}

/**
 * Puts records together into requests. It holds them until its caller says that no more can come for them, in one of
 * three ways: `advanceTo` for logs that are read in order of time, `expire` for live ones, and `end`.
 */
export class Joiner {
  readonly #settings: JoinSettings;
  readonly #clocks: Clocks;
  readonly #mostHeld: number;
  readonly #maker = new RequestMaker();
  /** The sorts of log seen. With only one, order does not matter: a request's blocks are logged together. */
  readonly #sorts = new Set<string>();
  readonly #told = new Set<string>();
  /** Oldest first. */
  readonly #held = new Set<LogRecord>();
  readonly #live: LiveWindow;
  #releaseAtSize: number;
  #releasedToMs = -Infinity;

  constructor(settings: JoinSettings) {
    this.#settings = settings;
    this.#clocks = new Clocks(settings.zone);
    this.#live = new LiveWindow(settings.patienceMs);
    this.#mostHeld = settings.mostHeld ?? MOST_HELD;
    this.#releaseAtSize = this.#fewestHeld;
  }

  /** The records that no request has been given for yet. A checkpoint must not pass them. */
  get held(): Iterable<LogRecord> {
    return this.#held;
  }

  /** Returns when the record ended, as far as that is known yet. */
  add(record: LogRecord): number | undefined {
    this.#clocks.note(record);
    if (record.kind === 'traffic') {
      this.#sorts.add('audit');
      return record.time?.ms;
    }
    if (!HELD_KINDS.includes(record.kind)) return undefined;
    const { endMs, isYearGuessed } = this.#clocks.place(record) ?? {};
    this.#sorts.add(sortOf(record));
    if (!isYearGuessed && endMs !== undefined && endMs < this.#releasedToMs) this.#tellOfDisorder();
    this.#held.add(record);
    if (this.#held.size >= this.#mostHeld) this.#makeRoom();
    return isYearGuessed ? undefined : endMs;
  }

  /** For a record whose request an earlier process gave. It only shows which pieces are late. */
  addGiven(record: LogRecord): void {
    this.#clocks.note(record);
    this.#sorts.add(sortOf(record));
    this.#live.remember([record]);
  }

  /** Every log has been read as far as this time. */
  advanceTo(readToMs: number): void {
    if (this.#held.size < this.#releaseAtSize || readToMs === -Infinity) return;
    this.#release(({ endMs }) => endMs < readToMs - REACH_MS);
    // Each release looks at all that is held, so it waits until a good share of that is new.
    this.#releaseAtSize = this.#held.size + Math.max(this.#fewestHeld, this.#held.size) / 2;
  }

  /** What is held now was in the logs before they were followed, so the calendar says whether it can still be running. */
  endBacklog(epochMs: number): void {
    const ends = [...this.#held].map((record) => this.#clocks.place(record)?.endMs ?? -Infinity);
    this.#live.endBacklog(
      ends.reduce((latest, ms) => Math.max(latest, ms), -Infinity),
      epochMs,
    );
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
    this.#release(() => true);
  }

  get #fewestHeld(): number {
    return Math.min(FEWEST_HELD, this.#mostHeld / 3);
  }

  #makeRoom(): void {
    const older = new Set([...this.#held].slice(0, this.#mostHeld / 2));
    const released = this.#release(({ records }) => records.some((record) => older.has(record)));
    // Any other loss shows later, when a piece comes for a time that has been passed on.
    if (released.some(lacksRequest)) this.#tellOfDisorder();
  }

  #release(isDue: (group: Group) => boolean): Group[] {
    const due = this.#assemble().filter(isDue);
    for (const group of due)
      if (this.#give(group)) this.#releasedToMs = Math.max(this.#releasedToMs, group.endMs - SECOND_MS);
    return due;
  }

  /** In the order of their ends. */
  #assemble(): Group[] {
    const groups = assemble([...this.#live.given, ...this.#held], this.#clocks);
    for (const { top } of groups) if (top) this.#maker.noteServer(top);
    const identityOf = ({ top }: Group): string => top?.trace.identity ?? '';
    return groups
      .flatMap((group) => this.#heldPartOf(group))
      .sort((a, b) => a.endMs - b.endMs || compareText(identityOf(a), identityOf(b)));
  }

  #heldPartOf(group: Group): Group[] {
    const held = group.records.filter((record) => this.#held.has(record));
    if (held.length === group.records.length) return [group];
    const isLate = group.records.some((record) => !this.#held.has(record) && sourceOfRequest(record));
    return held.length > 0 ? assemble(held, this.#clocks).map((rest) => ({ ...rest, isLate })) : [];
  }

  /** Says whether it made a request. */
  #give(group: Group): boolean {
    const { top, records } = group;
    for (const record of records) this.#held.delete(record);
    const isFast = top?.access && top.access.durationMs < SLOW_REQUEST_MS && top.children.length === 0;
    const auditId = top?.trace.request && !isFast ? top.trace.auditId : undefined;
    const isLongLate = auditId !== undefined && this.#settings.givenIds?.add(auditId, records);
    const isLate = Boolean(group.isLate || isLongLate);
    const requests = top && !isFast ? this.#maker.make(top, isLate) : [];
    if (requests.length > 0 && isLate) this.#tell(CAME_LATE);
    if (requests.length > 0 && top?.access?.source === 'httplog' && top.trace.root.estimated) this.#tell(YEAR_GUESSED);
    this.#settings.onRelease({ records, requests, isLate });
    return requests.length > 0;
  }

  #tellOfDisorder(): void {
    if (this.#sorts.size < 2) return;
    const why = `they came too densely or too far out of order of time, and the limit is to hold ${formatCount(this.#mostHeld)}`;
    const advice = "It helps to give each server's log as a file of its own, oldest line first, outside any archive";
    this.#tell(`some blocks and requests may not be joined: ${why}. ${advice}`);
  }

  #tell(message: string): void {
    if (!this.#told.has(message)) this.#settings.onNotice(message);
    this.#told.add(message);
  }
}

function sortOf(record: LogRecord): string {
  if (record.kind === 'access' && record.access.source === 'audit') return 'audit';
  return record.kind === 'etcd-write' || (record.kind === 'trace' && record.trace.dialect === 'etcd') ? 'etcd' : 'klog';
}
