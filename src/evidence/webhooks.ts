import { Counts, getOrAdd, intern, largestFirst, MOST_NAMES, memoise, sum } from '../common/collections.ts';
import { addBurst, overlaps, sumDuring, timelineOf } from '../common/periods.ts';
import { shorten } from '../common/text.ts';
import type { Period } from '../common/time.ts';
import { isoTime, roundMs } from '../common/time.ts';
import { webhookOf } from '../kubernetes/operations.ts';
import type { WebhookFailure, WebhookFinding } from '../model/findings.ts';
import type { RecordOf } from '../model/record.ts';
import { durationMsOf, nodesOf, type Trace, type TraceNode } from '../model/trace.ts';
import { LONGEST_NAME } from './describe.ts';
import { Occurrences } from './line-times.ts';
import { SLOW_SPAN_MS } from './operation.ts';
import type { Spell } from './spells.ts';

const NO_CALLS = { operations: 0, calls: 0, slowCalls: 0, estimatedCalls: 0, totalMs: 0, worstMs: 0 };
const MOST_REASONS = 10;

/** The failures of one webhook that are alike. */
interface FailureGroup {
  writer: string;
  failedOpen: boolean;
  reason: string;
  total: number;
  /** Of those that have a time. */
  times: Occurrences;
}

/** Each webhook's calls, from the blocks, and its failures, from the lines outside them. */
export class Webhooks {
  readonly #calls = new Map<string, WebhookFinding>();
  readonly #failures = new Map<string, Map<string, FailureGroup>>();

  addCalls(node: TraceNode): void {
    const webhook = nameOf(node);
    if (webhook) {
      const calls = this.#callsOf(webhook);
      const ms = durationMsOf(node);
      calls.calls++;
      calls.slowCalls += Number(ms >= SLOW_SPAN_MS);
      calls.estimatedCalls += Number(node.estimated);
      calls.totalMs = roundMs(calls.totalMs + ms);
      calls.worstMs = Math.max(calls.worstMs, roundMs(ms));
    }
    for (const child of node.children) this.addCalls(child);
  }

  /** Counts an operation once for each webhook that its traces call, and returns their names. */
  addOperation(traces: Trace[]): string[] {
    const nodes = traces.flatMap(({ root }) => nodesOf(root));
    const called = [...new Set(nodes.flatMap((node) => nameOf(node) ?? []))];
    for (const webhook of called) this.#callsOf(webhook).operations++;
    return called;
  }

  addFailure({ webhook, failedOpen, reason: said, time, writer }: RecordOf<'webhook-failure'>): void {
    const groups = getOrAdd(this.#failures, webhook, () => new Map<string, FailureGroup>());
    const reason = groups.size < MOST_NAMES ? said : 'others';
    const create = (): FailureGroup => ({ writer, failedOpen, reason, total: 0, times: new Occurrences() });
    const group = getOrAdd(groups, `${failedOpen} ${writer} ${reason}`, create);
    group.total++;
    if (time) group.times.add(time.ms);
  }

  describeCalls(): WebhookFinding[] {
    return largestFirst(this.#calls.values(), ({ totalMs }) => totalMs);
  }

  describeFailures(stalls: Spell[], period: Period): WebhookFailure[] {
    const stallsByServer = new Map<string, Set<Spell>>();
    for (const stall of stalls)
      for (const { server } of stall.operations) getOrAdd(stallsByServer, server, () => new Set()).add(stall);
    // An audit event does not say which server's log it goes with.
    const blockless = stalls.filter(({ operations }) => operations.some(({ traits }) => traits.isBlockless));
    const stallsOf = memoise((writer) => new Set([...(stallsByServer.get(writer) ?? []), ...blockless]));
    const failures = [...this.#failures].map(([webhook, groups]): WebhookFailure => {
      const reasons = new Counts();
      const failure = { webhook, count: 0, failedOpen: 0, failedClosed: 0, duringStalls: 0 };
      const extent = { first: Infinity, last: -Infinity, count: 0 };
      for (const { writer, failedOpen, reason, times, total } of groups.values()) {
        const { bursts } = times;
        const timeline = timelineOf(bursts.filter((burst) => overlaps(burst, period)));
        // One whose time is not known may lie in the period, so it counts.
        const count = total - sum(bursts, (burst) => burst.count) + timeline.count;
        if (count > 0) reasons.add(reason, count);
        failure.count += count;
        failure[failedOpen ? 'failedOpen' : 'failedClosed'] += count;
        addBurst(extent, timeline);
        failure.duringStalls += sum(stallsOf(writer), (stall) => sumDuring(timeline, stall).count);
      }
      const when = extent.count > 0 ? { first: isoTime(extent.first), last: isoTime(extent.last) } : {};
      return { ...failure, reasons: reasons.list().slice(0, MOST_REASONS), ...when };
    });
    return largestFirst(failures, ({ count }) => count).filter(({ count }) => count > 0);
  }

  #callsOf(webhook: string): WebhookFinding {
    return getOrAdd(this.#calls, webhook, () => ({ webhook, ...NO_CALLS }));
  }
}

function nameOf(node: TraceNode): string | undefined {
  const name = webhookOf(node);
  return name ? intern(shorten(name, LONGEST_NAME)) : undefined;
}
