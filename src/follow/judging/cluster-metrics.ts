// What happens in the cluster, as against the follower's own counts in status.ts. These names and labels are promised.
// `npm run docs` copies them into the manual, with their help.

import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import { getOrAdd } from '../../common/collections.ts';
import { shorten } from '../../common/text.ts';
import { MINUTE_MS, SECOND_MS } from '../../common/time.ts';
import { LONGEST_NAME } from '../../evidence/describe.ts';
import { LEASE_KINDS, type Lease } from '../../kubernetes/leases.ts';
import { CONDITIONS, type ConditionFinding, type Incident, type RootCauseId } from '../../model/incident.ts';

export interface RequestLabels {
  verb: string | undefined;
  resource: string | undefined;
}

/** `harm` is that of its incident. */
export type HoldingCondition = Pick<ConditionFinding, 'id' | 'subject' | 'basis'> & Pick<Incident, 'harm'>;

/** A client chooses its verb, its resource and its name, so it could otherwise make series without end. */
const MOST_VALUES = { verb: 16, resource: 50, webhook: 50, code: 20 };
const MOST_SUBJECTS = 20;
/** A condition that has ended is 0 for this long, and then has no series. */
const ENDED_SHOWN_MS = 5 * MINUTE_MS;

export class ClusterMetrics {
  readonly registry = new Registry();
  readonly #conditions = new Gauge({
    name: 'klogtrace_condition',
    help: '1 while the condition holds.',
    labelNames: ['condition', 'subject'],
    registers: [this.registry],
  });
  readonly #conditionInfo = new Gauge({
    name: 'klogtrace_condition_info',
    help: 'For each condition that holds: whether it is measured or inferred, and the harm of its incident so far.',
    labelNames: ['condition', 'subject', 'basis', 'harm'],
    registers: [this.registry],
  });
  readonly #incidents = new Counter({
    name: 'klogtrace_incidents_total',
    help: 'Incidents that have ended, by their root condition.',
    labelNames: ['cause', 'condition', 'harm'],
    registers: [this.registry],
  });
  readonly #failures = new Counter({
    name: 'klogtrace_failed_requests_total',
    help: "Requests that got a 5xx or the queue's 429, by the cause of their incident.",
    labelNames: ['code', 'cause'],
    registers: [this.registry],
  });
  readonly #requests = new Counter({
    name: 'klogtrace_slow_requests_total',
    help: 'Slow requests, by the cause of their incident.',
    labelNames: ['verb', 'resource', 'cause'],
    registers: [this.registry],
  });
  readonly #seconds = new Counter({
    name: 'klogtrace_slow_seconds_total',
    help: 'The time of slow requests, by the cause of their incident.',
    labelNames: ['cause'],
    registers: [this.registry],
  });
  readonly #webhookFailures = new Counter({
    name: 'klogtrace_webhook_failures_total',
    help: 'Webhook calls that failed, whether the webhook fails open or closed.',
    labelNames: ['webhook'],
    registers: [this.registry],
  });
  readonly #leaseWaits = new Histogram({
    name: 'klogtrace_lease_wait_seconds',
    help: 'How long the slow requests for leases took.',
    labelNames: ['kind'],
    buckets: [1, 2, 5, 10, 30, 60],
    registers: [this.registry],
  });
  readonly #values = new Map<keyof typeof MOST_VALUES, Set<string>>();
  /** The series of `#conditions`, and when each last held. */
  readonly #shown = new Map<string, { condition: string; subject: string; heldAtMs: number }>();

  /** Each has a series from the start, so that `increase` sees its first request. */
  constructor() {
    for (const { cause } of Object.values(CONDITIONS)) this.#seconds.inc({ cause }, 0);
    for (const kind of LEASE_KINDS) this.#leaseWaits.zero({ kind });
  }

  /** Most harmful first. */
  setConditions(holding: HoldingCondition[], nowMs: number): void {
    this.#conditions.reset();
    this.#conditionInfo.reset();
    for (const [key, { condition, subject, heldAtMs }] of this.#shown) {
      if (nowMs - heldAtMs > ENDED_SHOWN_MS) this.#shown.delete(key);
      else this.#conditions.set({ condition, subject }, 0);
    }
    for (const { id: condition, subject: name = '', basis, harm } of holding) {
      const subject = this.#subjectLabel(condition, shorten(name, LONGEST_NAME));
      const key = `${condition} ${subject}`;
      // Two incidents can share a condition, and a join in PromQL needs one series on each side.
      if (this.#shown.get(key)?.heldAtMs !== nowMs) this.#conditionInfo.set({ condition, subject, basis, harm }, 1);
      this.#shown.set(key, { condition, subject, heldAtMs: nowMs });
      this.#conditions.set({ condition, subject }, 1);
    }
  }

  addIncident({ cause, harm }: Pick<Incident, 'cause' | 'harm'>, count: number): void {
    this.#incidents.inc({ cause: cause.id, condition: cause.condition, harm }, count);
  }

  /** Only an audit log or an httplog line gives the status. */
  addFailures(status: number | undefined, cause: RootCauseId, count: number): void {
    this.#failures.inc({ code: this.#label('code', String(status ?? '5xx')), cause }, count);
  }

  addSlowRequest({ verb, resource }: RequestLabels, cause: RootCauseId, ms: number): void {
    this.#requests.inc({ verb: this.#label('verb', verb), resource: this.#label('resource', resource), cause });
    this.#seconds.inc({ cause }, ms / SECOND_MS);
  }

  addLeaseWait(kind: Lease['kind'], ms: number): void {
    this.#leaseWaits.observe({ kind }, ms / SECOND_MS);
  }

  addWebhookFailure(webhook: string): void {
    this.#webhookFailures.inc({ webhook: this.#label('webhook', webhook) });
  }

  #subjectLabel(id: string, subject: string): string {
    const known = [...this.#shown.values()].filter(({ condition }) => condition === id);
    return known.length < MOST_SUBJECTS || this.#shown.has(`${id} ${subject}`) ? subject : 'other';
  }

  #label(name: keyof typeof MOST_VALUES, given = ''): string {
    const value = shorten(given, LONGEST_NAME);
    const known = getOrAdd(this.#values, name, () => new Set<string>());
    if (known.size < MOST_VALUES[name]) known.add(value);
    return known.has(value) ? value : 'other';
  }
}
