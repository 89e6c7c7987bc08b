import { basename } from 'node:path';
import type { ReadableSpan } from '@opentelemetry/sdk-trace-base';
import type { Analysis } from '../analyze.ts';
import { placeOf } from '../common/problem.ts';
import { DROPPED } from '../common/text.ts';
import { SECOND_MS } from '../common/time.ts';
import { ServerStarts } from '../evidence/server-starts.ts';
import { isOfAuditLog, type LogRecord, type RecordOf, UNUSED_AUDIT } from '../model/record.ts';
import { blocksOf, type Request } from '../model/request.ts';
import { describeSilence } from '../report/advice.ts';
import { createToSpans, type SpanSettings, type ToSpans } from '../spans/to-spans.ts';
import type { ClusterMetrics } from './judging/cluster-metrics.ts';
import type { Status } from './status.ts';

export interface IntakeSettings extends Pick<SpanSettings, 'resource'> {
  join: boolean;
  metrics?: ClusterMetrics;
  status: Status;
  /** A clock that never goes back. */
  now(): number;
}

/** A server logs its version a moment before it opens its audit log, which then has to be found. */
const STARTING_MS = 5 * SECOND_MS;

/** Counts what the logs give, warns of what they cannot, and makes the spans. */
export class Intake {
  hasAuditEvents = false;
  readonly #settings: IntakeSettings;
  readonly #analysis: Analysis;
  readonly #toSpans: ToSpans;
  readonly #starts = new ServerStarts();
  #hasLogNamedAudit = false;
  #silentSinceMs: number | undefined;
  #hasWarnedOfSilence = false;
  #unmetKeys: 'unchecked' | 'due' | 'told' = 'unchecked';

  constructor(settings: IntakeSettings, analysis: Analysis) {
    this.#settings = settings;
    this.#analysis = analysis;
    this.#toSpans = createToSpans({ resource: settings.resource });
  }

  /** An audit log that is still empty is known only by its name. */
  noteLog(path: string): void {
    this.#hasLogNamedAudit ||= basename(path).includes('audit');
  }

  noteRecord(record: LogRecord): void {
    const { status, join } = this.#settings;
    this.#starts.add(record);
    this.hasAuditEvents ||= isOfAuditLog(record);
    if (record.kind === 'webhook-failure') this.#countFailure(record);
    if (record.kind !== 'unused-audit' || !join) return;
    status.counts.linesUnused++;
    status.sayRarely(record.why, `${placeOf(record.position)}: ${UNUSED_AUDIT[record.why]}`);
  }

  /** For a joined request. A late piece is of one that has been counted. */
  measure(request: Request): void {
    const { selector, redactor } = this.#analysis;
    const { metrics } = this.#settings;
    if (!request.isLate && selector.wantsRequest(request))
      metrics?.addRequest(request, redactor.request(request, 'report'));
  }

  spansOf(request: Request): ReadableSpan[] {
    const { selector, redactor } = this.#analysis;
    const { counts } = this.#settings.status;
    if (!selector.wantsRequest(request)) return [];
    for (const { incomplete } of blocksOf(request)) {
      counts.blocksRead++;
      counts.blocksIncomplete += Number(incomplete);
    }
    if (request.isLate) counts.piecesLate++;
    if (this.#unmetKeys === 'unchecked') this.#unmetKeys = 'due';
    return this.#toSpans(redactor.request(request));
  }

  /** Every log has been read to its end. */
  catchUp(): void {
    this.#warnIfBlind();
    if (this.#unmetKeys !== 'due') return;
    // There is no end to wait for, and spans that have the field are leaving already.
    this.#unmetKeys = 'told';
    for (const warning of this.#analysis.redactor.describeUnmetKeys()) this.#settings.status.say(`so far, ${warning}`);
  }

  #countFailure(record: RecordOf<'webhook-failure'>): void {
    const { clock, selector, redactor } = this.#analysis;
    const { first, last } = selector.period;
    clock.date(record);
    if (record.time && (record.time.ms < first || record.time.ms > last)) return;
    this.#settings.metrics?.addWebhookFailure(redactor.drops('webhook') ? DROPPED : record.webhook);
  }

  /** Any block shows that its server logs them, so this waits for a log's end. */
  #warnIfBlind(): void {
    const { status, join, now } = this.#settings;
    const seesRequests = join && (this.hasAuditEvents || this.#hasLogNamedAudit);
    const silence = this.#hasWarnedOfSilence || seesRequests ? undefined : describeSilence(this.#starts.silentServer);
    this.#silentSinceMs = silence ? (this.#silentSinceMs ?? now()) : undefined;
    if (!silence || now() - (this.#silentSinceMs ?? 0) < STARTING_MS) return;
    this.#hasWarnedOfSilence = true;
    status.say(silence);
  }
}
