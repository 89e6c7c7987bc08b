import { compareText } from './text.ts';
import { roundMs } from './time.ts';

export const MOST_NAMES = 1000;
const LONGEST_REMEMBERED = 500;

export function getOrAdd<K, V>(map: Map<K, V>, key: K, create: () => V): V {
  let value = map.get(key);
  if (value === undefined) {
    value = create();
    map.set(key, value);
  }
  return value;
}

/** For lists that each request passes through. V8's own `flatMap` takes several times as long. */
export function flatMap<T, U>(list: T[], expand: (element: T) => U[]): U[] {
  const all: U[] = [];
  for (const element of list) for (const part of expand(element)) all.push(part);
  return all;
}

export function groupBy<K, T>(list: T[], keyOf: (element: T) => K): Map<K, [T, ...T[]]> {
  const groups = new Map<K, [T, ...T[]]>();
  for (const element of list) {
    const key = keyOf(element);
    const group = groups.get(key);
    if (group) group.push(element);
    else groups.set(key, [element]);
  }
  return groups;
}

/** Names come from the log, so past a bound the new ones are lumped together. */
export function keyWithinBound(map: Map<string, unknown>, name: string, rest = 'others', most = MOST_NAMES): string {
  return map.size < most || map.has(name) ? name : rest;
}

/** Keeps the `most` that were added last. */
export function dropOldest<K>(collection: Set<K> | Map<K, unknown>, most: number): void {
  for (const key of collection.keys()) {
    if (collection.size <= most) break;
    collection.delete(key);
  }
}

export function sum<T>(list: Iterable<T>, amountOf: (element: T) => number): number {
  let total = 0;
  for (const element of list) total += amountOf(element);
  return total;
}

/** Zero for none. */
export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? 0) + (sorted[Math.ceil(middle)] ?? 0)) / 2;
}

export function largestFirst<T>(list: Iterable<T>, amountOf: (element: T) => number): T[] {
  return [...list].sort((a, b) => amountOf(b) - amountOf(a));
}

export interface Count {
  name: string;
  count: number;
  worstMs?: number;
}

export class Counts {
  readonly #counts = new Map<string, Count>();

  add(name: string, count = 1, ms?: number): void {
    const key = keyWithinBound(this.#counts, name);
    const entry = getOrAdd(this.#counts, key, (): Count => ({ name: key, count: 0 }));
    entry.count += count;
    if (ms !== undefined) entry.worstMs = Math.max(entry.worstMs ?? 0, roundMs(ms));
  }

  list(): Count[] {
    return [...this.#counts.values()].sort((a, b) => b.count - a.count || compareText(a.name, b.name));
  }
}

/** Keeps the `size` heaviest of all that it is given. */
export class Heaviest<T> {
  readonly #size: number;
  #entries: { weight: number; value: T }[] = [];

  constructor(size: number) {
    this.#size = size;
  }

  add(value: T, weight: number): void {
    if (this.#entries.push({ weight, value }) >= 2 * this.#size) this.#trim();
  }

  /** Heaviest first. */
  list(): T[] {
    this.#trim();
    return this.#entries.map(({ value }) => value);
  }

  #trim(): void {
    this.#entries = largestFirst(this.#entries, ({ weight }) => weight).slice(0, this.#size);
  }
}

/** Remembers the answers to a question that a log asks again and again. Its keys come from the log, so they are bounded. */
export function memoise<V>(compute: (key: string) => V, most = MOST_NAMES): (key: string) => V {
  const known = new Map<string, V>();
  return (key) => {
    const remembered = known.get(key);
    if (remembered !== undefined) return remembered;
    if (key.length > LONGEST_REMEMBERED) return compute(key);
    if (known.size >= most) known.clear();
    // A key that is a slice of a line would keep the whole line in memory.
    const copy = key.split('').join('');
    return getOrAdd(known, copy, () => compute(copy));
  };
}

/** Gives one shared copy of each name, for keeping. */
export const intern = memoise((name) => name, 10 * MOST_NAMES);

export function halves<T>(list: T[]): T[][] {
  const middle = Math.ceil(list.length / 2);
  return [list.slice(0, middle), list.slice(middle)];
}

/** Bisects for the first index below `length` that passes a test which all later ones pass too. `length` if none does. */
export function firstWhere(length: number, passes: (index: number) => boolean): number {
  let low = 0;
  let high = length;
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    if (passes(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}
