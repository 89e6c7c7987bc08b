import { getOrAdd } from '../common/collections.ts';
import { describeProblem, isFailure, type Position, type Problem, placeOf } from '../common/problem.ts';
import { counted, formatCount, WHY_NO_BLOCKS } from '../common/text.ts';
import { ServerStarts } from '../evidence/server-starts.ts';
import { type LogRecord, UNUSED_AUDIT, type UnusedAudit } from '../model/record.ts';
import { type Request, tracesIn } from '../model/request.ts';
import type { Snapshot } from '../model/snapshot.ts';
import type { Pipeline } from '../pipeline.ts';
import { redactSilentServer } from '../redact/diagnosis.ts';
import { describeSilence } from '../report/advice.ts';
import { say } from './messages.ts';
import { ZoneNotes } from './zone-notes.ts';

const MOST_SHOWN = { 'unused-line': 5, limit: 20, unreadable: Infinity, binary: 20, 'dead-link': 3 };

/** Counts what a reading gave and what it could not use, and says so. */
export class Tally {
  /** Those that have been read, of which joining may still hold some. */
  blocksSeen = 0;
  /** Requests, and blocks that stand alone. */
  traces = 0;
  /** Those that became traces. */
  incidents = 0;
  bytes = 0;
  readonly snapshots: Snapshot[] = [];
  #blocks = 0;
  #wholeRequests = 0;
  #hasLost = false;
  #hasAuditLog = false;
  readonly #starts = new ServerStarts();
  /** By reason: how many audit lines gave no request, and where the first is. */
  readonly #unusedAudit = new Map<UnusedAudit, { count: number; first: Position }>();
  #incomplete = 0;
  #leftApart = 0;
  readonly #zones: ZoneNotes;
  readonly problems = { 'unused-line': 0, limit: 0, unreadable: 0, binary: 0, 'dead-link': 0 };
  readonly #shown = { ...this.problems };

  constructor(isZoneGiven: boolean) {
    this.#zones = new ZoneNotes(isZoneGiven);
  }

  get hasFailed(): boolean {
    return this.#hasLost || this.#hasPassedOverAll;
  }

  get #hasPassedOverAll(): boolean {
    return this.bytes === 0 && this.problems.binary + this.problems['dead-link'] > 0;
  }

  addRecord(record: LogRecord): void {
    this.#starts.add(record);
    if (record.kind === 'trace') this.blocksSeen++;
    if (record.kind === 'snapshot') this.snapshots.push(record.snapshot);
    if (record.kind === 'traffic') this.#hasAuditLog = true;
    if (record.kind === 'unused-audit')
      getOrAdd(this.#unusedAudit, record.why, () => ({ count: 0, first: record.position })).count++;
  }

  addRequest(request: Request): void {
    this.traces++;
    if (request.isLate) this.#leftApart += 1 + request.parts.length;
    for (const trace of tracesIn(request)) {
      if (trace.root.kind === 'request') this.#wholeRequests++;
      else this.#blocks++;
      if (trace.incomplete) this.#incomplete++;
      this.#zones.add(trace);
    }
  }

  addProblem(problem: Problem): void {
    const { kind, lines = 1, mayHoldLogs } = problem;
    if (isFailure(problem)) this.#hasLost = true;
    this.problems[kind] += lines;
    // A bundle is full of images and programs.
    if (kind === 'binary' && !mayHoldLogs) return;
    if (this.#shown[kind] < MOST_SHOWN[kind]) say(describeProblem(problem));
    this.#shown[kind] += lines;
  }

  /** `done` is what became of the blocks, such as "138 spans". */
  describe(
    { selector: { repeated, filtered }, redactor }: Pipeline,
    done: string | undefined,
    hasReport: boolean,
  ): string[] {
    const { 'unused-line': unused, limit, unreadable, binary, 'dead-link': deadLinks } = this.problems;
    const notes = [
      this.#incomplete > 0 && `${formatCount(this.#incomplete)} incomplete`,
      this.#leftApart > 0 && `${formatCount(this.#leftApart)} left apart from their requests`,
      repeated > 0 && `${formatCount(repeated)} repeated and counted once`,
      filtered > 0 && `${formatCount(filtered)} left out by --since, --until or --min-duration`,
      unused > 0 && `${counted(unused, 'Trace line')} could not be used`,
      limit > 0 && `${formatCount(limit)} refused at a limit`,
      unreadable > 0 && `${counted(unreadable, 'file')} not read in full`,
      binary > 0 && `${counted(binary, 'binary file')} passed over`,
      deadLinks > 0 && `${counted(deadLinks, 'dead link')} passed over`,
      ...this.#zones.describe(this.#blocks),
    ].filter(Boolean);
    const isEmpty = this.traces + this.incidents + filtered + unused === 0 && !this.hasFailed;
    const counts = [
      counted(this.#blocks, 'block'),
      this.#wholeRequests > 0 && counted(this.#wholeRequests, 'slow request'),
      this.incidents > 0 && counted(this.incidents, 'incident'),
      done,
    ];
    const silence = hasReport ? undefined : describeSilence(redactSilentServer(this.#starts.silentServer, redactor));
    const unusedAudit = [...this.#unusedAudit].map(
      ([why, { count, first }]) =>
        `${placeOf({ ...first, file: redactor.show('file', first.file) })}: ${UNUSED_AUDIT[why]}${count > 1 ? ` (${counted(count, 'line')})` : ''}`,
    );
    return [
      ...unusedAudit,
      this.#hasPassedOverAll && 'nothing could be read: no file there is a text log',
      silence,
      isEmpty && (!hasReport || this.bytes === 0) && this.#whyEmpty(silence !== undefined),
      (!isEmpty || notes.length > 0) && [counts.filter(Boolean).join(', '), ...notes].join('; '),
    ].filter((line) => typeof line === 'string');
  }

  #whyEmpty(isExplained: boolean): string {
    if (this.bytes === 0) return `the input is empty, so no Trace blocks. ${WHY_NO_BLOCKS}`;
    if (isExplained || this.#unusedAudit.size > 0) return 'no Trace blocks found';
    return this.#hasAuditLog
      ? 'no Trace blocks found, and no slow request in the audit log'
      : `no Trace blocks found. ${WHY_NO_BLOCKS}`;
  }
}
