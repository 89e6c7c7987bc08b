import { type BigIntStats, fstatSync } from 'node:fs';
import { UsageError } from '../common/errors.ts';
import { counted } from '../common/text.ts';
import type { Period } from '../common/time.ts';
import type { Omissions } from '../diagnose/omissions.ts';
import { type Joined, type RequestSettings, readJoined } from '../join/read-requests.ts';
import type { Log } from '../model/line.ts';
import { type LogRecord, tracesOf } from '../model/record.ts';
import { alone, type Request, tracesIn } from '../model/request.ts';
import { endMsOf } from '../model/trace.ts';
import { HINT_KINDS } from '../parse/kinds.ts';
import { type ReadSettings, readSources } from '../read/read.ts';
import { Selector } from '../read/selector.ts';
import { fileId, idOf } from '../sources/find-files.ts';
import { findSources, type Source, streamSource } from '../sources/sources.ts';
import { isDerivedAttribute } from '../spans/attributes.ts';
import { dropFields } from '../spans/drop-fields.ts';
import type { ExitCode, Flags } from './command.ts';
import { isLogFile } from './log-file.ts';
import { say, showProgress } from './messages.ts';
import { type ReadingSettings, readingSettings } from './settings.ts';
import { stopSignal } from './signals.ts';
import { Tally } from './tally.ts';

const STDIN = '-';

type ReadOptions = Pick<ReadSettings, 'isPrompt' | 'signal' | 'kinds'>;

/** The logs that a command line names, read as its flags say. */
export class Inputs {
  wasInterrupted = false;
  /** The guesses and the gaps that the reading has told of. */
  readonly notices: string[] = [];
  readonly #settings: ReadingSettings;
  readonly #joins: boolean;
  readonly #tally: Tally;
  readonly #selector: Selector;
  readonly #sources: Source[];
  readonly #stdinFile: BigIntStats | undefined;
  /** A misspelt key would leave in what the user believes is out. */
  readonly #neverDropped: Set<string>;

  constructor(flags: Flags, joins = flags.join === true) {
    this.#joins = joins;
    this.#tally = new Tally(joins);
    this.#settings = readingSettings(flags);
    this.#selector = new Selector(this.#settings.selection);
    this.#neverDropped = new Set([...this.droppedFields].filter((key) => !isDerivedAttribute(key)));
    if (flags.paths.length === 0 && process.stdin.isTTY) {
      throw new UsageError('No log given. Name a file or directory, or pipe one in: kubectl logs POD | klogtrace ...');
    }
    const readsStdin = flags.paths.length === 0 || flags.paths.includes(STDIN);
    const paths = flags.paths.filter((path) => path !== STDIN);
    this.#sources = findSources(paths, (problem) => this.#tally.addProblem(problem));
    if (readsStdin) this.#sources.push(streamSource('stdin', () => process.stdin));
    const stdin = readsStdin ? fstatSync(0, { bigint: true }) : undefined;
    this.#stdinFile = stdin?.isFile() ? stdin : undefined;
  }

  get isEmpty(): boolean {
    return this.#sources.length === 0;
  }

  get logs(): Log[] {
    return this.#sources.map(({ log }) => log);
  }

  get droppedFields(): ReadonlySet<string> {
    return this.#settings.droppedFields;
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

  /** The time that was asked for. */
  get period(): Period {
    return this.#selector.period;
  }

  /** What the reading left out, and what it could not use. */
  get omissions(): Omissions {
    return this.#tally.omissions.describe(this.#selector.filtered);
  }

  get exitCode(): ExitCode {
    return this.#tally.hasFailed ? 1 : 0;
  }

  refuseToOverwrite(flag: string, path: string): void {
    const ids = this.#sources.flatMap(({ files }) => files.map(({ id }) => id));
    if (this.#stdinFile) ids.push(idOf(this.#stdinFile));
    const id = fileId(path);
    if (!id) return;
    if (ids.includes(id)) throw new UsageError(`${flag} ${path} would overwrite an input. Write to another file.`);
    // `--html *.log` names a log by accident.
    if (isLogFile(path)) throw new UsageError(`${flag} ${path} would overwrite a log. Write to another file.`);
  }

  readonly onDropped = (key: string): void => {
    this.#neverDropped.delete(key);
  };

  /** With all their fields. The first Ctrl-C ends an endless input, and the command goes on to its result. */
  async *read(options: ReadOptions = {}): AsyncGenerator<Joined> {
    const tally = this.#tally;
    const signal = options.signal ?? (this.isEndless ? stopSignal() : undefined);
    const steps = this.#readWith({
      ...options,
      signal,
      selector: this.#selector,
      onProblem: (problem) => tally.addProblem(problem),
      onNotice: this.#notify,
      onBytes: (count) => {
        tally.omissions.bytes += count;
        showProgress(() => `${Math.round(tally.omissions.bytes / 1e6)} MB read, ${counted(tally.blocksSeen, 'block')}`);
      },
    });
    for await (const step of steps) {
      for (const record of step.records) tally.addRecord(record);
      for (const request of step.requests) tally.addRequest(request);
      yield step;
    }
    this.wasInterrupted = signal?.aborted === true && this.isEndless;
    if (this.wasInterrupted) this.#notify('interrupted, so the result is of what was read until then');
  }

  /** Without the dropped fields. */
  async *requests(options?: ReadOptions, dropped = this.droppedFields): AsyncGenerator<Request[]> {
    for await (const { requests } of this.read(options)) {
      for (const trace of dropped.size > 0 ? requests.flatMap(tracesIn) : [])
        dropFields(trace, dropped, this.onDropped);
      yield requests;
    }
  }

  /** When the last request ends, or 0. It takes a pass of its own, which counts and reports nothing. */
  async findLastEndMs(): Promise<number> {
    const quiet = { selector: new Selector(this.#settings.selection), onProblem: () => {}, onNotice: () => {} };
    let lastMs = 0;
    for await (const { requests } of this.#readWith(quiet))
      lastMs = requests.reduce((latest, { lead }) => Math.max(latest, endMsOf(lead)), lastMs);
    return lastMs;
  }

  summarise(done?: string, hasReport = false): void {
    for (const line of this.describe(done, hasReport)) say(line);
  }

  /** What was read and what was not. `hasReport` when findings have said why the logs are quiet. */
  describe(done: string | undefined, hasReport: boolean): string[] {
    const misspelt = this.requestCount > 0 ? [...this.#neverDropped] : [];
    return [
      ...misspelt.map((key) => `no block has a field "${key}" to drop; check its spelling against the log`),
      ...this.#tally.describe(this.#selector, done, hasReport),
    ];
  }

  readonly #notify = (message: string): void => {
    this.notices.push(message);
    say(message);
  };

  async *#readWith(given: Omit<RequestSettings, 'zone'>): AsyncGenerator<Joined> {
    const settings = { ...given, zone: this.#settings.zone };
    if (this.#joins) {
      yield* readJoined(this.#sources, settings);
      return;
    }
    const keeps = (record: LogRecord): boolean => given.selector.keeps(record);
    for await (const records of readSources(this.#sources, { ...settings, kinds: HINT_KINDS, keeps }))
      yield { records, requests: tracesOf(records).map(alone) };
  }
}
