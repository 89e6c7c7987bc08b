// From 1.31 an API server logs no block by default. A sidecar that has no audit log either sees no slow request at all.

import { getOrAdd } from '../common/collections.ts';
import { SECOND_MS } from '../common/time.ts';
import { isSilentByDefault, showsBlocks } from '../evidence/server-starts.ts';
import { isOfAuditLog, type LogRecord } from '../model/record.ts';
import { describeSilence } from '../report/advice.ts';
import type { SavedSilence } from './state.ts';
import type { Status } from './status.ts';

export interface SilenceSettings {
  join: boolean;
  status: Status;
  now(): number;
}

type Start = SavedSilence['starts'][number];

/** A server logs its version a moment before it opens its audit log, which then has to be found. */
const STARTING_MS = 5 * SECOND_MS;

/** A server says its version only as it starts, so what is known of it is saved. */
export class SilentServers {
  readonly #settings: SilenceSettings;
  /** By writer: its latest start. */
  readonly #starts: Map<string, Start>;
  /** By path: the writers that log blocks there. */
  readonly #withBlocks = new Map<string, Set<string>>();
  #auditLogs: Set<string>;
  #silentSinceMs: number | undefined;
  #hasWarned = false;

  constructor(settings: SilenceSettings, { starts, auditLogs }: SavedSilence) {
    this.#settings = settings;
    this.#starts = new Map(starts.map((start) => [start.writer, start]));
    this.#auditLogs = new Set(auditLogs);
  }

  note(record: LogRecord, path: string): void {
    const { writer, time } = record;
    const atMs = time?.ms ?? 0;
    if (isOfAuditLog(record)) this.#auditLogs.add(path);
    if (showsBlocks(record)) getOrAdd(this.#withBlocks, path, () => new Set()).add(writer);
    if (record.kind === 'version' && atMs >= (this.#starts.get(writer)?.atMs ?? 0))
      this.#starts.set(writer, { path, writer, version: record.version, atMs });
  }

  /** Any block shows that its server logs them, so call it only when these logs have been read to their ends. */
  review(paths: string[]): void {
    const { status, join, now } = this.#settings;
    this.#forgetAllBut(new Set(paths));
    const hasAuditLog = this.#auditLogs.size > 0;
    const silent = join && hasAuditLog ? [] : this.#silent;
    this.#silentSinceMs = silent.length > 0 ? (this.#silentSinceMs ?? now()) : undefined;
    const [first] = now() - (this.#silentSinceMs ?? Infinity) >= STARTING_MS ? silent : [];
    status.counts.silentServers = first ? silent.length : 0;
    const name = this.#starts.size > 1 ? first?.writer : undefined;
    const warning = describeSilence(first && { name, version: first.version, hasAuditLog });
    if (warning && !this.#hasWarned) status.say(warning);
    this.#hasWarned = warning !== undefined;
  }

  toSaved(): SavedSilence {
    return { starts: this.#silent, auditLogs: [...this.#auditLogs] };
  }

  get #silent(): Start[] {
    return [...this.#starts.values()].filter(
      ({ path, writer, version }) => isSilentByDefault(version) && !this.#withBlocks.get(path)?.has(writer),
    );
  }

  #forgetAllBut(paths: Set<string>): void {
    for (const { path, writer } of this.#starts.values()) if (!paths.has(path)) this.#starts.delete(writer);
    for (const path of this.#withBlocks.keys()) if (!paths.has(path)) this.#withBlocks.delete(path);
    this.#auditLogs = new Set([...this.#auditLogs].filter((path) => paths.has(path)));
  }
}
