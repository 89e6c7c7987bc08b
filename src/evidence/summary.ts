// Keeps the operations of any log within a bound. Like ones that ran at about the same time become one group, of
// which only the slowest is kept. Counts, sums and worst times stay exact.

import { flatMap, getOrAdd, groupBy, largestFirst, MOST_NAMES, sum } from '../common/collections.ts';
import { lengthOf, runsOf, spanning } from '../common/periods.ts';
import { MINUTE_MS, type Period, SECOND_MS } from '../common/time.ts';
import {
  blockCountOf,
  countOperations,
  endsOf,
  extentOfGroup,
  isSlow,
  type Operation,
  startsOf,
  type Traits,
  waitedMsOf,
  weightOf,
} from './operation.ts';
import type { Server } from './server.ts';
import { operationsOf } from './slowness.ts';

export interface OperationLimits {
  /** Past this many, only crowds are grouped, and only within FINEST_MS. */
  crowded: number;
  /** Past this many, groups take in as long a time as is needed to halve them. */
  most: number;
}

const FINEST_MS = SECOND_MS;
/** Shorter than any pause that a detector looks for. A group of the finest sort has none, and so hides none. */
const PAUSE_MS = 250;
const CROWD = 4;
const FEWEST_NAMES = 100;
/** What stands for a name that is given up. A detector must not take many senders for one, so it gets no name. */
const RARE = { run: 0, who: undefined, resource: undefined, user: 'others', client: 'others', action: 'others' };

export class Summary {
  /** The longest time within which a group's operations began, and ended. Undefined while each stands by itself. */
  withinMs: number | undefined;
  readonly #limits: OperationLimits;
  readonly #traitNumbers = new Map<Traits, number>();
  #held = 0;
  #dueAt: number;

  constructor(limits: OperationLimits) {
    this.#limits = limits;
    this.#dueAt = Math.min(limits.crowded, limits.most);
  }

  /** Its groups may hide what a detector looks for. */
  get isCoarse(): boolean {
    return (this.withinMs ?? 0) > FINEST_MS;
  }

  /** Says whether it is time to `shrink`. */
  noteOperation(): boolean {
    return ++this.#held > this.#dueAt;
  }

  shrink(servers: Server[]): void {
    const { crowded, most } = this.#limits;
    const isFull = this.#held > most;
    if (isFull) this.#halve(servers);
    else this.#group(servers, FINEST_MS, CROWD);
    this.#dueAt = Math.min(most, this.#held + Math.max(crowded, this.#held / 2));
    // Tens of thousands of servers may not fit even so, and must not be grouped again for each operation.
    if (isFull) this.#dueAt = Math.max(this.#dueAt, 1.25 * this.#held);
  }

  #halve(servers: Server[]): void {
    const extentMs = lengthOf(spanning(operationsOf(servers)));
    let withinMs = this.withinMs ?? FINEST_MS;
    for (let mostNames = MOST_NAMES; mostNames >= FEWEST_NAMES; ) {
      // Incidents that are a minute apart are told apart, so times come before rare names.
      if (withinMs > MINUTE_MS) giveUpRareNames(operationsOf(servers), mostNames);
      this.#group(servers, withinMs, 2);
      if (this.#held <= this.#limits.most / 2) return;
      if (withinMs > Math.max(extentMs, MINUTE_MS)) mostNames /= 10;
      else withinMs *= 2;
    }
  }

  #group(servers: Server[], withinMs: number, fewest: number): void {
    const before = operationsOf(servers).length;
    for (const server of servers) {
      const kept: Operation[] = [];
      for (const atOnce of groupBy(server.operations, ({ last }) => Math.floor(last / withinMs)).values()) {
        const sorts = [...groupBy(atOnce, (operation) => this.#sortOf(operation, withinMs)).values()];
        for (const alike of withinMs === FINEST_MS ? flatMap(sorts, splitAtPauses) : sorts) {
          if (alike.length > 1 && countOperations(alike) >= fewest) kept.push(slowestForAll(alike));
          else kept.push(...alike);
        }
      }
      server.operations = kept;
    }
    this.#held = operationsOf(servers).length;
    if (this.#held < before) this.withinMs = Math.max(this.withinMs ?? 0, withinMs);
  }

  /** All that a detector or a table tells operations apart by. */
  #sortOf(operation: Operation, withinMs: number): string {
    const { run, who, user, client, resource, action, traits, breakdown } = operation;
    const traitsNumber = getOrAdd(this.#traitNumbers, traits, () => this.#traitNumbers.size);
    const waits = breakdown.map(({ id, culprit, spentOn, isInferred }) => `${id} ${spentOn} ${isInferred} ${culprit}`);
    const start = Math.floor(operation.first / withinMs);
    return [start, run, traitsNumber, isSlow(operation), who, user, client, resource, action, ...waits].join('\n');
  }
}

function splitAtPauses(alike: Operation[]): Operation[][] {
  const splitBy = (operations: Operation[], periodOf: (operation: Operation) => Period): Operation[][] => {
    const moments = operations.map((operation) => ({ operation, ...periodOf(operation) }));
    return runsOf(moments, PAUSE_MS).map((run) => run.map(({ operation }) => operation));
  };
  return alike.length === 1 ? [alike] : flatMap(splitBy(alike, endsOf), (run) => splitBy(run, startsOf));
}

function slowestForAll(alike: Operation[]): Operation {
  const slowest = alike.reduce((a, b) => (lengthOf(b) > lengthOf(a) ? b : a));
  const group = {
    ...spanning(alike.map(extentOfGroup)),
    slowest,
    starts: spanning(alike.map(startsOf)),
    ends: spanning(alike.map(endsOf)),
    count: countOperations(alike),
    blocks: sum(alike, blockCountOf),
    totalMs: sum(alike, waitedMsOf),
  };
  for (const operation of alike) operation.group = group;
  return slowest;
}

function giveUpRareNames(operations: Operation[], most: number): void {
  for (const key of Object.keys(RARE) as (keyof typeof RARE)[]) {
    const common = commonest(operations, (operation) => [operation[key]], most);
    for (const operation of operations) if (!common.has(operation[key])) Object.assign(operation, { [key]: RARE[key] });
  }
  for (const key of ['culprit', 'spentOn'] as const) {
    const common = commonest(operations, ({ breakdown }) => breakdown.map((spent) => spent[key]), most);
    for (const { breakdown } of operations)
      for (const spent of breakdown) if (!common.has(spent[key])) spent[key] = undefined;
  }
}

/** Having no name counts as common. */
function commonest(operations: Operation[], namesOf: (operation: Operation) => unknown[], most: number): Set<unknown> {
  const counts = new Map<unknown, number>();
  for (const operation of operations)
    for (const name of namesOf(operation)) counts.set(name, (counts.get(name) ?? 0) + weightOf(operation));
  const names = largestFirst(counts, ([, count]) => count).map(([name]) => name);
  return new Set([undefined, ...names.slice(0, most)]);
}
