// Which condition can lead to which, and within what time. An effect follows the first row that it fits.

import { sum } from '../common/collections.ts';
import { lengthOf } from '../common/periods.ts';
import { MINUTE_MS, SECOND_MS } from '../common/time.ts';
import { countOf } from '../evidence/events.ts';
import { countOperations, waitedMsOf } from '../evidence/operation.ts';
import type { ConditionId } from '../model/incident.ts';
import type { Condition } from './condition.ts';
import { scaleOf, timeIn } from './detectors/time-spent.ts';
import { faultsOf } from './owners.ts';

export interface Link {
  from: ConditionId[];
  to: ConditionId[];
  /** How long the effect may outlast the cause. Default: as long as a call to etcd takes to time out, and a little more. */
  lagMs?: number;
  /** The cause does this only as it begins. A member can be down for days, and the others serve. */
  isOnset?: boolean;
  /** The effect has only to begin in its time: the logs may not say when a member came back. */
  mayOutlast?: boolean;
  when?(cause: Condition, effect: Condition): boolean;
}

export const USUAL_LAG_MS = 10 * SECOND_MS;
/** With this many calls that were slow themselves, and this share of the wait, those held the queue's seats. */
const SEAT_HOLDING = { calls: 3, share: 0.15 };
/** Later than this after a server began to serve, a delay is a fault of its own. */
const FIRST_REQUESTS_MS = 5 * SECOND_MS;

const STORE: ConditionId[] = ['etcd-slow', 'etcd-failing', 'datastore-slow', 'datastore-failing'];
const INSIDE_ETCD: ConditionId[] = [
  'etcd-no-quorum',
  'etcd-defragmenting',
  'etcd-slow-disk',
  'etcd-elections',
  'etcd-slow-peers',
];
/** Whatever needs the store waits. */
const HANGING = [...INSIDE_ETCD, ...STORE];
const WEBHOOKS: ConditionId[] = ['webhook-slow', 'webhook-failing', 'conversion-slow', 'conversion-failing'];
const WAITS: ConditionId[] = ['queue-full', 'slow-before-handler', 'authentication-slow', 'authorization-slow'];
/** What clients do when their requests have failed. */
const RETRIES: ConditionId[] = ['request-storm', 'retry-loop', 'client-throttling'];
/** What can be named in another program's error. */
const NAMED: ConditionId[] = [
  'etcd-full',
  'etcd-corrupt',
  ...HANGING,
  'webhook-failing',
  'conversion-failing',
  'apiservice-unavailable',
  'certificate-invalid',
  'authentication-failing',
  'etcd-unreachable',
  'apiserver-unreachable',
];

const isNamedBy = (cause: Condition, effect: Condition): boolean =>
  [...faultsOf(effect)].some((fault) => faultsOf(cause).has(fault));
const isSame = (cause: Condition, effect: Condition): boolean => cause.subject === effect.subject;
const isOnlyTimeouts = (_cause: Condition, { reason, operations }: Condition): boolean =>
  reason === 'timeout' && operations.length === 0;

export const LINKS: Link[] = [
  { from: NAMED, to: ['lease-lost', 'watch-cache-failing', 'apiserver-down'], when: isNamedBy },

  // Inside etcd. One slow fsync may be of a paused member, which is how a quorum is lost as well.
  { from: ['etcd-member-down'], to: ['etcd-no-quorum', 'etcd-unreachable'], mayOutlast: true },
  { from: ['etcd-slow-disk'], to: ['etcd-no-quorum'], when: ({ events }) => countOf(events) > 1 },
  { from: ['etcd-no-quorum'], to: ['etcd-elections'] },
  { from: ['etcd-no-quorum'], to: ['etcd-slow-disk'], when: (_cause, { events }) => countOf(events) === 1 },
  { from: ['etcd-member-down'], to: ['etcd-elections'], isOnset: true },
  { from: ['etcd-defragmenting'], to: ['etcd-slow-disk', 'etcd-elections'] },
  { from: ['etcd-slow-disk'], to: ['etcd-elections'] },
  { from: ['etcd-full'], to: ['etcd-defragmenting'], lagMs: MINUTE_MS },
  { from: INSIDE_ETCD, to: STORE },
  { from: ['etcd-member-down'], to: STORE, isOnset: true },

  // What makes something else look slow.
  {
    from: ['apiserver-frozen', 'slow-in-step'],
    to: [...STORE, ...WEBHOOKS, ...WAITS, 'heavy-lists'],
    lagMs: 2 * SECOND_MS,
  },
  { from: ['apiserver-frozen'], to: ['slow-in-step'], lagMs: 2 * SECOND_MS },
  { from: ['etcd-unreachable'], to: [...STORE, 'etcd-no-quorum', 'etcd-elections'], isOnset: true },
  { from: ['etcd-unreachable'], to: STORE, when: (cause, effect) => lengthOf(effect) >= lengthOf(cause) / 2 },
  {
    from: ['heavy-lists', 'request-storm'],
    to: STORE,
    when: (cause, effect) => cause.first <= effect.first + SECOND_MS,
  },
  { from: ['etcd-slow', 'datastore-slow'], to: ['etcd-failing', 'datastore-failing'] },
  {
    from: ['webhook-slow', 'conversion-slow'],
    to: ['etcd-failing'],
    when: (_cause, { basis }) => basis === 'inferred',
  },
  { from: ['etcd-failing', 'datastore-failing'], to: ['etcd-slow', 'datastore-slow'] },

  // Webhooks. A request that has spent its deadline on etcd fails its webhook too.
  {
    from: ['webhook-slow'],
    to: ['webhook-failing'],
    when: (cause, effect) => isSame(cause, effect) && effect.reason === 'timeout',
  },
  { from: ['webhook-failing'], to: ['webhook-slow'], when: isSame },
  { from: ['conversion-slow'], to: ['conversion-failing'], when: (_cause, { reason }) => reason === 'timeout' },
  { from: ['conversion-failing'], to: ['conversion-slow'] },
  { from: ['etcd-no-quorum'], to: ['webhook-slow'], when: isOnlyTimeouts },

  // Before the handler
  {
    from: [...STORE, 'webhook-slow', 'conversion-slow', 'heavy-lists'],
    to: ['queue-full', 'slow-before-handler'],
    when: holdsSeats,
  },
  { from: ['request-storm'], to: ['queue-full'], when: (cause, effect) => cause.first <= effect.first + SECOND_MS },
  { from: ['certificate-invalid'], to: ['authentication-failing'], when: isNamedBy },
  {
    from: ['retry-loop'],
    to: ['authentication-failing'],
    when: (cause, effect) => isNamedBy(cause, effect) && !effect.clues.includes('authenticator-down'),
  },
  {
    from: ['certificate-invalid', 'authentication-failing'],
    to: ['retry-loop'],
    when: (cause, { status }) => status === 401 && cause.harm === 'failures',
  },
  { from: ['retry-loop'], to: ['request-storm'], when: isSame },
  { from: ['authentication-slow'], to: ['authentication-failing'] },
  { from: ['authorization-slow'], to: ['authorization-failing'] },

  // The API server, and its clients
  {
    from: ['etcd-member-down', 'etcd-unreachable', 'certificate-invalid'],
    to: ['apiserver-down'],
    when: (_cause, { clues }) => clues.includes('crashed'),
    lagMs: 25 * SECOND_MS,
  },
  { from: ['etcd-no-quorum', 'etcd-failing', 'datastore-failing'], to: ['apiserver-down'] },
  {
    from: ['apiserver-down', 'apiserver-frozen'],
    to: ['apiserver-unreachable', 'authentication-failing', 'lease-lost', 'requests-failing', 'probes-failing'],
  },
  { from: ['apiserver-down', 'etcd-member-down'], to: ['start-up'], lagMs: 20 * SECOND_MS, when: startsAgain },
  {
    from: [
      ...HANGING,
      'slow-in-step',
      'webhook-slow',
      ...WAITS,
      'heavy-lists',
      'slow-unexplained',
      'authorization-failing',
    ],
    to: ['lease-lost'],
  },
  { from: [...HANGING, ...WAITS, 'webhook-slow', 'apiserver-down'], to: ['requests-hanging'], mayOutlast: true },
  { from: HANGING, to: ['apiserver-unreachable'], when: (_cause, { reason }) => reason !== 'refused' },
  { from: HANGING, to: ['watch-cache-failing', 'requests-failing'] },
  { from: [...HANGING, 'etcd-unreachable', 'certificate-invalid', 'watch-cache-failing'], to: ['probes-failing'] },
  { from: ['apiserver-down', 'apiserver-frozen', 'lease-lost'], to: RETRIES, lagMs: MINUTE_MS, when: isProvoked },
  { from: ['apiservice-unavailable'], to: RETRIES, when: isProvokedController },
  {
    from: ['etcd-full', 'webhook-failing', 'queue-full', ...HANGING],
    to: RETRIES,
    when: isProvokedController,
  },

  {
    from: ['start-up'],
    to: [
      ...HANGING,
      ...WAITS,
      ...RETRIES,
      'etcd-member-down',
      'etcd-unreachable',
      'apiserver-unreachable',
      'apiserver-frozen',
      'heavy-lists',
      'apiservice-unavailable',
      'watch-cache-failing',
      'authentication-failing',
    ],
    lagMs: 0,
    when: ({ atMs = 0, first, last }, effect) =>
      effect.first >= first - SECOND_MS && effect.first <= atMs + FIRST_REQUESTS_MS && effect.last <= last,
  },
];

/** A queue fills when the requests ahead are slow. A watch that lists first waits for the store as well. */
function holdsSeats(cause: Condition, queue: Condition): boolean {
  if (queue.clues.includes('watch-lists')) return true;
  const heldMs = sum(
    cause.operations,
    (operation) => timeIn(operation, ({ id }) => id !== 'queueing') * scaleOf(operation),
  );
  return (
    countOperations(cause.operations) >= SEAT_HOLDING.calls &&
    heldMs >= SEAT_HOLDING.share * sum(queue.operations, waitedMsOf)
  );
}

function startsAgain({ id }: Condition, { clues }: Condition): boolean {
  return clues.includes(id === 'apiserver-down' ? 'api-server-started' : 'etcd-started');
}

function isProvoked(cause: Condition, effect: Condition): boolean {
  return effect.first >= cause.first;
}

/** Any other client's storm at that time may be a fault of its own. */
function isProvokedController(cause: Condition, effect: Condition): boolean {
  return isProvoked(cause, effect) && /^system:(?:kube-|serviceaccount:kube-system:)|^kube-/.test(effect.subject ?? '');
}
