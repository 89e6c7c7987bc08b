import { MINUTE_MS } from '../common/time.ts';

/** What keeps the follower from doing its job. Each fails /readyz while it lasts. */
export type Trouble = 'backend' | 'state' | 'logs';

const REMINDER_MS = MINUTE_MS;
const ALL_CLEAR: Record<Trouble, string> = {
  backend: 'spans are being delivered again',
  state: 'progress is being saved again',
  logs: 'all logs can be read again',
};

/** The follower's counts and troubles, for its own log and for whoever asks over HTTP. */
export class Status {
  readonly counts = {
    blocksRead: 0,
    blocksIncomplete: 0,
    blocksRefused: 0,
    linesUnused: 0,
    filesLost: 0,
    spansSent: 0,
    spansRejected: 0,
    retries: 0,
    bytesBehind: 0,
    lastSuccessSeconds: 0,
  };
  readonly say: (message: string) => void;
  readonly #troubles = new Map<Trouble, string>();
  readonly #lastSaidMs = new Map<string, number>();

  constructor(say: (message: string) => void) {
    this.say = say;
  }

  get troubles(): string[] {
    return [...this.#troubles.values()];
  }

  /** Says it at once, and then once a minute, so that a long outage does not flood the log. */
  sayRarely(topic: string, message: string): void {
    const now = performance.now();
    if (now - (this.#lastSaidMs.get(topic) ?? -Infinity) < REMINDER_MS) return;
    this.#lastSaidMs.set(topic, now);
    this.say(message);
  }

  /** Undefined ends the trouble. */
  setTrouble(trouble: Trouble, message: string | undefined): void {
    // Ports and times in a message change while its cause stays the same.
    const causeOf = (text: string | undefined): string | undefined => text?.replace(/\d+/g, '');
    if (causeOf(message) !== causeOf(this.#troubles.get(trouble))) this.#lastSaidMs.delete(trouble);
    if (message !== undefined) {
      this.#troubles.set(trouble, message);
      this.sayRarely(trouble, message);
    } else if (this.#troubles.delete(trouble)) this.say(ALL_CLEAR[trouble]);
  }
}
