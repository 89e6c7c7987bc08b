// etcd, and the databases that stand in for it.

import { counted, formatCount } from '../../common/text.ts';
import { formatMs } from '../../common/time.ts';
import { FAILED_BY, wasDown } from './phrases.ts';
import type { Case, Wording } from './wording.ts';

const DISK_OR_PEERS =
  "A commit waits for etcd's disk and for its peers. To tell which, see etcd_disk_wal_fsync_duration_seconds and etcd_network_peer_round_trip_time_seconds";
const WAY_TO_ETCD = 'the network from the API server to etcd, and whether either was paused or short of CPU';
const CHECK_DATABASE = "Check that database: its disk, its size, and whether the kine table's compaction keeps up.";
const BEHIND_KINE = 'It is a database behind kine or dqlite, though the API server calls it etcd.';

function whatEtcdWouldSay({ has, range, logs }: Case): string {
  if (has('etcd-scanned'))
    return `Look for large lists, ${range}.${logs.hasAuditLog ? '' : ' The audit log names who sent them.'}`;
  if (has('etcd-waited')) return `${DISK_OR_PEERS}, ${range}.`;
  if (has('etcd-log-quiet') || has('etcd-log-empty')) return `Check ${WAY_TO_ETCD}, ${range}.`;
  if (has('etcd-log-of-other-time'))
    return `Find the part of etcd's log for ${range}.${logs.isZoneAssumed ? ' If this should be it, set --timezone.' : ''}`;
  return `Add etcd's log for ${range}. It tells a slow disk from a pause or a slow link.`;
}

function askForMembers({ logs, range }: Case): string {
  return logs.hasEtcdLog
    ? ''
    : ` Every member's log for ${range} would say why. On a managed cluster, ask its provider.`;
}

export const OF_STORE = {
  'etcd-member-down': {
    title: ({ subject, count = 1 }) => `${subject ? `etcd member ${subject}` : 'an etcd member'} ${wasDown(count)}`,
    titleOfSeveral: (members) => `etcd members ${members} were down`,
    details: ({ clues, backMs, clock }) => [
      clues.length === 0 && 'Its peers could not reach it.',
      backMs && `It was back at ${clock(backMs)}.`,
    ],
    next: ({ subject = 'that member', has }) => {
      if (has('one-members-word')) return "Add the other members' logs, and check the network between the members.";
      if (has('oom-killed'))
        return `Give ${subject} more memory, in its limit or on its node. Then look for large lists just before, and at the size of the database.`;
      if (has('crashed')) return 'Start from the error that it exited on.';
      if (has('stopped')) return `Find who stopped ${subject}, if that was not planned.`;
      return `Find what took ${subject} away: an OOM kill, a reboot, or the network.`;
    },
  },
  'etcd-slow-disk': {
    title: ({ subject }) => `etcd member ${subject} had a slow disk`,
    titleOfSeveral: (members) => `etcd members ${members} had slow disks`,
    details: ({ has, count = 0, worstMs = 0 }) => [
      has('late-heartbeats')
        ? `As the leader it sent ${counted(count, 'heartbeat')} late, and applied writes slowly.`
        : `It logged ${counted(count, 'slow fsync')}, of ${count > 1 ? 'up to ' : ''}${formatMs(worstMs)}.`,
    ],
    next: ({ subject, has }) =>
      `Check the disk of ${subject}, and what else writes to it.${has('late-heartbeats') ? ' Meanwhile move the leadership off it: etcdctl move-leader.' : ''}`,
  },
  'etcd-defragmenting': {
    title: ({ subject }) => `etcd member ${subject} was being defragmented`,
    titleOfSeveral: (members) => `etcd members ${members} were being defragmented`,
    details: () => ['A member answers nothing meanwhile.'],
    next: () => 'Find who runs etcdctl defrag, and have it take each member out of use first.',
  },
  'etcd-elections': {
    title: ({ count = 1, has }) =>
      has('no-successor')
        ? 'etcd lost its leader'
        : `etcd changed its leader${count > 1 ? ` ${formatCount(count)} times` : ''}`,
    details: ({ worstMs, count, names: [old, next] = [] }) => [
      count === 1 && next && old !== next && `${next} took over from ${old}.`,
      worstMs && `A leader stood still for up to ${formatMs(worstMs)}.`,
    ],
    next: (found) =>
      found.has('leaders-paused')
        ? "Look for CPU throttling or steal on all of etcd's hosts."
        : `Check the old leader's disk and CPU, and the network between the members.${askForMembers(found)}`,
  },
  'etcd-no-quorum': {
    title: () => 'etcd had no quorum',
    details: ({ backMs, clock }) => [
      `No leader could be elected${backMs ? ` until ${clock(backMs)}` : ''}, so whatever needed etcd hung.`,
    ],
    next: (found) => `Check that most members are running, and the network between them.${askForMembers(found)}`,
  },
  'etcd-slow-peers': {
    title: () => "the network between etcd's members was slow",
    details: ({ count = 0, names: [only] = [] }) => [
      `${only ? `Only ${only} waited for the others` : 'They waited for each other'}, ${counted(count, 'time')}. None logged a slow disk, a late heartbeat or an election.`,
    ],
    next: () => 'Check etcd_network_peer_round_trip_time_seconds, and the links between the hosts.',
  },
  'etcd-full': {
    title: () => "etcd's database was full",
    details: () => ['It refuses every write until its NOSPACE alarm is disarmed. Reads go on.'],
    next: () => 'Stop whatever fills it. Then compact, defragment each member, and run etcdctl alarm disarm.',
  },
  'etcd-corrupt': {
    title: () => "etcd's members had different data",
    details: () => ['Once its CORRUPT alarm is raised, it refuses requests.'],
    next: () =>
      'Take a snapshot of a sound member, and replace the one that differs. etcdctl endpoint hashkv --cluster shows which.',
  },
  'etcd-unreachable': {
    title: ({ subject }) => `etcd could not be reached at ${subject}`,
    details: ({ count, reason }) => [
      count &&
        `The API server tried ${counted(count, 'time')}${reason === 'refused' ? `, and it ${FAILED_BY.refused}` : ''}.`,
    ],
    next: ({ subject }) => `Check that etcd was running and listening at ${subject}, and why it stopped.`,
  },
  'etcd-slow': {
    title: () => 'etcd was slow to answer',
    details: ({ has, worstMs }) => [
      has('etcd-waited') &&
        `Its own log has slow calls for that time${worstMs ? `, of up to ${formatMs(worstMs)}` : ''}.`,
    ],
    next: whatEtcdWouldSay,
    inAlert: { next: () => `${DISK_OR_PEERS}. If both are low, check ${WAY_TO_ETCD}.` },
  },
  'etcd-failing': {
    title: ({ has }) => (has('errors-unread') ? 'calls to etcd failed' : 'etcd could not serve requests in time'),
    next: (found) =>
      `Check etcd's health, its disk and its leader: etcdctl endpoint status --cluster.${askForMembers(found)}`,
  },
  'datastore-slow': {
    title: () => 'the SQL datastore was slow',
    details: ({ worstMs }) => [worstMs && `Queries took up to ${formatMs(worstMs)}.`, BEHIND_KINE],
    next: () => CHECK_DATABASE,
  },
  'datastore-failing': {
    title: () => 'the SQL datastore failed',
    details: () => [BEHIND_KINE],
    next: () => CHECK_DATABASE,
  },
} satisfies Record<string, Wording>;
