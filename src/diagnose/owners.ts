// Which condition a slow or failed request counts for. Each counts once.

import { largestFirst } from '../common/collections.ts';
import { Timeline, widened } from '../common/periods.ts';
import { type Period, SECOND_MS } from '../common/time.ts';
import type { LogEvent } from '../evidence/events.ts';
import { isSlow, type Operation } from '../evidence/operation.ts';
import type { Fault } from '../kubernetes/faults.ts';
import { CONDITIONS, type ConditionId } from '../model/incident.ts';
import type { Condition } from './condition.ts';
import { is, timeIn, wasFrozen } from './detectors/time-spent.ts';

/** A condition's lines seldom mark its very start and end. */
const MARGIN_MS = 2 * SECOND_MS;
/** A request's event and its operation agree as closely. */
const SAME_MS = 10;
const RANKS = new Map(Object.keys(CONDITIONS).map((id, rank) => [id as ConditionId, rank]));
const knownFaults = new WeakMap<Condition, Set<string>>();

export function byRank(a: Condition, b: Condition): number {
  return (RANKS.get(a.id) ?? 0) - (RANKS.get(b.id) ?? 0);
}

/** What the errors among its lines name. */
export function faultsOf(condition: Condition): Set<string> {
  const faults =
    knownFaults.get(condition) ?? new Set(condition.events.flatMap((event) => (event.fault ? keyOf(event) : [])));
  knownFaults.set(condition, faults);
  return faults;
}

function keyOf({ fault, culprit }: Fault): string {
  return `${fault} ${culprit}`;
}

export class Owners {
  readonly #slow: Timeline<Operation>;
  readonly #shownBy = new Map<Operation | LogEvent, Condition[]>();
  #conditions = new Timeline<Condition>([]);

  constructor(slow: Timeline<Operation>) {
    this.#slow = slow;
  }

  get conditions(): Condition[] {
    return this.#conditions.all;
  }

  add(conditions: Condition[]): void {
    this.#conditions = new Timeline([...this.conditions, ...conditions]);
    for (const condition of conditions.toSorted(byRank))
      for (const shown of [...condition.operations, ...condition.events])
        this.#shownBy.set(shown, this.#shownBy.get(shown)?.concat(condition) ?? [condition]);
  }

  /** The condition that it waited for longest, else the one that its error names, else one that held up everyone. */
  ofOperation(operation: Operation): Condition | undefined {
    const shown = this.#shownBy.get(operation) ?? [];
    const [longest] = wasFrozen(operation)
      ? shown
      : largestFirst(shown, ({ id }) => timeIn(operation, is(CONDITIONS[id].cause)));
    if (longest) return longest;
    const { fault, sort, isLease } = operation.traits;
    const named =
      fault &&
      this.#during(operation).find((condition) => [...faultsOf(condition)].some((key) => key.startsWith(`${fault} `)));
    return named ?? this.#stalling(operation, sort === 'write' && !isLease);
  }

  /** A failure goes to the cause that its message names. Only one that names none goes to what made it slow. */
  ofEvent(failure: LogEvent): Condition | undefined {
    const { fault, first, last, action } = failure;
    const [shown] = this.#shownBy.get(failure) ?? [];
    if (shown) return shown;
    const named = fault && this.#during(failure).find((condition) => faultsOf(condition).has(keyOf(failure)));
    if (named) return named;
    const ending = isSlow(failure) ? this.#slow.during({ first: last - SAME_MS, last }) : [];
    const operation = ending.find((each) => Math.abs(each.first - first) + Math.abs(each.last - last) < SAME_MS);
    if (operation) return this.ofOperation(operation);
    return fault ? undefined : this.#stalling(failure, !action?.startsWith('read'));
  }

  /** Its owner first, and then all others that rest on it. */
  conditionsOf(request: Operation | LogEvent): Condition[] {
    const owner = 'signal' in request ? this.ofEvent(request) : isSlow(request) ? this.ofOperation(request) : undefined;
    return [...(owner ? [owner] : []), ...(this.#shownBy.get(request) ?? [])];
  }

  #stalling(period: Period, isAdmitted: boolean): Condition | undefined {
    return this.#during(period).find(({ id, clues, atMs = 0 }) => {
      const { stalls } = CONDITIONS[id];
      if (id === 'start-up') return period.first <= atMs + 2 * MARGIN_MS;
      return (stalls === 'all' || (stalls === 'admitted' && isAdmitted)) && !clues.includes('idle-follower');
    });
  }

  #during(period: Period): Condition[] {
    return this.#conditions.during(widened(period, MARGIN_MS)).sort(byRank);
  }
}
