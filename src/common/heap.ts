import { getHeapStatistics } from 'node:v8';

/** What Node's heap has beyond the 160 MB that reading takes. V8 would abort when it is full. */
export const FREE_HEAP_KB = Math.floor(getHeapStatistics().heap_size_limit / 1024) - 160_000;
