import { MINUTE_MS } from '../common/time.ts';

/** What keeps the follower from doing its job. Each fails /readyz while it lasts. */
export const TROUBLES = ['backend', 'state', 'logs'] as const;
export type Trouble = (typeof TROUBLES)[number];

/** Each count's metric and its help. These names are promised. `npm run docs` copies both into the manual. */
export const METRICS = {
  blocksRead: ['klogtrace_blocks_read_total', 'Blocks that were read and passed the filters.'],
  blocksIncomplete: ['klogtrace_blocks_incomplete_total', 'Blocks that had lost lines.'],
  blocksRefused: ['klogtrace_blocks_refused_total', 'Blocks and lines refused at a limit.'],
  linesUnused: ['klogtrace_lines_unused_total', 'Trace lines and audit events that could not be used.'],
  piecesLate: [
    'klogtrace_pieces_late_total',
    'Pieces that came after their request had been sent. A steady rise means that one log lags.',
  ],
  filesLost: [
    'klogtrace_files_lost_total',
    'Files deleted, truncated, damaged or unreadable before they were read to their end.',
  ],
  spansSent: ['klogtrace_spans_sent_total', 'Spans that the backend accepted.'],
  spansRejected: ['klogtrace_spans_rejected_total', 'Spans that the backend refused for good.'],
  retries: ['klogtrace_retries_total', 'Requests to the backend that failed and are tried again.'],
  bytesBehind: [
    'klogtrace_bytes_behind',
    'Bytes of the logs and of the spool that the backend has yet to acknowledge.',
  ],
  spoolBytes: ['klogtrace_spool_bytes', 'Bytes of spans that wait in the spool.'],
  spoolLimitBytes: ['klogtrace_spool_limit_bytes', 'The most that the spool may hold.'],
  silentServers: ['klogtrace_silent_servers', 'API servers that log no blocks, and whose audit log is not followed.'],
  lastSuccessSeconds: [
    'klogtrace_last_success_timestamp_seconds',
    'When the backend last accepted spans. It is 0 until then, which can be long on a healthy cluster.',
  ],
} as const;
export type Count = keyof typeof METRICS;

const REMINDER_MS = MINUTE_MS;
const ALL_CLEAR: Record<Trouble, string> = {
  backend: 'spans are being delivered again',
  state: 'progress is being saved again',
  logs: 'all logs can be read again',
};

/** The follower's counts and troubles, for its own log and for whoever asks over HTTP. */
export class Status {
  readonly counts = Object.fromEntries(Object.keys(METRICS).map((count) => [count, 0])) as Record<Count, number>;
  readonly say: (message: string) => void;
  readonly #shown: (message: string) => string;
  readonly #troubles = new Map<Trouble, string>();
  readonly #lastSaidMs = new Map<string, number>();

  /** `shown` changes a message for /readyz as `say` does for the log. */
  constructor(say: (message: string) => void, shown = (message: string): string => message) {
    this.say = say;
    this.#shown = shown;
  }

  get troubles(): string[] {
    return [...this.#troubles.values()].map(this.#shown);
  }

  has(trouble: Trouble): boolean {
    return this.#troubles.has(trouble);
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
