import { Counts, flatMap, getOrAdd, groupBy, intern, keyWithinBound, largestFirst } from '../common/collections.ts';
import type { Timeline } from '../common/periods.ts';
import { shorten } from '../common/text.ts';
import type { Period } from '../common/time.ts';
import { isoTime, roundMs, stretchOver } from '../common/time.ts';
import { webhookOf } from '../kubernetes/operations.ts';
import type { WebhookFailure, WebhookFinding } from '../model/findings.ts';
import type { RecordOf } from '../model/record.ts';
import { durationMsOf, nodesOf, type Trace, type TraceNode } from '../model/trace.ts';
import { LONGEST_NAME } from './describe.ts';
import { countOf, type LogEvent } from './events.ts';
import { SLOW_SPAN_MS } from './operation.ts';
import type { Slowdown } from './slowdowns.ts';

const NO_CALLS = { operations: 0, calls: 0, slowCalls: 0, estimatedCalls: 0, totalMs: 0, worstMs: 0 };
const NO_FAILURES = { failedOpen: 0, failedClosed: 0, first: Infinity, last: -Infinity };
const MOST_REASONS = 10;

interface Failed extends Period, Pick<WebhookFailure, 'failedOpen' | 'failedClosed'> {
  reasons: Counts;
}

/** Each webhook's calls, from the blocks, and its failures, from the lines outside them. */
export class Webhooks {
  readonly #calls = new Map<string, WebhookFinding>();
  readonly #failures = new Map<string, Failed>();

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
    const names = flatMap(traces, ({ root }) => nodesOf(root)).map(nameOf);
    const called = [...new Set(names.filter((name) => name !== undefined))];
    for (const webhook of called) this.#callsOf(webhook).operations++;
    return called;
  }

  addFailure({ webhook, failedOpen, reason, time }: RecordOf<'webhook-failure'>): void {
    const create = (): Failed => ({ ...NO_FAILURES, reasons: new Counts() });
    const failed = getOrAdd(this.#failures, keyWithinBound(this.#failures, webhook), create);
    failed[failedOpen ? 'failedOpen' : 'failedClosed']++;
    failed.reasons.add(reason);
    if (time) stretchOver(failed, { first: time.ms, last: time.ms });
  }

  describeCalls(): WebhookFinding[] {
    return largestFirst(this.#calls.values(), ({ totalMs }) => totalMs);
  }

  /** `lines` are the same failures as events. */
  describeFailures(stalls: Slowdown[], lines: Timeline<LogEvent>): WebhookFailure[] {
    const inStalls = groupBy([...new Set(stalls.flatMap((stall) => linesIn(stall, lines)))], ({ culprit }) => culprit);
    const failures = [...this.#failures].map(([webhook, { failedOpen, failedClosed, reasons, first, last }]) => ({
      webhook,
      count: failedOpen + failedClosed,
      failedOpen,
      failedClosed,
      duringStalls: countOf(inStalls.get(webhook) ?? []),
      reasons: reasons.list().slice(0, MOST_REASONS),
      ...(first <= last && { first: isoTime(first), last: isoTime(last) }),
    }));
    return largestFirst(failures, ({ count }) => count);
  }

  #callsOf(webhook: string): WebhookFinding {
    return getOrAdd(this.#calls, webhook, () => ({ webhook, ...NO_CALLS }));
  }
}

/** An audit event does not say which server's log it goes with. */
function linesIn(stall: Slowdown, lines: Timeline<LogEvent>): LogEvent[] {
  const servers = new Set(stall.operations.map(({ server }) => server));
  const isAnyServers = stall.operations.some(({ traits }) => traits.isBlockless);
  return lines.during(stall).filter(({ writer }) => isAnyServers || servers.has(writer));
}

function nameOf(node: TraceNode): string | undefined {
  const name = webhookOf(node);
  return name ? intern(shorten(name, LONGEST_NAME)) : undefined;
}
