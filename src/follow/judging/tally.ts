// Counts each slow or failed request once, and only when its cause can be known: that takes the requests around it.

import { intern } from '../../common/collections.ts';
import { lengthOf, overlaps } from '../../common/periods.ts';
import { DROPPED } from '../../common/text.ts';
import type { Period } from '../../common/time.ts';
import { failuresAmong } from '../../diagnose/impact.ts';
import { causeIdOf, type Incidents } from '../../diagnose/incidents.ts';
import type { Operation } from '../../evidence/operation.ts';
import { type Lease, leaseOf } from '../../kubernetes/leases.ts';
import type { LogRecord } from '../../model/record.ts';
import { handlerOf, type Request } from '../../model/request.ts';
import type { Trace } from '../../model/trace.ts';
import type { Redactor } from '../../redact/redactor.ts';
import type { ClusterMetrics, RequestLabels } from './cluster-metrics.ts';

interface Uncounted {
  operation: Operation;
  /** Undefined for what is less than a request. */
  labels: RequestLabels | undefined;
  lease: Lease['kind'] | undefined;
}

const MOST_WAITING_CALLS = 100_000;

export class Tally {
  /** All that ended by then has been counted, but for what came late. */
  countedToMs: number;
  readonly #metrics: ClusterMetrics;
  readonly #redactor: Redactor;
  /** An earlier process counted up to this. */
  readonly #resumedAtMs: number;
  #uncounted: Uncounted[] = [];
  /** These need no cause, and wait only so that `countedToMs` is true of them too. */
  #failedCalls: { webhook: string; ms: number }[] = [];

  constructor(metrics: ClusterMetrics, redactor: Redactor, countedToMs = 0) {
    this.#metrics = metrics;
    this.#redactor = redactor;
    this.countedToMs = this.#resumedAtMs = countedToMs;
  }

  /** It must be dated. `period` is the time that was asked for. */
  addRecord(record: LogRecord, period: Period): void {
    if (record.kind !== 'webhook-failure') return;
    const { time, webhook } = record;
    if (time && (time.ms <= this.#resumedAtMs || !overlaps({ first: time.ms, last: time.ms }, period))) return;
    const shown = this.#redactor.drops('webhook') ? DROPPED : intern(this.#redactor.show('webhook', webhook));
    if (!time || this.#failedCalls.length >= MOST_WAITING_CALLS) this.#metrics.addWebhookFailure(shown);
    else this.#failedCalls.push({ webhook: shown, ms: time.ms });
  }

  /** `shown` is the same request after redaction, which gives the labels. */
  addRequest(operation: Operation, request: Request, shown: Request): void {
    if (operation.last <= this.#resumedAtMs) return;
    const { lead } = request;
    const handler = handlerOf(request);
    const labels = lead.request && {
      verb: verbOf(lead) && intern(verbOf(shown.lead) ?? DROPPED),
      resource: lead.request.resource && intern(shown.lead.request?.resource ?? DROPPED),
    };
    this.#uncounted.push({ operation, labels, lease: leaseOf(handler.root.fields, handler.request)?.kind });
  }

  count(found: Incidents, completeToMs: number): void {
    const metrics = this.#metrics;
    for (const { operation, labels, lease } of this.#uncounted) {
      if (operation.last > completeToMs) continue;
      if (labels) metrics.addSlowRequest(labels, causeIdOf(operation, found.causeOf), lengthOf(operation));
      if (lease) metrics.addLeaseWait(lease, lengthOf(operation));
    }
    this.#uncounted = this.#uncounted.filter(({ operation }) => operation.last > completeToMs);
    for (const { webhook, ms } of this.#failedCalls) if (ms <= completeToMs) metrics.addWebhookFailure(webhook);
    this.#failedCalls = this.#failedCalls.filter(({ ms }) => ms > completeToMs);
    for (const { cause = 'unknown', events } of found.failures) {
      for (const { last, count, tallied = 0, status, fault } of failuresAmong(events)) {
        const isDue = last <= completeToMs && last > this.#resumedAtMs && count > tallied && fault !== 'credentials';
        if (isDue) metrics.addFailures(status, cause, count - tallied);
      }
      // The other logs' lines about the same requests too, in case those come to be the ones that count.
      for (const event of events) if (event.last <= completeToMs) event.tallied = event.count;
    }
    this.countedToMs = Math.max(this.#resumedAtMs, completeToMs);
  }
}

function verbOf({ root, request }: Trace): string | undefined {
  return root.fields.get('verb') || request?.method;
}
