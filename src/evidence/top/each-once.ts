// A request has up to three audit events, in any of the files, and copies of a log have them again.

import { LIMITS } from '../../common/limits.ts';
import type { Call, CallStage } from '../../model/traffic.ts';
import { digestOfRequest, RecentKeys } from '../../read/recent-keys.ts';

/** Each keeps its line. Past this many, the earlier half is taken to have got no answer. */
const MOST_UNANSWERED = 20_000;

/** Gives each request once: as soon as it has a status, and else at the end. */
export class EachOnce {
  readonly #onRequest: (call: Call, atMs: number) => void;
  readonly #given = new RecentKeys(LIMITS.rememberedRecords);
  readonly #unanswered = new Map<string, CallStage>();

  constructor(onRequest: (call: Call, atMs: number) => void) {
    this.#onRequest = onRequest;
  }

  add(event: CallStage): void {
    if (event.stage === 'received') {
      this.#unanswered.set(event.auditId, event);
      if (this.#unanswered.size > MOST_UNANSWERED) this.#giveUp(MOST_UNANSWERED / 2);
      return;
    }
    if (this.#unanswered.size > 0) this.#unanswered.delete(event.auditId);
    this.#give(event);
  }

  end(): void {
    this.#giveUp(Infinity);
  }

  #giveUp(count: number): void {
    for (const event of [...this.#unanswered.values()].slice(0, count)) {
      this.#unanswered.delete(event.auditId);
      this.#give(event);
    }
  }

  #give(event: CallStage): void {
    if (!this.#given.add(digestOfRequest(event.auditId, event.receivedMs))) return;
    const { call, stage, atMs } = event;
    this.#onRequest(stage === 'ended' ? call : { ...call, durationMs: undefined }, atMs);
  }
}
