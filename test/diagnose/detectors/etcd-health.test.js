import { describe, expect, test } from 'vitest';
import {
  etcdCorrupt,
  etcdDefragmenting,
  etcdFull,
  etcdSlowDisk,
  etcdSlowPeers,
} from '../../../src/diagnose/detectors/etcd-health.ts';
import { detect } from '../../support/diagnosis.js';
import { audited, election, failedRequest, fsync, series, slowCall, zap } from '../../support/plane.js';

const NO_SPACE = 'etcdserver: mvcc: database space exceeded';
const QUIET = [zap(0, 'compacted')];
const write = (second) => zap(second, 'apply request took too long', { took: '600ms', prefix: '' });

describe('etcdFull', () => {
  test.each([
    ['etcd.log', (second) => zap(second, 'alarm raised', { alarm: 'NOSPACE' })],
    ['api.log', (second) => failedRequest(second, NO_SPACE)],
    ['audit.log', (second) => audited(second, { status: 500, message: NO_SPACE })],
  ])('lasts while %s says so', async (name, write) => {
    expect(await detect(etcdFull, { [name]: series(10, 3, 20, write) })).toMatchObject([
      { from: 10, to: 50, harm: 'failures', basis: 'measured' },
    ]);
  });

  test('is not read from a webhook that quotes the error', async () => {
    const message = `admission webhook "a.example" denied the request: ${NO_SPACE}`;
    expect(await detect(etcdFull, { 'audit.log': [audited(0, { status: 500, message })] })).toEqual([]);
  });
});

test.each([
  ['CORRUPT', 1],
  ['NOSPACE', 0],
])('etcdCorrupt finds the alarm %s %i times', async (alarm, count) => {
  expect(await detect(etcdCorrupt, { 'etcd.log': [zap(0, 'alarm raised', { alarm })] })).toHaveLength(count);
});

describe('etcdDefragmenting', () => {
  const finished = (second, took) => zap(second, 'finished defragmenting directory', { took });

  test('names the member, from start to end', async () => {
    const log = [
      zap(0, 'starting an etcd server', { name: 'cp-1' }),
      zap(90, 'starting defragment'),
      finished(97, '7s'),
    ];
    expect(await detect(etcdDefragmenting, { 'a.log': log })).toMatchObject([{ subject: 'cp-1', from: 90, to: 97 }]);
  });

  test('takes its start from its duration, where the log begins within it', async () => {
    expect(await detect(etcdDefragmenting, { 'a.log': [finished(97, '7s')] })).toMatchObject([{ from: 90, to: 97 }]);
  });

  test.each([
    [680, [{ from: 90, to: 680, clues: ['unfinished'] }]],
    [700, []],
  ])('that has not finished, in logs that end at %i s', async (second, expected) => {
    const logs = { 'a.log': [zap(90, 'starting defragment')], 'audit.log': [audited(second)] };
    expect(await detect(etcdDefragmenting, logs)).toMatchObject(expected);
  });

  test('passes over one that nobody would feel', async () => {
    expect(await detect(etcdDefragmenting, { 'a.log': [finished(97, '80ms')] })).toEqual([]);
  });
});

describe('etcdSlowDisk', () => {
  const stalls = series(10, 4, 3, (second) => audited(second - 1.5, { etcdMs: 1500 }));
  const heartbeat = (second) => zap(second, 'leader failed to send out heartbeat', { 'exceeded-duration': '400ms' });

  test.each([
    [3, [{ subject: 'etcd.log', count: 3, basis: 'measured' }]],
    [1, []],
  ])('with a slow fsync in %i of 4 stalls', async (count, expected) => {
    const logs = { 'audit.log': stalls, 'etcd.log': series(10, count, 3, fsync) };
    expect(await detect(etcdSlowDisk, logs)).toMatchObject(expected);
  });

  test('is a guess where the fsyncs cover little of the stall', async () => {
    const logs = { 'audit.log': [audited(0, { etcdMs: 20_000 })], 'etcd.log': [fsync(5), fsync(15)] };
    expect(await detect(etcdSlowDisk, logs)).toMatchObject([{ basis: 'inferred' }]);
  });

  test('is not convicted by one fsync among several elections', async () => {
    expect(await detect(etcdSlowDisk, { 'etcd.log': [fsync(10), series(10, 3, 3, election)] })).toEqual([]);
  });

  test('is the member with late heartbeats, not the one with most warnings', async () => {
    const logs = {
      'etcd-1.log': series(0, 100, 0.1, slowCall),
      'etcd-2.log': [series(0, 10, 1, heartbeat), series(1, 3, 2, write)],
    };
    expect(await detect(etcdSlowDisk, logs)).toMatchObject([
      { subject: 'etcd-2.log', basis: 'inferred', clues: ['late-heartbeats'] },
    ]);
  });

  test.each([
    ['a few late heartbeats', [series(0, 7, 1, heartbeat), series(1, 3, 2, write)]],
    ['late heartbeats with few slow writes', [series(0, 10, 1, heartbeat), series(1, 2, 2, write)]],
    ['late heartbeats with quick writes', series(0, 10, 1, heartbeat)],
  ])('is not shown by %s', async (_name, log) => {
    expect(await detect(etcdSlowDisk, { 'etcd.log': log })).toEqual([]);
  });

  test.each([
    ['no client waited on', [], { harm: 'none', clues: ['idle-follower'] }],
    ['a client waited on', [slowCall(11)], { clues: [] }],
  ])('of a follower that %s', async (_name, calls, expected) => {
    const logs = { 'etcd-1.log': QUIET, 'etcd-2.log': [series(10, 4, 2, fsync), calls] };
    expect(await detect(etcdSlowDisk, logs)).toMatchObject([expected]);
  });
});

describe('etcdSlowPeers', () => {
  const wait = (second) => zap(second, 'waiting for ReadIndex response took too long, retrying');
  const waits = series(10, 6, 1, wait);
  const members = { 'etcd-1.log': waits, 'etcd-2.log': waits, 'etcd-3.log': QUIET };

  test('is inferred where members wait, and nothing else is wrong with any', async () => {
    expect(await detect(etcdSlowPeers, members)).toMatchObject([{ from: 10, to: 15, basis: 'inferred' }]);
  });

  test('and in spite of two slow writes', async () => {
    expect(await detect(etcdSlowPeers, { ...members, 'etcd-3.log': series(11, 2, 1, write) })).toHaveLength(1);
  });

  test.each([
    ['one has a slow disk', { ...members, 'etcd-3.log': [fsync(12)] }],
    ['one has three slow writes', { ...members, 'etcd-3.log': series(11, 3, 1, write) }],
    ['they wait only twice', { ...members, 'etcd-1.log': [wait(10)], 'etcd-2.log': [wait(15)] }],
    ['they wait only for two seconds', { ...members, 'etcd-1.log': waits.slice(0, 3), 'etcd-2.log': [wait(11)] }],
    ["the others' logs are missing", { 'etcd-1.log': waits }],
  ])('but not where %s', async (_name, logs) => {
    expect(await detect(etcdSlowPeers, logs)).toEqual([]);
  });
});
