// From 1.31 an API server logs no block by default. A sidecar that has no audit log either sees no slow request at all.

import { getOrAdd, groupBy, largestFirst } from '../common/collections.ts';
import { DAY_MS, SECOND_MS } from '../common/time.ts';
import { isSilentByDefault, showsBlocks } from '../evidence/server-starts.ts';
import { isOfAuditLog, type LogRecord } from '../model/record.ts';
import { redactSilentServer } from '../redact/diagnosis.ts';
import { type Redaction, Redactor } from '../redact/redactor.ts';
import { describeSilence } from '../report/advice.ts';
import type { LogClock } from '../timing/log-clock.ts';
import type { SavedSilence } from './state.ts';
import type { Status } from './status.ts';

export interface SilenceSettings extends Redaction {
  join: boolean;
  status: Status;
  now(): number;
}

/** A server's latest run in one log. */
interface Run {
  path: string;
  writer: string;
  start?: Pick<SavedSilence['starts'][number], 'version' | 'atMs'> & { record?: LogRecord };
  /** Of its last sign of logging blocks, before that was dated. */
  signMs?: number;
}

/** A server logs its flags and its version within this, and then opens its audit log, which has to be found. */
const STARTING_MS = 5 * SECOND_MS;
/** An audit log that ended this long before a server's start is not that server's. The start's zone may be unknown. */
const STALE_MS = DAY_MS;

/** A server says its version only as it starts, so what is known of it is saved. */
export class SilentServers {
  readonly #settings: SilenceSettings;
  readonly #runs = new Map<string, Run>();
  /** By path: the time of the last audit event. */
  readonly #auditLogs: Map<string, number>;
  #silentSinceMs: number | undefined;
  #hasWarned = false;

  constructor(settings: SilenceSettings, { starts, auditLogs }: SavedSilence) {
    this.#settings = settings;
    for (const { path, writer, ...start } of starts) this.#runOf(path, writer).start = start;
    this.#auditLogs = new Map(auditLogs.map(({ path, atMs }) => [path, atMs]));
  }

  note(record: LogRecord, path: string): void {
    const atMs = record.time?.ms ?? 0;
    if (isOfAuditLog(record)) this.#auditLogs.set(path, Math.max(atMs, this.#auditLogs.get(path) ?? 0));
    if (showsBlocks(record)) this.#runOf(path, record.writer).signMs = atMs;
    if (record.kind !== 'version') return;
    const run = this.#runOf(path, record.writer);
    run.start = { version: record.version, atMs, record };
    if (Math.abs(atMs - (run.signMs ?? atMs)) > STARTING_MS) run.signMs = undefined;
  }

  /** Any block shows that its server logs them, so call it only when these logs have been read to their ends. */
  review(paths: string[], clock: LogClock): void {
    const { status, join, now } = this.#settings;
    this.#forgetAllBut(new Set(paths));
    for (const { start } of this.#runs.values()) {
      if (start?.record) clock.date(start.record);
      if (start?.record?.time) start.atMs = start.record.time.ms;
    }
    const isAudited = ({ atMs }: { atMs: number }): boolean =>
      [...this.#auditLogs.values()].some((lastMs) => lastMs > atMs - STALE_MS);
    const silent = this.toSaved().starts.filter((start) => !(join && isAudited(start)));
    this.#silentSinceMs = silent.length > 0 ? (this.#silentSinceMs ?? now()) : undefined;
    const [first] = now() - (this.#silentSinceMs ?? Infinity) >= STARTING_MS ? silent : [];
    status.counts.silentServers = first ? silent.length : 0;
    if (first && !this.#hasWarned) {
      const name = this.#runs.size > 1 ? first.writer : undefined;
      const server = { name, version: first.version, hasAuditLog: isAudited(first) };
      status.say(describeSilence(redactSilentServer(server, new Redactor(this.#settings))) ?? '');
    }
    this.#hasWarned = first !== undefined;
  }

  /** A restarted container's log lies beside the old one, and only the latest start of a server counts. */
  toSaved(): SavedSilence {
    const started = [...this.#runs.values()].filter(({ start }) => start);
    const starts = [...groupBy(started, ({ writer }) => writer).values()].flatMap((runs) => {
      const [{ path, writer, start, signMs } = runs[0]] = largestFirst(runs, (run) => run.start?.atMs ?? 0);
      const isSilent = start && signMs === undefined && isSilentByDefault(start.version);
      return isSilent ? { path, writer, version: start.version, atMs: start.atMs } : [];
    });
    return { starts, auditLogs: [...this.#auditLogs].map(([path, atMs]) => ({ path, atMs })) };
  }

  #runOf(path: string, writer: string): Run {
    return getOrAdd(this.#runs, `${path}\n${writer}`, () => ({ path, writer }));
  }

  #forgetAllBut(paths: Set<string>): void {
    for (const [key, { path }] of this.#runs) if (!paths.has(path)) this.#runs.delete(key);
    for (const path of this.#auditLogs.keys()) if (!paths.has(path)) this.#auditLogs.delete(path);
  }
}
