import type { OnProblem } from '../common/problem.ts';
import type { Line, Log } from '../model/line.ts';
import type { LogRecord } from '../model/record.ts';
import type { CallStage } from '../model/traffic.ts';
import type { Segment } from '../parse/block.ts';
import { PATIENCE_MS } from '../parse/draft.ts';
import { Grouper } from '../parse/grouper.ts';
import { TRACE_KINDS } from '../parse/kinds.ts';
import type { RecordKind } from '../parse/record-kind.ts';
import { withoutBodies } from '../parse/requests/bodies.ts';
import { TrafficCounter } from '../parse/requests/traffic.ts';
import { needsOnlyNewline } from '../parse/segments.ts';
import { signalLines } from '../signals/signals.ts';
import { Dater } from '../timing/dater.ts';
import type { Zone } from '../timing/zone.ts';
import { Containers } from '../unwrap/containers/containers.ts';
import type { Section } from '../unwrap/sections.ts';
import { Unwrapper } from '../unwrap/unwrapper.ts';
import { compileKinds } from './compiled-kinds.ts';
import { Floods, type FoldAnother } from './floods.ts';
import { LineScanner, type LineSink, type LineStart } from './line-scanner.ts';
import { type Digest, digestOfRequest } from './recent-keys.ts';
import { recordOfBlock, recordOfLog, recordsOfLine } from './records.ts';
import { RepeatedLines } from './repeated-lines.ts';
import { Writers } from './writers.ts';

export interface ParseSettings {
  zone: Zone | undefined;
  onProblem: OnProblem;
  /** Default: only those that give spans. */
  kinds?: RecordKind[];
  /** For logs that are read together to share. */
  writers?: Writers;
  /** False for an audited request that some log has had. Default: every request is counted. */
  isNewRequest?(request: Digest, log: Log): boolean;
  /** Gets every audit event, which then gives no record except for a diagnosis. Every httplog line gives a `call`. */
  onStage?(event: CallStage): void;
}

/** A line's start, and the banner of a dump that it stands under. */
export interface ResumePoint extends LineStart {
  section?: Section;
}

/** An audit log that does not run oldest first is put in order in parts of this size. */
const MOST_UNSORTED = { events: 200_000, slowRequests: 10_000 };

/** The one parser: bytes in any chunks go in, records come out. It serves one log, across that log's rotations. */
export class LogParser {
  readonly #scanner: LineScanner;
  readonly #containers: Containers;
  readonly #unwrapper: Unwrapper;
  readonly #grouper: Grouper;
  readonly #dater: Dater;
  readonly #traffic: TrafficCounter;
  readonly #floods: Floods;
  readonly #onRecord: (record: LogRecord) => void;
  /** Slow requests whose audit events have yet to be put in order. */
  readonly #awaitingOrder: LogRecord[] = [];
  readonly #repeatedLines = new RepeatedLines();
  readonly #datesLog: boolean;
  /** What the line that is being read has given: for each record, what counts another like it. */
  readonly #given: (FoldAnother | undefined)[] = [];
  #heldSince: ResumePoint | undefined;
  #quietSinceMs: number | undefined;
  #isQuiet = false;

  constructor(log: Log, settings: ParseSettings, onRecord: (record: LogRecord) => void) {
    const { zone, onProblem, kinds = TRACE_KINDS, writers = new Writers(), isNewRequest = () => true } = settings;
    const floods = new Floods(onRecord);
    const give = (record: LogRecord): void => {
      if (record.kind !== 'event') onRecord(record);
      this.#given.push(record.kind === 'event' ? floods.add(record) : undefined);
    };
    const traffic = new TrafficCounter({
      isDetailed: kinds.includes(signalLines),
      onStage: settings.onStage,
      where: () => this.cursor,
      isNew: (auditId, endMs) => isNewRequest(digestOfRequest(auditId, endMs), log),
      onReading: (reading, position, endMs) => give(recordOfLog(reading, log, position, endMs)),
    });
    const context = { log, zone, kinds, writers, traffic };
    this.#onRecord = onRecord;
    this.#traffic = traffic;
    this.#floods = floods;
    this.#datesLog = kinds.some(({ datesLog }) => datesLog);
    const { search, signs } = compileKinds(kinds);
    this.#dater = new Dater(zone, (block, timed) => give(recordOfBlock(block, timed, context)), onProblem);
    const onOtherLine = (segment: Segment, line: Line): void => {
      for (const record of recordsOfLine(segment, line, context)) {
        if (record.kind === 'access' && record.access.order && traffic.order.heldCount > 0)
          this.#awaitingOrder.push(record);
        else give(record);
      }
    };
    this.#grouper = new Grouper({
      onBlock: (block) => this.#dater.add(block),
      onOtherLine: kinds.some(({ read }) => read) ? onOtherLine : undefined,
      onProblem,
    });
    this.#unwrapper = new Unwrapper(signs, (line) => this.#grouper.add(line), onProblem);
    this.#containers = new Containers(this.#unwrapper, onProblem);
    const skims = kinds.flatMap(({ skim }) => skim ?? []);
    const sink: LineSink = {
      needsEveryLine: () =>
        this.#grouper.needsEveryLine || this.#unwrapper.needsEveryLine || this.#containers.needsEveryLine,
      skim: (line) => skims.some((skim) => skim(line, traffic)) || this.#repeatedLines.count(line.text),
      thin: withoutBodies,
      onLine: (text, start) => this.#addLine(text, start),
      onLongLine: (head, start) => this.#containers.addLongLine(head, start),
    };
    this.#scanner = new LineScanner(search, sink);
  }

  /** Where the next byte stands. */
  get cursor(): LineStart {
    return this.#scanner.cursor;
  }

  /** A new parser that is given the log from here on gives every record that this one has yet to give, and no part of one. */
  get resumePoint(): ResumePoint {
    return (this.#isEmpty ? undefined : this.#heldSince) ?? this.#pointAt(this.#scanner.nextLine);
  }

  /** Call it before the first bytes, with the section of an earlier parser's resume point. */
  resumeIn(section: Section | undefined): void {
    this.#unwrapper.section = section;
  }

  /** The next bytes are the first of `file`, enough to show its encoding, or from the middle of one that has this head. */
  beginFile(file: string, middle?: { line: number; head: Buffer }): void {
    this.#scanner.moveTo(file, middle?.line ?? 1, middle?.head);
    if (!middle) this.#containers.startOver();
  }

  /** A chunk's last lines date its log, unless the caller knows that the log goes on. */
  write(chunk: Buffer, isMidLog = false): void {
    this.#quietSinceMs = undefined;
    this.#given.length = 0;
    // Under a dump's banners, the lines do not show where the next pod's begin.
    const mayEndLog = !isMidLog || this.#unwrapper.section !== undefined;
    this.#scanner.write(chunk, this.#datesLog && mayEndLog);
    const { heldCount } = this.#traffic.order;
    const isFull = heldCount >= MOST_UNSORTED.events || this.#awaitingOrder.length >= MOST_UNSORTED.slowRequests;
    if (heldCount === 0 || isFull) this.#sortEvents();
  }

  /** Call it whenever a live log has been read to its end. It gives up on blocks whose rest is not coming. */
  expire(nowMs: number): void {
    this.#quietSinceMs ??= nowMs;
    const quietMs = nowMs - this.#quietSinceMs;
    // Once for each silence, since a long line takes long to judge.
    const isNewlyQuiet = quietMs >= PATIENCE_MS.endIsOptional && !this.#isQuiet;
    this.#isQuiet = quietMs >= PATIENCE_MS.endIsOptional;
    const isLineWhole = isNewlyQuiet && needsOnlyNewline(this.#scanner.unfinishedLine);
    if (isLineWhole || quietMs >= PATIENCE_MS.writerSilent) this.#scanner.end();
    if (quietMs >= PATIENCE_MS.writerMovedOn) {
      this.#containers.endYamlEntry();
      this.#unwrapper.endWrappedLine();
    }
    this.#grouper.expire(nowMs, this.#scanner.hasUnfinishedLine || this.#unwrapper.hasPartialLine);
    this.#dater.expire(nowMs);
    this.#sortEvents();
    if (isNewlyQuiet) this.#traffic.pause();
    this.#floods.giveFolded();
  }

  /** The writer is gone: all that is held is taken as it is. */
  end(): void {
    this.#scanner.end();
    this.#containers.startOver();
    this.#unwrapper.end();
    this.#grouper.end();
    this.#dater.end();
    this.#sortEvents();
    this.#traffic.end();
    this.#floods.flush();
  }

  #pointAt(start: LineStart): ResumePoint {
    const { section } = this.#unwrapper;
    return section ? { ...start, section } : start;
  }

  #sortEvents(): void {
    this.#traffic.order.flush();
    for (const record of this.#awaitingOrder.splice(0)) this.#onRecord(record);
  }

  get #isEmpty(): boolean {
    return this.#grouper.isEmpty && this.#isEmptyBesideBlocks;
  }

  get #isEmptyBesideBlocks(): boolean {
    const hasPartOfLine = !this.#containers.isEmpty || this.#unwrapper.hasPartialLine;
    return !hasPartOfLine && this.#dater.isEmpty && this.#awaitingOrder.length === 0;
  }

  #addLine(text: string, start: LineStart): void {
    const wasEmptyBesideBlocks = this.#isEmptyBesideBlocks;
    const wasEmpty = wasEmptyBesideBlocks && this.#grouper.isEmpty;
    const { section } = this.#unwrapper;
    if (wasEmpty) this.#heldSince = this.#pointAt(start);
    this.#given.length = 0;
    // The scanner cuts at line feeds, which a file from an old Mac has none of.
    for (const line of text.includes('\r') ? text.split('\r') : [text]) this.#containers.addLine(line, start);
    // In a dialect without END one block closes only as the next opens, so the parser may never be empty.
    if (wasEmptyBesideBlocks && this.#dater.isEmpty && this.#grouper.holdsOnlyBlockFrom(start))
      this.#heldSince = this.#pointAt(start);
    const foldAnother = this.#given.length === 1 ? this.#given[0] : undefined;
    // Under another banner, the same line is another pod's.
    if (section !== this.#unwrapper.section) this.#repeatedLines.forget();
    else if (foldAnother && wasEmpty && this.#isEmpty) this.#repeatedLines.remember(text, foldAnother);
  }
}
