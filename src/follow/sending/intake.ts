import { describeProblem, type Problem, placeOf } from '../../common/problem.ts';
import type { IncidentTrace } from '../../model/incident-trace.ts';
import { type LogRecord, UNUSED_AUDIT } from '../../model/record.ts';
import { blocksOf, type Request } from '../../model/request.ts';
import { type Redaction, Redactor } from '../../redact/redactor.ts';
import { createToTraces, type ToTraces } from '../../spans/incident-spans.ts';
import type { SpanSettings } from '../../spans/to-spans.ts';
import type { LogClock } from '../../timing/log-clock.ts';
import type { SilentServers } from '../silent-servers.ts';
import type { Status } from '../status.ts';
import type { Spool } from './spool.ts';

export interface IntakeSettings extends Pick<SpanSettings, 'resource'>, Redaction {
  join: boolean;
  status: Status;
  silentServers: SilentServers;
  /** Undefined when nothing is sent. */
  spool: Spool | undefined;
}

/** Counts what the logs give, warns of what they cannot, and spools the spans. */
export class Intake {
  readonly say: (message: string) => void;
  readonly #settings: IntakeSettings;
  readonly #redactor: Redactor;
  readonly #toTraces: ToTraces;
  #unmetKeys: 'unchecked' | 'due' | 'told' = 'unchecked';

  constructor(settings: IntakeSettings) {
    this.say = settings.status.say;
    this.#settings = settings;
    this.#redactor = new Redactor(settings);
    this.#toTraces = createToTraces({ resource: settings.resource });
  }

  get isFull(): boolean {
    return this.#settings.spool?.isFull === true;
  }

  /** It went into a request that an earlier reader passed on. */
  hasSpooled(record: LogRecord): boolean {
    return this.#settings.spool?.has(record) === true;
  }

  noteRecord(record: LogRecord, path: string): void {
    const { status, join, silentServers } = this.#settings;
    silentServers.note(record, path);
    if (record.kind !== 'unused-audit' || !join) return;
    status.counts.linesUnused++;
    const { file, line } = record.position;
    status.sayRarely(
      record.why,
      `${placeOf({ file: this.#redactor.show('file', file), line })}: ${UNUSED_AUDIT[record.why]}`,
    );
  }

  noteProblem(problem: Problem): void {
    const { status } = this.#settings;
    status.counts[problem.kind === 'limit' ? 'blocksRefused' : 'linesUnused'] += problem.lines ?? 1;
    status.sayRarely(problem.kind, describeProblem(problem));
  }

  noteLoss(message: string): void {
    this.#settings.status.counts.filesLost++;
    this.say(message);
  }

  /** `records` are all that went into the requests. */
  add(records: LogRecord[], requests: Request[]): void {
    const { status, spool } = this.#settings;
    if (requests.length === 0) return;
    for (const { incomplete } of requests.flatMap(blocksOf)) {
      status.counts.blocksRead++;
      status.counts.blocksIncomplete += Number(incomplete);
    }
    status.counts.piecesLate += requests.filter(({ isLate }) => isLate).length;
    if (this.#unmetKeys === 'unchecked') this.#unmetKeys = 'due';
    const shown = requests.map((request) => this.#redactor.request(request));
    spool?.add(records, this.#toTraces({ requests: shown, incidents: [] }).flat());
  }

  /** It cannot wait in the logs, so it is taken even when the spool is full. */
  readonly addIncident = (incident: IncidentTrace): void => {
    this.#settings.spool?.add([], this.#toTraces({ requests: [], incidents: [incident] }).flat());
    this.flush();
  };

  flush(): void {
    this.#settings.spool?.write();
  }

  /** These are all the logs, and each has been read to its end. */
  catchUp(paths: string[], clock: LogClock): void {
    this.#settings.silentServers.review(paths, clock);
    if (this.#unmetKeys !== 'due') return;
    // There is no end to wait for, and spans that have the field are leaving already.
    this.#unmetKeys = 'told';
    for (const warning of this.#redactor.describeUnmetKeys()) this.say(`so far, ${warning}`);
  }
}
