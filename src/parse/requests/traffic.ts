import { SECOND_MS } from '../../common/time.ts';
import type { Traffic } from '../../model/record.ts';

const TOO_MANY_REQUESTS = 429;

/** Counts the requests of an audit log by the second, which is all that is kept of the fast ones. */
export class TrafficCounter {
  readonly #onSecond: (traffic: Traffic, firstEndMs: number) => void;
  #traffic: Traffic | undefined;
  #firstEndMs = 0;

  constructor(onSecond: (traffic: Traffic, firstEndMs: number) => void) {
    this.#onSecond = onSecond;
  }

  add(endMs: number, status: number): void {
    if (Math.floor(endMs / SECOND_MS) !== Math.floor(this.#firstEndMs / SECOND_MS)) this.flush();
    if (!this.#traffic) this.#firstEndMs = endMs;
    this.#traffic ??= { requests: 0, throttled: 0, serverErrors: 0 };
    this.#traffic.requests++;
    if (status === TOO_MANY_REQUESTS) this.#traffic.throttled++;
    if (status >= 500) this.#traffic.serverErrors++;
  }

  flush(): void {
    if (this.#traffic) this.#onSecond(this.#traffic, this.#firstEndMs);
    this.#traffic = undefined;
  }
}
