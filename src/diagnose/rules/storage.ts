import { sum } from '../../common/collections.ts';
import { lengthOf } from '../../common/periods.ts';
import type { Cause } from '../../model/findings.ts';
import { basisOf, holdsMost, is, type Rule, type Ruling, rangeOf, type Scene, shareOf, UNKNOWN } from './scene.ts';

export const SLOW_FSYNC = 'slow fsync';
/** etcd logs an fsync only from a second on, so those that it logs need not cover all of a stall. */
const FSYNC_SHARE = 0.25;
const METRICS = 'etcd_disk_wal_fsync_duration_seconds and etcd_network_peer_round_trip_time_seconds';

export const storage: Rule = (scene) => {
  if (!holdsMost(scene, is('etcd'))) return undefined;
  // A write's last step has admission in it too. No webhook sees a lease.
  const isOnlyWrites =
    shareOf(scene, ({ id, spentOn }, { traits }) => id === 'etcd' && (spentOn !== 'write' || traits.isLease)) === 0;
  const hasWitness =
    scene.setting.sqlStore === 'shown' || scene.spells.some(({ meanwhile }) => meanwhile.etcd?.logged.length);
  if (isOnlyWrites && !hasWitness && !scene.operations.some(({ blocks }) => blocks > 1))
    return {
      cause: UNKNOWN,
      headline: 'slow writes, in etcd or in admission',
      next: `To tell which, see etcd_request_duration_seconds and apiserver_admission_webhook_admission_duration_seconds, ${rangeOf(scene)}.`,
    };
  return inStorage(scene, basisOf(scene, is('etcd')));
};

export function inStorage(scene: Scene, basis: Cause['basis']): Ruling {
  const { sqlStore, isEtcdAlone } = scene.setting;
  if (sqlStore) return inSqlStore(sqlStore === 'shown' ? basis : 'inferred');
  const when = rangeOf(scene);
  const witnesses = scene.spells.flatMap(({ meanwhile }) => meanwhile.etcd ?? []);
  const logged = witnesses.flatMap((witness) => witness.logged);
  const fsyncMs = sum(logged, ({ name, count, worstMs = 0 }) => (name === SLOW_FSYNC ? count * worstMs : 0));
  if (fsyncMs >= FSYNC_SHARE * sum(scene.spells, lengthOf)) return onEtcdsDisk(when);

  const ruling = { cause: { id: 'etcd', basis } as const, headline: isEtcdAlone ? 'etcd was slow' : 'waiting on etcd' };
  const isScanning = isEtcdAlone
    ? holdsMost(scene, (_blame, { traits }) => traits.sort === 'list')
    : sum(witnesses, ({ scans }) => scans) > sum(witnesses, ({ waits }) => waits);
  if (isScanning)
    return {
      ...ruling,
      because: 'etcd spent that time going through keys, not waiting to commit.',
      next: `Look for large lists, ${when}.${scene.setting.hasAuditLog ? '' : ' The audit log names who sent them.'}`,
    };
  if (isEtcdAlone || logged.length > 0)
    return {
      ...ruling,
      because: isEtcdAlone ? undefined : "etcd's own log has slow records for that time, so it is not the link to it.",
      next: `A commit waits for etcd's disk and its peers. To tell which, see ${METRICS}, ${when}.`,
    };
  if (witnesses.some(({ covers }) => covers))
    return {
      ...ruling,
      because: witnesses.some(({ isEmpty }) => isEmpty)
        ? "etcd's log is empty. If it was captured, that speaks against its disk."
        : "etcd's log has nothing slow for that time, which speaks against its disk.",
      next: `Check the link to etcd, and whether it or the API server was paused or short of CPU, ${when}.`,
    };
  const ask = witnesses.length > 0 ? "Find the part of etcd's log" : "Add etcd's log";
  return { ...ruling, next: `${ask} for ${when}. It tells a slow disk from a pause or a slow link.` };
}

export function onEtcdsDisk(when?: string): Ruling {
  return {
    cause: { id: 'etcd', culprit: 'disk', basis: 'measured' },
    headline: "waiting on etcd's disk",
    because: 'etcd logged slow fsyncs.',
    next: `Check etcd's disk, and what else writes to it${when ? `, ${when}` : ''}.`,
  };
}

export function inSqlStore(basis: Cause['basis']): Ruling {
  return {
    cause: { id: 'datastore', basis },
    headline: 'waiting on the SQL datastore',
    because: 'The store is a database behind kine or dqlite, though the API server calls it etcd.',
    next: "Check that database: its disk, its size, and whether the kine table's compaction keeps up.",
  };
}
