// What happens in the cluster, as against the follower's own counts in status.ts. These names and labels are promised.

import { Counter, Histogram, Registry } from 'prom-client';
import { sum } from '../../common/collections.ts';
import { DROPPED, shorten } from '../../common/text.ts';
import { SECOND_MS } from '../../common/time.ts';
import { blamesOf } from '../../evidence/blame.ts';
import { LONGEST_NAME } from '../../evidence/describe.ts';
import { LEASE_KINDS, leaseOf } from '../../kubernetes/leases.ts';
import type { RootCauseId } from '../../model/incident.ts';
import { handlerOf, type Request } from '../../model/request.ts';
import { durationMsOf, type Trace } from '../../model/trace.ts';

/** Those that one request can show. Each has a series from the start, so that `increase` sees its first request. */
const CAUSES: RootCauseId[] = [
  'etcd',
  'admission-webhook',
  'conversion-webhook',
  'queueing',
  'authentication',
  'authorization',
  'before-handler',
  'client',
  'unreachable',
  'backend',
  'unknown',
];
/** A client chooses its verb and resource, so it could otherwise make series without end. */
const MOST_VALUES = { verb: 16, resource: 50, webhook: 50 };

export class ClusterMetrics {
  readonly registry = new Registry();
  readonly #requests = new Counter({
    name: 'klogtrace_slow_requests_total',
    help: 'Slow requests, by the cause of most of their time.',
    labelNames: ['verb', 'resource', 'cause'],
    registers: [this.registry],
  });
  readonly #seconds = new Counter({
    name: 'klogtrace_slow_seconds_total',
    help: 'The time of slow requests, by its cause.',
    labelNames: ['cause'],
    registers: [this.registry],
  });
  readonly #webhookFailures = new Counter({
    name: 'klogtrace_webhook_failures_total',
    help: 'Webhook calls that failed, open or closed.',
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
  readonly #values = { verb: new Set<string>(), resource: new Set<string>(), webhook: new Set<string>() };

  constructor() {
    for (const cause of CAUSES) this.#seconds.inc({ cause }, 0);
    for (const kind of LEASE_KINDS) this.#leaseWaits.zero({ kind });
  }

  addWebhookFailure(webhook: string): void {
    this.#webhookFailures.inc({ webhook: this.#label('webhook', webhook) });
  }

  /** `shown` is the same request after redaction, which gives the labels. */
  addRequest(request: Request, shown: Request): void {
    const { lead, isUnplaced } = request;
    if (lead.longRunning || isUnplaced) return;
    const totalMs = durationMsOf(lead.root);
    const handler = handlerOf(request);
    const lease = leaseOf(handler.root.fields, handler.request);
    if (lease) this.#leaseWaits.observe({ kind: lease.kind }, totalMs / SECOND_MS);
    if (!lead.request) return;

    const [main, ...lesser] = blamesOf(request);
    const cause = main?.id ?? 'unknown';
    const verb = this.#label('verb', verbOf(lead) && (verbOf(shown.lead) ?? DROPPED));
    const resource = this.#label('resource', lead.request.resource && (shown.lead.request?.resource ?? DROPPED));
    this.#requests.inc({ verb, resource, cause });
    // The main cause gets the crumbs too, so that the causes add up to the whole.
    this.#seconds.inc({ cause }, Math.max(0, totalMs - sum(lesser, ({ ms }) => ms)) / SECOND_MS);
    for (const { id, ms } of lesser) this.#seconds.inc({ cause: id }, ms / SECOND_MS);
  }

  #label(name: keyof typeof MOST_VALUES, given = ''): string {
    const value = shorten(given, LONGEST_NAME);
    const known = this.#values[name];
    if (known.size < MOST_VALUES[name]) known.add(value);
    return known.has(value) ? value : 'other';
  }
}

function verbOf({ root, request }: Trace): string | undefined {
  return root.fields.get('verb') || request?.method;
}
