import { describe, expect, test } from 'vitest';
import { etcdElections, etcdMemberDown, etcdNoQuorum } from '../../../src/diagnose/detectors/etcd-raft.ts';
import { detect } from '../../support/diagnosis.js';
import { election, failedDial, failedRequest, fsync, klog, series, zap } from '../../support/plane.js';

const peer = (second, state, id, own) => zap(second, `peer became ${state}`, { 'peer-id': id, 'local-member-id': own });

describe('etcdMemberDown', () => {
  const survivor = [peer(10, 'inactive', 'b2', 'a1'), peer(25, 'active', 'b2', 'a1')];
  const restarted = [zap(24, 'starting an etcd server', { name: 'cp-2' }), peer(25, 'active', 'a1', 'b2')];

  test("goes by its id where only a peer's log is there", async () => {
    expect(await detect(etcdMemberDown, { 'etcd-1.log': survivor })).toMatchObject([
      { subject: 'b2', from: 10, back: 25, clues: [] },
    ]);
  });

  test('goes by its name, and was killed, where its own log starts again without a shutdown', async () => {
    expect(await detect(etcdMemberDown, { 'etcd-1.log': survivor, 'etcd-2.log': restarted })).toMatchObject([
      { subject: 'cp-2', clues: ['killed'] },
    ]);
  });

  test.each([
    ['a guess by its log alone', {}, 'inferred'],
    ["measured beside another member's", { 'etcd-2.log': restarted }, 'measured'],
  ])('where one member loses all its peers, that is %s', async (_name, more, basis) => {
    const logs = { 'etcd-1.log': [survivor, peer(10, 'inactive', 'c3', 'a1')], ...more };
    expect(await detect(etcdMemberDown, logs)).toMatchObject([{ basis }, { basis }]);
  });

  test('does no harm of itself where it was told to stop', async () => {
    expect(await detect(etcdMemberDown, { 'etcd.log': [zap(0, 'received signal; shutting down')] })).toMatchObject([
      { harm: 'none', clues: ['stopped'] },
    ]);
  });

  const start = (second, name) => zap(second, 'starting an etcd server', { name });
  test.each([
    ['a second start', [start(0, 'a'), start(99, 'a')], [{ clues: ['killed'] }]],
    [
      'a fatal error',
      [start(0, 'a'), zap(1, 'cannot write', { level: 'fatal' }), start(9, 'a')],
      [{ clues: ['crashed'] }],
    ],
    ["another program's fatal error", [zap(1, 'cannot write', { level: 'fatal', caller: 'app/main.go:1' })], []],
    ["two members' starts", [start(0, 'a'), start(99, 'b')], []],
  ])('from its own log, with %s', async (_name, log, expected) => {
    expect(await detect(etcdMemberDown, { 'a.log': log })).toMatchObject(expected);
  });

  test.each([
    ['while another answers', [failedRequest(12, 'etcdserver: leader changed')], [{ basis: 'inferred' }]],
    ['and none answers', [], []],
  ])("from the API server's log, where one refuses it %s", async (_name, more, expected) => {
    const log = [series(10, 5, 1, (second) => failedDial(second, '192.0.2.5:2379')), more];
    expect(await detect(etcdMemberDown, { 'api.log': log })).toMatchObject(expected);
  });

  test('is the member that is cut off, though it reports the other two', async () => {
    const found = await detect(etcdMemberDown, {
      'etcd-1.log': [peer(10, 'inactive', 'c3', 'a1')],
      'etcd-2.log': [peer(10, 'inactive', 'c3', 'b2')],
      'etcd-3.log': [peer(10, 'inactive', 'a1', 'c3'), peer(10, 'inactive', 'b2', 'c3')],
    });
    expect(found.map(({ subject }) => subject)).toEqual(['etcd-3.log']);
  });
});

describe('etcdElections', () => {
  const paused = zap(10, 'leader failed to send out heartbeat', { 'exceeded-duration': '2.5s' });

  test('counts each once, though every member logs it', async () => {
    const seen = (second) => zap(second + 0.2, 'raft.node: c3 changed leader from b2 to a1 at term 4');
    const logs = { 'etcd-1.log': series(10, 3, 5, election), 'etcd-3.log': series(10, 3, 5, seen) };
    expect(await detect(etcdElections, logs)).toMatchObject([{ count: 3, from: 10, to: 20 }]);
  });

  test.each([
    [3, { names: ['b2', 'etcd.log'], clues: [] }],
    [1, { names: ['b2'], clues: ['no-successor'] }],
  ])('says who took over, if anyone did', async (lines, expected) => {
    expect(await detect(etcdElections, { 'etcd.log': election(10).slice(0, lines) })).toMatchObject([expected]);
  });

  test.each([
    ['without a slow fsync', [], ['leaders-paused']],
    ['with one', [fsync(10)], []],
  ])('suspects a pause for a late heartbeat %s', async (_name, more, clues) => {
    expect(await detect(etcdElections, { 'etcd.log': [paused, election(10), more] })).toMatchObject([{ clues }]);
  });

  test('suspects none for a heartbeat that is too little late to start an election', async () => {
    const late = zap(10, 'leader failed to send out heartbeat', { 'exceeded-duration': '400ms' });
    expect(await detect(etcdElections, { 'etcd.log': [late, election(10)] })).toMatchObject([{ clues: [] }]);
  });

  test.each([
    ['a planned move', [zap(8, 'b2 [term 3] starts to transfer leadership to a1'), election(10)]],
    ['a first election', election(10).slice(1)],
  ])('passes over %s', async (_name, log) => {
    expect(await detect(etcdElections, { 'etcd.log': log })).toEqual([]);
  });
});

describe('etcdNoQuorum', () => {
  const tries = (count) => series(10, count, 1.5, (second) => zap(second, 'a1 is starting a new election at term 3'));
  const elected = (second, member) => zap(second, `raft.node: ${member} elected leader b2 at term 4`);

  test('lasts from the first try until a leader is elected', async () => {
    expect(await detect(etcdNoQuorum, { 'etcd.log': [tries(10), elected(25, 'a1')] })).toMatchObject([
      { from: 10, back: 25, harm: 'failures' },
    ]);
  });

  test("is shown by the API server's errors alone", async () => {
    const log = series(10, 2, 8, (second) => klog(second, 'watch chan error: etcdserver: no leader'));
    expect(await detect(etcdNoQuorum, { 'api.log': log })).toMatchObject([{ from: 10, to: 18 }]);
  });

  test.each([
    ['a split vote', { 'etcd.log': [tries(2), elected(12, 'a1')] }],
    ['two tries, however long they take', { 'etcd.log': [tries(2), elected(18, 'a1')] }],
    ['three quick tries', { 'etcd.log': [tries(3), elected(14, 'a1')] }],
    ['one member that is cut off', { 'etcd-1.log': tries(10), 'etcd-2.log': [elected(12, 'b2')] }],
  ])('is not %s', async (_name, logs) => {
    expect(await detect(etcdNoQuorum, logs)).toEqual([]);
  });
});
