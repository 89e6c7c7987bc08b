// The few lines that a maintainer would quote for a condition.

import { groupBy, largestFirst } from '../common/collections.ts';
import { lengthOf } from '../common/periods.ts';
import type { Position } from '../common/problem.ts';
import type { LogEvent } from '../evidence/events.ts';
import type { Operation } from '../evidence/operation.ts';
import type { SignalId } from '../model/event.ts';
import type { Condition } from './condition.ts';

export type Citation = Position & { atMs: number } & (
    | Pick<LogEvent, 'quote' | 'note' | 'phrase'>
    | { operation: Pick<Operation, 'heading' | 'action' | 'who'> & { ms: number } }
  );

const MOST_LINES = 5;
/** These repeat what happened elsewhere, so the line of the program that it happened to comes first. */
const ECHOES: SignalId[] = [
  'audited-failure',
  'logged-failure',
  'slow-failure',
  'client-error',
  'etcd-call-failed',
  'lease-unread',
  'sampled-failure',
];

/** One line for each thing that was logged, and the slowest operation of those that are `counted` for its incident. */
export function citationsOf({ id, events, operations, lines = [] }: Condition, counted: Set<Operation>): Citation[] {
  const examples = [...groupBy(events, ({ signal }) => signal).values()].map(
    (alike) => largestFirst(alike, ({ worstMs }) => worstMs)[0] ?? alike[0],
  );
  const isEcho = ({ signal }: LogEvent): number => Number(id !== 'lease-lost' && ECHOES.includes(signal));
  const own = operations.filter((operation) => counted.has(operation));
  const [slowest] = largestFirst(own.length > 0 ? own : operations, lengthOf);
  const ofSlowest = slowest ? [citationOf(slowest)] : [];
  const logged = examples
    .sort((a, b) => isEcho(a) - isEcho(b) || (id.endsWith('-slow') ? b.worstMs - a.worstMs : 0))
    .map(({ position, loggedMs, quote, note, phrase }) => ({ ...position, atMs: loggedMs, quote, note, phrase }));
  const given = lines.slice(0, 1).map(({ text, ...place }) => ({ ...place, quote: text, phrase: text }));
  return [...[...given, ...logged].slice(0, MOST_LINES - ofSlowest.length), ...ofSlowest];
}

function citationOf(operation: Operation): Citation {
  const { position, last, heading, action, who } = operation;
  return { ...position, atMs: last, operation: { heading, action, who, ms: lengthOf(operation) } };
}
