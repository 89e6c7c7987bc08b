// A bundle to share. It has no line of any log, but the records that were made of them, in pseudonyms.
// Those are dated and classified already, so a pseudonym cannot change what a line means.

import { randomUUID } from 'node:crypto';
import { overlaps } from '../common/periods.ts';
import type { Problem } from '../common/problem.ts';
import { commonDirectory, printable } from '../common/text.ts';
import type { Period } from '../common/time.ts';
import { EachOnce } from '../evidence/top/each-once.ts';
import { isLeaseOf } from '../kubernetes/leases.ts';
import { RECORDS_FILE, SNAPSHOT_FILE } from '../model/bundle.ts';
import { isOfSnapshot } from '../model/event.ts';
import type { Log } from '../model/line.ts';
import type { LogRecord, RecordOf } from '../model/record.ts';
import { RECORDS_FORMAT } from '../model/saved-records.ts';
import type { Snapshot } from '../model/snapshot.ts';
import type { Call, CallStage } from '../model/traffic.ts';
import { likelyWriterOf } from '../read/writers.ts';
import type { Pseudonyms } from '../redact/pseudonyms/pseudonyms.ts';
import { RecordRedactor, type SavedRecord } from '../redact/pseudonyms/records.ts';
import { Redactor } from '../redact/redactor.ts';
import { redactSnapshot } from '../redact/snapshot.ts';
import { Bundle } from './bundle.ts';
import { BundleFile } from './bundle-file.ts';
import { CallBatches, type CallLog } from './saved-calls.ts';

/** An audit event says nothing of its log that its second's traffic does not. */
const ANY_AUDIT_LOG: CallLog = {
  source: 'audit',
  writer: '',
  origin: {},
  position: { file: '', line: 0 },
  clock: { offsetMs: 0, zone: 'printed' },
};
/** These say what a log is, whenever they were logged. */
const TIMELESS: LogRecord['kind'][] = ['version', 'blocks-on'];

export class RedactedBundle {
  /** Those that say more than that a log is there. */
  recordCount = 0;
  readonly #bundle = new Bundle(Infinity);
  readonly #file = this.#bundle.add(new BundleFile(RECORDS_FILE));
  readonly #pseudonyms: Pseudonyms;
  readonly #redactor: RecordRedactor;
  readonly #period: Period;
  /** Where the logs lie is left out, as a report leaves it out of their names. */
  readonly #directory: { real: string; shown: string };
  readonly #calls = new CallBatches((calls) => this.#write(calls));
  readonly #eachOnce = new EachOnce((call, atMs) => this.#addCall(ANY_AUDIT_LOG, call, atMs));
  /** Of the lines that only say how long a log runs, those at its ends are enough. */
  readonly #ends = new Map<string, Record<'first' | 'last', RecordOf<'line'>>>();
  /** What the path of each log says, until that is saved. That a log is empty is evidence too. */
  readonly #unmet = new Map<string, RecordOf<'line'>>();
  #snapshotCount = 0;

  /** `period` is the time that was asked for. */
  constructor(logs: Log[], period: Period, pseudonyms: Pseudonyms) {
    this.#pseudonyms = pseudonyms;
    this.#redactor = new RecordRedactor(pseudonyms);
    this.#period = period;
    const real = commonDirectory(logs.map(({ name }) => name));
    this.#directory = { real, shown: pseudonyms.show('file', real) };
    this.#write({ format: RECORDS_FORMAT, id: randomUUID() });
    for (const log of logs) {
      const place = { writer: likelyWriterOf(log), origin: log.origin ?? {}, position: { file: log.name, line: 1 } };
      const record = { ...place, kind: 'line', isEtcds: false, time: undefined } as const;
      pseudonyms.note(record);
      this.#unmet.set(record.writer, record);
    }
  }

  get isEmpty(): boolean {
    return this.recordCount + this.#snapshotCount + this.#ends.size === 0;
  }

  readonly noteArchive = (log: Log): void => {
    this.#unmet.delete(likelyWriterOf(log));
  };

  readonly addStage = (event: CallStage): void => this.#eachOnce.add(event);

  /** It must be dated. */
  readonly addRecord = (record: LogRecord): void => {
    const { time } = record;
    if (record.kind === 'snapshot') this.#addSnapshot(record.snapshot);
    else if (record.kind === 'call') this.#addLoggedCall(record);
    else if (record.kind === 'line' && time) this.#addLine(record, time.ms);
    // A snapshot's events are made of it again when it is read.
    else if (record.kind === 'event' && isOfSnapshot(record.event)) return;
    else if (!time || TIMELESS.includes(record.kind) || this.#isAskedFor(time.ms)) this.#save(record);
  };

  /** It must be redacted. What the logs lacked, the bundle lacks too, and its reader must be told. */
  addProblem(problem: Problem): void {
    this.#write({ kind: 'problem', problem });
  }

  end(): Bundle {
    this.#eachOnce.end();
    this.#calls.end();
    for (const line of this.#unmet.values()) this.#write(this.#redactor.record(line));
    this.#unmet.clear();
    for (const { first, last } of this.#ends.values()) for (const line of new Set([first, last])) this.#save(line);
    for (const file of this.#bundle.files) file.flush();
    return this.#bundle;
  }

  #isAskedFor(ms: number): boolean {
    return overlaps({ first: ms, last: ms }, this.#period);
  }

  #addLine(line: RecordOf<'line'>, ms: number): void {
    const key = `${line.writer} ${line.isEtcds} ${line.time?.zone} ${line.time?.guessed}`;
    const ends = this.#ends.get(key);
    // A log's first record says whose it is, so one must stand in its place.
    if (!ends) this.#save(line);
    const { first, last } = ends ?? { first: line, last: line };
    this.#ends.set(key, {
      first: ms < (first.time?.ms ?? 0) ? line : first,
      last: ms > (last.time?.ms ?? 0) ? line : last,
    });
  }

  #addLoggedCall(record: RecordOf<'call'>): void {
    const { call, time, writer, origin, position } = record;
    if (!time) return;
    this.#addLine({ kind: 'line', isEtcds: false, time, writer, origin, position }, time.ms);
    const clock = { offsetMs: time.offsetMs, zone: time.zone, guessed: time.guessed };
    this.#addCall({ source: 'httplog', clock, ...this.#redactor.place(record) }, call, time.ms);
  }

  #addCall(log: CallLog, call: Call, atMs: number): void {
    if (this.#isAskedFor(atMs)) this.#calls.add(log, this.#redactor.call(call), atMs, call.durationMs);
  }

  #addSnapshot(snapshot: Snapshot): void {
    const { observations, gaps, ...header } = redactSnapshot(snapshot, new Redactor({ pseudonyms: this.#pseudonyms }));
    const folder = this.#snapshotCount++ === 0 ? '' : `${this.#snapshotCount}/`;
    const file = this.#bundle.add(new BundleFile(folder + SNAPSHOT_FILE));
    for (const entry of [header, ...observations, ...gaps]) this.#write(entry, file);
  }

  #save(record: SavedRecord): void {
    const ofPath = this.#unmet.get(record.writer);
    if (ofPath && this.#unmet.delete(record.writer)) this.#save(ofPath);
    if (record.kind === 'event' && record.event.signal === 'lease-lost') {
      const program = record.origin.service ?? record.writer.replace(this.#directory.real, '');
      record.event.isOwnLease ??= isLeaseOf(program, record.event.subject);
    }
    this.recordCount += Number(record.kind !== 'line');
    this.#write(this.#redactor.record(record));
  }

  #write(entry: object, file = this.#file): void {
    const json = JSON.stringify(entry, (key, value) => {
      if (value instanceof Map || value instanceof Set) return [...value];
      const isInDirectory = (key === 'file' || key === 'writer') && value.startsWith(this.#directory.shown);
      return isInDirectory ? value.slice(this.#directory.shown.length) : value;
    });
    file.write(`${printable(json)}\n`);
  }
}
