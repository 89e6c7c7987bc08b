import { intern } from '../../common/collections.ts';
import type { Position } from '../../common/problem.ts';
import { SLOW_REQUEST_MS } from '../../kubernetes/operations.ts';
import { programOf } from '../../kubernetes/requests.ts';
import type { OrderClues } from '../../model/access.ts';
import type { TimedEvent } from './event-order.ts';

export type TextOf = (key: 'verb' | 'requestURI' | 'userAgent') => string;

const CREATED = 201;
const NEVER_STORED = /reviews|\/token|dryRun/;

/** Most events are skimmed rather than parsed, so a text is looked for only when it is needed. */
export class SkimmedEvent implements TimedEvent {
  readonly isArrival: boolean;
  readonly receivedMs: number;
  readonly stagedMs: number;
  readonly clues: OrderClues | undefined;
  readonly position: Position;
  readonly #status: number;
  readonly #textOf: TextOf;

  constructor(
    stage: unknown,
    status: number,
    receivedMs: number,
    stagedMs: number,
    textOf: TextOf,
    position: Position,
  ) {
    this.isArrival = stage === 'RequestReceived';
    this.receivedMs = receivedMs;
    this.stagedMs = stagedMs;
    this.clues = stagedMs - receivedMs >= SLOW_REQUEST_MS ? { isOvertaken: false } : undefined;
    this.position = position;
    this.#status = status;
    this.#textOf = textOf;
  }

  get client(): string {
    return intern(programOf(this.#textOf('userAgent')) ?? '');
  }

  /** Any other update may have changed nothing, and then needs no etcd. */
  get wasStored(): boolean {
    if (this.#status === CREATED) return !NEVER_STORED.test(this.#textOf('requestURI'));
    return this.#status === 200 && this.#textOf('verb') === 'update' && this.#textOf('requestURI').includes('/leases/');
  }
}
