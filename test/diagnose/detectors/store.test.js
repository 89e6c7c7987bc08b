import { describe, expect, test } from 'vitest';
import { storeFailing, storeSlow } from '../../../src/diagnose/detectors/store.ts';
import { detect } from '../../support/diagnosis.js';
import { STALL } from '../../support/incident.js';
import { audited, failedRequest, fsync, logrus, series, slowCall, zap } from '../../support/plane.js';

describe('storeSlow', () => {
  test('is measured by blocks, and a stray fsync is a clue', async () => {
    expect(await detect(storeSlow, { 'api.log': STALL, 'etcd.log': [fsync(1)] })).toMatchObject([
      { id: 'etcd-slow', slow: 3, basis: 'measured', clues: ['etcd-waited', 'stray-fsync'] },
    ]);
  });

  test.each([
    ['etcd-log-empty', ''],
    ['etcd-log-quiet', [zap(0, 'compacted')]],
    ['etcd-log-of-other-time', [zap(9000, 'compacted')]],
  ])("says what etcd's silence is worth: %s", async (clue, log) => {
    expect(await detect(storeSlow, { 'api.log': STALL, 'etcd.log': log })).toMatchObject([{ clues: [clue] }]);
  });

  test.each([
    [1, '600ms', 1],
    [3, '140ms', 0],
    [20, '140ms', 1],
  ])("from etcd's log alone, %i calls of %s are %i", async (count, took, found) => {
    const log = series(0, count, 1, (second) => slowCall(second, took));
    expect(await detect(storeSlow, { 'etcd.log': log })).toHaveLength(found);
  });

  test('is a datastore where kine logs', async () => {
    const log = [logrus(5, 'Slow SQL (started: then) (total time: 2s): SELECT 1')];
    expect(await detect(storeSlow, { 'k3s.log': log })).toMatchObject([{ id: 'datastore-slow', worstMs: 2000 }]);
  });
});

describe('storeFailing', () => {
  const deadline = (second) =>
    zap(second, 'retrying of unary invoker failed', { caller: 'v3/retry.go:1', error: 'context deadline exceeded' });

  test.each([
    ['etcdserver: request timed out', 'etcd-failing'],
    ['rpc error: code = Unknown desc = sql: database is closed', 'datastore-failing'],
  ])('reads "%s" as %s', async (error, id) => {
    expect(await detect(storeFailing, { 'api.log': [failedRequest(0, error)] })).toMatchObject([
      { id, harm: 'failures', basis: 'measured' },
    ]);
  });

  test('reads it from a 429 too', async () => {
    const log = [audited(0, { status: 429, message: 'etcdserver: too many requests' })];
    expect(await detect(storeFailing, { 'audit.log': log })).toMatchObject([{ id: 'etcd-failing' }]);
  });

  test.each([
    ['over several seconds', 1, [{ basis: 'inferred', clues: ['only-deadlines'] }]],
    ['all at once, as after a pause', 0.01, []],
  ])('from deadlines that pass %s', async (_name, step, expected) => {
    expect(await detect(storeFailing, { 'api.log': series(0, 4, step, deadline) })).toMatchObject(expected);
  });
});
