import { SECOND_MS } from '../../common/time.ts';
import type { Traffic } from '../../model/record.ts';
import type { LineReading } from '../kinds.ts';

const TOO_MANY_REQUESTS = 429;

/** Counts the requests of an audit log by the second, which is all that is kept of the fast ones. */
export class TrafficCounter {
  readonly #onReading: (reading: LineReading) => void;
  #second: { traffic: Traffic; firstEndMs: number } | undefined;
  #hasArrivals = false;

  constructor(onReading: (reading: LineReading) => void) {
    this.#onReading = onReading;
  }

  noteArrival(): void {
    this.#hasArrivals = true;
  }

  add(endMs: number, status: number): void {
    const secondOf = (ms: number): number => Math.floor(ms / SECOND_MS);
    if (this.#second && secondOf(endMs) !== secondOf(this.#second.firstEndMs)) this.#flush();
    this.#second ??= { traffic: { requests: 0, throttled: 0, serverErrors: 0 }, firstEndMs: endMs };
    const { traffic } = this.#second;
    traffic.requests++;
    if (status === TOO_MANY_REQUESTS) traffic.throttled++;
    if (status >= 500) traffic.serverErrors++;
  }

  end(): void {
    if (this.#hasArrivals && !this.#second) this.#onReading({ kind: 'unused-audit', why: 'unended' });
    this.#flush();
  }

  #flush(): void {
    if (!this.#second) return;
    const { traffic, firstEndMs } = this.#second;
    const identity = `traffic|${firstEndMs}|${Object.values(traffic)}`;
    this.#onReading({ kind: 'traffic', traffic, time: { lacks: 'nothing', ms: firstEndMs }, identity });
    this.#second = undefined;
  }
}
