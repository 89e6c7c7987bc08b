// Moments at which a log's offset from UTC can be seen. An audit log is in UTC, so a request that is in both shows it.

import { crc32 } from 'node:zlib';
import { dropOldest, getOrAdd, groupBy, intern } from '../common/collections.ts';
import type { Position } from '../common/problem.ts';
import { textBefore } from '../common/text.ts';
import { MINUTE_MS, modulo, SECOND_MS } from '../common/time.ts';
import { SLOW_REQUEST_MS } from '../kubernetes/operations.ts';
import { sharedIdOf } from '../kubernetes/requests.ts';
import type { LogRecord, LogTime } from '../model/record.ts';
import { durationMsOf } from '../model/trace.ts';
import { Echoes } from './echoes.ts';
import { inYearNear } from './years.ts';
import { OFFSET_STEP_MS, offsetShownBy, type Sighting } from './zone.ts';

/** One request as a log has it. `endMs` is on that log's clock. */
interface Ending {
  writer: string;
  position: Position;
  endMs: number;
  durationMs: number;
  lacksYear: boolean;
}

/** All that the logs have under one key. */
interface Entry {
  event?: Ending;
  /** One for each writer. */
  lines: Ending[];
  hasId: boolean;
  /** Two requests have the key, as when a client sends one id with all, so it shows nothing. */
  isShared?: boolean;
}

/** A request's block, its httplog line and its event end together. Without an id, their lengths must agree too. */
const SAME_MS = { withId: SECOND_MS, without: 5 };
/** Of the entries that are thinned out, one stays for each stretch of this length. */
const THINNED_MS = 10 * MINUTE_MS;

export class Sightings {
  readonly #most: number;
  /** Oldest first. */
  readonly #entries = new Map<number, Entry>();
  /** Blocks that print their offset, by writer and stretch of time. */
  readonly #printed = new Map<string, Sighting>();
  readonly #echoes = new Echoes();
  #byWriter: Map<string, Sighting[]> | undefined;

  constructor(most: number) {
    this.#most = most;
  }

  note(record: LogRecord): void {
    const { time, writer } = record;
    if (record.kind === 'event' && this.#echoes.note(record)) this.#byWriter = undefined;
    // k3s has etcd's records, which print their zone, among blocks that do not.
    if (record.kind === 'trace' && time?.zone === 'printed' && record.trace.dialect !== 'etcd')
      this.#notePrinted(record, time);
    const isEvent = record.kind === 'access' && record.access.source === 'audit';
    const request = time && (isEvent || time.open) && requestIn(record);
    if (!request || request.durationMs < SLOW_REQUEST_MS - SAME_MS.without) return;
    const { clockMs: endMs = time.ms, lacksYear = false } = time.open ?? {};
    const ending = { writer, position: keptPositionOf(record), endMs, durationMs: request.durationMs, lacksYear };
    if (request.id) this.#add(crc32(request.id), true, ending, isEvent);
    if (isEvent || !request.id) this.#add(keyWithoutId(request.path, endMs), false, ending, isEvent);
    if (this.#entries.size > this.#most) this.#thinOut();
  }

  /** In the order of their clocks. */
  of(writer: string): Sighting[] {
    this.#byWriter ??= this.#gather();
    return this.#byWriter.get(writer) ?? [];
  }

  /** What the record's own audit event shows. */
  ownOf(record: LogRecord): Sighting | undefined {
    const id = requestIn(record)?.id;
    const entry = id === undefined ? undefined : this.#entries.get(crc32(id) | 0);
    return entry && sightingsIn(entry).find(({ writer }) => writer === record.writer);
  }

  #notePrinted(record: LogRecord, { ms, offsetMs, zone }: LogTime): void {
    const { writer } = record;
    const key = `${Math.floor(ms / THINNED_MS)} ${offsetMs} ${writer}`;
    if (this.#printed.has(key)) return;
    this.#printed.set(key, { writer, position: keptPositionOf(record), clockMs: ms + offsetMs, offsetMs, zone });
    dropOldest(this.#printed, this.#most);
    this.#byWriter = undefined;
  }

  #add(key: number, hasId: boolean, ending: Ending, isEvent: boolean): void {
    // As a signed word, which needs no memory of its own.
    const entry = getOrAdd(this.#entries, key | 0, (): Entry => ({ lines: [], hasId }));
    if (entry.isShared) return;
    const earlier = isEvent ? entry.event : entry.lines.find(({ writer }) => writer === ending.writer);
    if (earlier) entry.isShared = !areOfOneRequest(earlier, ending);
    else if (isEvent) entry.event = ending;
    else entry.lines = [...entry.lines, ending];
    if (entry.event && entry.lines.length > 0) this.#byWriter = undefined;
  }

  /** A log that is read later still finds a request to pair in each stretch of this one. */
  #thinOut(): void {
    const kept = new Set<string>();
    for (const [key, { event, lines, hasId }] of [...this.#entries].slice(0, (3 * this.#most) / 4)) {
      const { writer, endMs = 0 } = lines[0] ?? event ?? {};
      const stretch = `${Math.floor(endMs / THINNED_MS)} ${event !== undefined} ${hasId} ${writer}`;
      if (kept.has(stretch)) this.#entries.delete(key);
      kept.add(stretch);
    }
    dropOldest(this.#entries, (3 * this.#most) / 4);
  }

  #gather(): Map<string, Sighting[]> {
    const entries = [...this.#entries.values()];
    const byId = entries.flatMap((entry) => (entry.hasId ? sightingsIn(entry) : []));
    const withoutId = entries.filter(({ hasId, lines }) => !hasId && lines.length > 0);
    // Without ids, two requests can look like one by chance. So it takes a second that agrees, if there is a second.
    const alike = groupBy(withoutId.flatMap(sightingsIn), ({ writer, offsetMs }) => `${offsetMs} ${writer}`);
    const agreed = [...alike.values()].filter(({ length }) => length >= Math.min(2, withoutId.length)).flat();
    const known = [...this.#printed.values(), ...byId, ...agreed];
    const all = [...known, ...this.#echoes.sightings(known)].sort((a, b) => a.clockMs - b.clockMs);
    return groupBy(all, ({ writer }) => writer);
  }
}

function requestIn(record: LogRecord): { id: string | undefined; path: string; durationMs: number } | undefined {
  if (record.kind === 'access') {
    const { fields, durationMs } = record.access;
    return { id: sharedIdOf(fields), path: fields.get('url') ?? '', durationMs };
  }
  if (record.kind !== 'trace' || !record.trace.request) return undefined;
  const { root, request } = record.trace;
  return { id: sharedIdOf(root.fields), path: textBefore('?', request.path ?? ''), durationMs: durationMsOf(root) };
}

/** Every zone is a whole number of steps from UTC, so the second within a step is the same in all. */
function keyWithoutId(path: string, endMs: number): number {
  return crc32(path, Math.floor(modulo(endMs, OFFSET_STEP_MS) / SECOND_MS));
}

/** After a timeout one log has the end that the client saw, and another the handler's. Both began together. */
function areOfOneRequest(a: Ending, b: Ending): boolean {
  const apartMs = a.lacksYear === b.lacksYear ? a.endMs - b.endMs : inOneYear(a, b.endMs) - inOneYear(b, a.endMs);
  return Math.abs(apartMs) <= Math.max(a.durationMs, b.durationMs);
}

function inOneYear({ endMs, lacksYear }: Ending, nearMs: number): number {
  return lacksYear ? (inYearNear(endMs, nearMs) ?? endMs) : endMs;
}

function sightingsIn({ event, lines, hasId, isShared }: Entry): Sighting[] {
  if (!event || isShared) return [];
  return lines.flatMap((line): Sighting | [] => {
    const clockMs = inOneYear(line, event.endMs);
    const offsetMs = offsetShownBy(event.endMs, clockMs);
    if (offsetMs === undefined) return [];
    const apartMs = Math.abs(clockMs - offsetMs - event.endMs);
    const isSame = hasId
      ? apartMs <= SAME_MS.withId
      : Math.max(apartMs, Math.abs(line.durationMs - event.durationMs)) <= SAME_MS.without;
    return isSame ? { writer: line.writer, position: line.position, clockMs, offsetMs, zone: 'audit' } : [];
  });
}

function keptPositionOf({ position: { file, line } }: LogRecord): Position {
  return { file: intern(file), line };
}
