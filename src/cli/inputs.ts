import { type BigIntStats, fstatSync } from 'node:fs';
import { Analysis } from '../analyze.ts';
import type { RedactedBundle } from '../collect/redacted-bundle.ts';
import { UsageError } from '../common/errors.ts';
import type { Problem } from '../common/problem.ts';
import { counted } from '../common/text.ts';
import type { Traceable } from '../model/incident-trace.ts';
import type { Request } from '../model/request.ts';
import { endMsOf } from '../model/trace.ts';
import type { Top, TrafficQuery } from '../model/traffic.ts';
import type { PipelineSettings, ReadOptions } from '../pipeline.ts';
import type { Pseudonyms } from '../redact/pseudonyms/pseudonyms.ts';
import type { Output } from '../redact/redactor.ts';
import { redactSnapshot } from '../redact/snapshot.ts';
import type { Report } from '../report/findings.ts';
import type { PageStore } from '../report/html/page-data.ts';
import { describeGaps, gapsInLines } from '../report/wording/gaps.ts';
import { fileId, idOf } from '../sources/find-files.ts';
import { findSources, type Source, streamSource } from '../sources/sources.ts';
import type { ExitCode, Flags } from './command.ts';
import { isLogFile } from './log-file.ts';
import { say, showProgress } from './messages.ts';
import { namesCluster, readingSettings, refuseIncidentsUnjoined } from './settings.ts';
import { stopSignal, untilStopped } from './signals.ts';
import { Tally } from './tally.ts';

const STDIN = '-';

type Reading = Pick<ReadOptions, 'isPrompt' | 'signal'>;

/** The logs that a command line names, read as its flags say. */
export class Inputs {
  wasInterrupted = false;
  /** The guesses and the gaps that the reading has told of. */
  readonly #notices: string[] = [];
  readonly #settings: Omit<PipelineSettings, 'onProblem' | 'onNotice'>;
  readonly #analysis: Analysis;
  readonly #tally: Tally;
  readonly #sources: Source[] = [];
  readonly #wantsIncidents: boolean;
  /** Those that were met in finding the files, with their real names. */
  readonly #earlyProblems: Problem[] = [];
  /** It is told of every problem, once it is being written. */
  #bundle: RedactedBundle | undefined;
  #stdinFile: BigIntStats | undefined;
  #hasCollectionFailed = false;
  /** Findings have said what a collection could not see. */
  #hasFindings = false;

  /** From a cluster, it collects first. */
  static async open(flags: Flags, isOfCluster = namesCluster(flags)): Promise<Inputs> {
    const inputs = new Inputs(flags);
    if (isOfCluster) await inputs.#addCluster(flags);
    else inputs.#addPaths(flags.paths);
    return inputs;
  }

  private constructor(flags: Flags) {
    this.#wantsIncidents = flags.incidents === true;
    refuseIncidentsUnjoined(flags);
    this.#settings = { ...readingSettings(flags), join: flags.join };
    this.#tally = new Tally(flags.timezone !== undefined);
    this.#analysis = new Analysis({
      ...this.#settings,
      onProblem: (problem) => {
        this.#tally.addProblem(problem);
        this.#bundle?.addProblem(problem);
      },
      onNotice: (message) => this.#notify(message),
    });
  }

  async #addCluster(flags: Flags): Promise<void> {
    const { collectAsAsked } = await import('./cluster.ts');
    const { selection = {} } = this.#settings;
    const { bundle, snapshot, failure } = await untilStopped((signal) => collectAsAsked(flags, selection, signal));
    const name = snapshot.context;
    const file = { name, isNamed: true, canReopen: true, open: () => bundle.tar() };
    this.#sources.push({ log: { name }, files: [file], isLive: false });
    this.#hasCollectionFailed = failure !== undefined;
    if (failure) this.#notify(failure);
  }

  #addPaths(given: string[]): void {
    if (given.length === 0 && process.stdin.isTTY)
      throw new UsageError('No log given. Name a file or directory, or a cluster with --context, or pipe a log in.');
    const readsStdin = given.length === 0 || given.includes(STDIN);
    const paths = given.filter((path) => path !== STDIN);
    this.#sources.push(...findSources(paths, (problem) => this.#earlyProblems.push(problem)));
    for (const problem of this.#earlyProblems) this.#analysis.pipeline.onProblem(problem);
    if (readsStdin) this.#sources.push(streamSource('stdin', () => process.stdin));
    const stdin = readsStdin ? fstatSync(0, { bigint: true }) : undefined;
    this.#stdinFile = stdin?.isFile() ? stdin : undefined;
  }

  get isEmpty(): boolean {
    return this.#sources.length === 0;
  }

  get isLive(): boolean {
    return this.#sources.some(({ isLive }) => isLive);
  }

  /** Only Ctrl-C may end it. A file on stdin cannot be read twice, but it ends. */
  get isEndless(): boolean {
    return this.#sources.filter(({ isLive }) => isLive).length > Number(this.#stdinFile !== undefined);
  }

  /** How many have been given so far. Without joining, that is how many blocks. */
  get requestCount(): number {
    return this.#tally.traces;
  }

  get incidentCount(): number {
    return this.#tally.incidents;
  }

  get exitCode(): ExitCode {
    return this.hasUnread || this.#hasCollectionFailed ? 1 : 0;
  }

  get hasUnread(): boolean {
    return this.#tally.hasFailed;
  }

  /** All that it says of the reading, for a report that is read without the terminal. */
  get notes(): string[] {
    return [...this.#notices, ...this.describe(undefined, true)];
  }

  refuseToOverwrite(flag: string, path: string): void {
    this.refuseToOverwriteInput(flag, path);
    // `--html *.log` names a log by accident.
    if (fileId(path) && isLogFile(path))
      throw new UsageError(`${flag} ${path} would overwrite a log. Write to another file.`);
  }

  refuseToOverwriteInput(flag: string, path: string): void {
    const ids = this.#sources.flatMap(({ files }) => files.map(({ id }) => id));
    if (this.#stdinFile) ids.push(idOf(this.#stdinFile));
    const id = fileId(path);
    if (id && ids.includes(id))
      throw new UsageError(`${flag} ${path} would overwrite an input. Write to another file.`);
  }

  async *requests(reading: Reading = {}, output?: Output): AsyncGenerator<Request[]> {
    const options = this.#readOptions(reading);
    yield* this.#analysis.requests(this.#sources, options, output);
    this.#noteInterruption(options);
  }

  /** The requests, and with `--incidents` those too. */
  async *traceables(reading: Reading): AsyncGenerator<Traceable> {
    const options = { ...this.#readOptions(reading), incidents: this.#wantsIncidents };
    if (this.#wantsIncidents && this.isEndless && process.stderr.isTTY)
      say('the incidents come when the input ends, or at Ctrl-C');
    for await (const traceable of this.#analysis.traceables(this.#sources, options)) {
      this.#tally.incidents += traceable.incidents.length;
      yield traceable;
    }
    this.#noteInterruption(options);
  }

  async report(store?: PageStore): Promise<Report> {
    const options = this.#readOptions({});
    const report = await this.#analysis.report(this.#sources, options, store);
    this.#hasFindings = true;
    this.#noteInterruption(options);
    return report;
  }

  async top(query: TrafficQuery): Promise<Top> {
    const options = this.#readOptions({});
    // The blocks beside httplog lines are read only for their dates.
    const top = await this.#analysis.top(this.#sources, query, { ...options, onRequest: undefined });
    this.#noteInterruption(options);
    return top;
  }

  async redactedBundle(pseudonyms: Pseudonyms): Promise<RedactedBundle> {
    const { RedactedBundle } = await import('../collect/redacted-bundle.ts');
    const logs = this.#sources.map(({ log }) => log);
    const { selector, redactor } = this.#analysis.pipeline;
    const bundle = new RedactedBundle(logs, selector.period, pseudonyms);
    this.#bundle = bundle;
    for (const problem of this.#earlyProblems) bundle.addProblem(redactor.problem(problem));
    const options = this.#readOptions({});
    await this.#analysis.records(
      this.#sources,
      { ...options, onStage: bundle.addStage, onUnpacked: bundle.noteArchive },
      bundle.addRecord,
    );
    this.#noteInterruption(options);
    return bundle;
  }

  /** When the last request or incident ends, or 0. It takes a pass of its own, which counts and reports nothing. */
  async findLastEndMs(): Promise<number> {
    const quiet = new Analysis({ ...this.#settings, onProblem: () => {}, onNotice: () => {} });
    let lastMs = 0;
    for await (const { requests, incidents } of quiet.traceables(this.#sources, { incidents: this.#wantsIncidents })) {
      for (const { lead } of requests) lastMs = Math.max(lastMs, endMsOf(lead));
      for (const { last } of incidents.flatMap(({ conditions }) => conditions)) lastMs = Math.max(lastMs, last);
    }
    return lastMs;
  }

  summarise(done?: string, hasReport = false): void {
    for (const line of this.describe(done, hasReport)) say(line);
  }

  /** What was read and what was not. `hasReport` when findings have said why the logs are quiet. */
  describe(done: string | undefined, hasReport: boolean): string[] {
    const { pipeline } = this.#analysis;
    const { redactor } = pipeline;
    const misspelt = this.requestCount > 0 || redactor.hasCountedRequests ? redactor.describeUnmetKeys() : [];
    const untold = this.#hasFindings ? [] : this.#tally.snapshots;
    const unseen = untold.flatMap((snapshot) => describeGaps(redactSnapshot(snapshot, redactor)));
    return [...misspelt, ...this.#tally.describe(pipeline, done, hasReport), ...gapsInLines(unseen)];
  }

  /** The first Ctrl-C ends an endless input, and the command goes on to its result. */
  #readOptions({ isPrompt, signal }: Reading): ReadOptions {
    const tally = this.#tally;
    return {
      isPrompt,
      signal: signal ?? (this.isEndless ? stopSignal() : undefined),
      onRecord: (record) => tally.addRecord(record),
      onRequest: (request) => tally.addRequest(request),
      onBytes: (count) => {
        tally.bytes += count;
        showProgress(() => `${Math.round(tally.bytes / 1e6)} MB read, ${counted(tally.blocksSeen, 'block')}`);
      },
    };
  }

  #noteInterruption({ signal }: ReadOptions): void {
    this.wasInterrupted = signal?.aborted === true && this.isEndless;
    if (this.wasInterrupted) this.#notify('interrupted, so the result is of what was read until then');
  }

  #notify(message: string): void {
    this.#notices.push(message);
    say(message);
  }
}
