// Keeps the operations of any log within a bound. Like ones that ended at about the same time become one group, of
// which only the slowest is kept. Counts, sums and worst times stay exact.

import { getOrAdd, groupBy, largestFirst, MOST_NAMES, sum } from '../common/collections.ts';
import { lengthOf, spanning } from '../common/periods.ts';
import { MINUTE_MS, SECOND_MS } from '../common/time.ts';
import {
  blockCountOf,
  countOperations,
  extentOfGroup,
  isSlow,
  type Operation,
  type Traits,
  waitedMsOf,
  weightOf,
} from './operation.ts';
import type { Server } from './server.ts';
import { operationsOf } from './slowness.ts';

export interface OperationLimits {
  /** Past this many, only crowds are grouped, and only within a second. */
  crowded: number;
  /** Past this many, groups take in as long a time as is needed to halve them. */
  most: number;
}

const CROWD = 10;
/** What stands for a name that is given up. A detector must not take many senders for one, so it gets no name. */
const RARE = { who: undefined, resource: undefined, user: 'others', client: 'others', action: 'others' };

export class Summary {
  /** The longest time within which a group's operations ended. Undefined while each stands by itself. */
  withinMs: number | undefined;
  readonly #limits: OperationLimits;
  readonly #traitNumbers = new Map<Traits, number>();
  #held = 0;
  #dueAt: number;

  constructor(limits: OperationLimits) {
    this.#limits = limits;
    this.#dueAt = Math.min(limits.crowded, limits.most);
  }

  /** Says whether it is time to `shrink`. */
  noteOperation(): boolean {
    return ++this.#held > this.#dueAt;
  }

  shrink(servers: Server[]): void {
    const { crowded, most } = this.#limits;
    if (this.#held <= most) this.#group(servers, SECOND_MS, CROWD);
    else this.#halve(servers);
    // Tens of thousands of servers may not fit even so, and must not be grouped again for each operation.
    this.#dueAt = Math.max(Math.min(most, this.#held + crowded), this.#held > most / 2 ? this.#held * 1.25 : 0);
  }

  #halve(servers: Server[]): void {
    const extentMs = lengthOf(spanning(operationsOf(servers)));
    for (let withinMs = this.withinMs ?? SECOND_MS; ; withinMs *= 2) {
      // Incidents that are a minute apart are told apart, so times come before rare names.
      if (withinMs > MINUTE_MS) giveUpRareNames(operationsOf(servers));
      this.#group(servers, withinMs, 2);
      if (this.#held <= this.#limits.most / 2 || withinMs > Math.max(extentMs, MINUTE_MS)) return;
    }
  }

  #group(servers: Server[], withinMs: number, fewest: number): void {
    const before = operationsOf(servers).length;
    for (const server of servers) {
      const kept: Operation[] = [];
      for (const atOnce of groupBy(server.operations, ({ last }) => Math.floor(last / withinMs)).values()) {
        for (const alike of groupBy(atOnce, (operation) => this.#sortOf(operation)).values()) {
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
  #sortOf(operation: Operation): string {
    const { run, who, user, client, resource, action, traits, breakdown } = operation;
    const traitsNumber = getOrAdd(this.#traitNumbers, traits, () => this.#traitNumbers.size);
    const waits = breakdown.map(({ id, culprit, spentOn, isInferred }) => `${id} ${spentOn} ${isInferred} ${culprit}`);
    return [run, traitsNumber, isSlow(operation), who, user, client, resource, action, ...waits].join('\n');
  }
}

function slowestForAll(alike: [Operation, ...Operation[]]): Operation {
  const slowest = alike.reduce((a, b) => (lengthOf(b) > lengthOf(a) ? b : a));
  const group = {
    ...spanning(alike.map(extentOfGroup)),
    slowest,
    count: countOperations(alike),
    blocks: sum(alike, blockCountOf),
    totalMs: sum(alike, waitedMsOf),
  };
  for (const operation of alike) operation.group = group;
  return slowest;
}

function giveUpRareNames(operations: Operation[]): void {
  for (const key of Object.keys(RARE) as (keyof typeof RARE)[]) {
    const isCommon = commonOf(operations, (operation) => operation[key]);
    for (const operation of operations) if (!isCommon(operation[key])) Object.assign(operation, { [key]: RARE[key] });
  }
  const isCommon = commonOf(operations, ({ breakdown }) => breakdown[0]?.culprit);
  for (const { breakdown } of operations)
    for (const spent of breakdown) if (!isCommon(spent.culprit)) spent.culprit = undefined;
}

function commonOf(
  operations: Operation[],
  nameOf: (operation: Operation) => string | undefined,
): (name: string | undefined) => boolean {
  const counts = new Map<string | undefined, number>();
  for (const operation of operations)
    counts.set(nameOf(operation), (counts.get(nameOf(operation)) ?? 0) + weightOf(operation));
  const common = new Map(largestFirst(counts, ([, count]) => count).slice(0, MOST_NAMES));
  return (name) => name === undefined || counts.size <= MOST_NAMES || common.has(name);
}
