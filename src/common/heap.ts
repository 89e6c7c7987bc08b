import { getHeapStatistics } from 'node:v8';

/** What Node's heap has beyond the 160 MB that reading takes. V8 would abort when it is full. */
export const FREE_HEAP_KB = Math.floor(getHeapStatistics().heap_size_limit / 1024) - 160_000;

/** For keeping a part of a line, which would otherwise keep all of it in memory. */
export function copyOf(text: string): string {
  return Buffer.from(text).toString();
}
