import { appendFileSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { printBlock } from '../support/go-printer.js';
import { request } from '../support/models.js';
import { eventually, startReceiver } from '../support/otlp.js';
import { scratch, startCli } from '../support/processes.js';

const block = (index) => printBlock(request(index));
// Longer than the path of a socket may be.
const STATE = `state-${'x'.repeat(120)}`;
const follow = (cwd, receiver, ...flags) =>
  startCli(['follow', 'api.log', '--state-dir', STATE, '--endpoint', receiver.url, ...flags], { cwd });

test('SIGTERM saves and exits 0, so that the next start sends only what is new', async () => {
  const [cwd, receiver] = [scratch({ 'api.log': block(0) + block(1) }), await startReceiver()];
  const first = follow(cwd, receiver, '--since', new Date(request(1).startMs).toISOString());
  await eventually(() => expect(receiver.accepted).toHaveLength(3));
  expect(await first.stop('SIGTERM')).toMatchObject({ code: 0, stdout: '' });
  appendFileSync(join(cwd, 'api.log'), block(2));
  follow(cwd, receiver);
  await eventually(() => expect(receiver.accepted.at(-3).attributes['klogtrace.number']).toBe(request(2).number));
  expect(receiver.accepted).toHaveLength(6);
});

test('SIGTERM exits 0 while the backend hangs, and loses nothing', async () => {
  const [cwd, receiver] = [scratch({ 'api.log': block(0) }), await startReceiver(() => 'handled')];
  const first = follow(cwd, receiver);
  await eventually(() => expect(receiver.requests).toHaveLength(1));
  expect((await first.stop('SIGTERM')).code).toBe(0);
  receiver.answer = () => {};
  follow(cwd, receiver);
  await eventually(() => expect(receiver.accepted).toHaveLength(3));
});

test('a second follower is refused, but a killed one blocks nothing', async () => {
  const [cwd, receiver] = [scratch({ 'api.log': '' }), await startReceiver()];
  const first = follow(cwd, receiver);
  await eventually(() => expect(first.stderr).toContain('following'));
  expect(await follow(cwd, receiver).done).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('another klogtrace follow'),
  });
  await first.stop('SIGKILL');
  const third = follow(cwd, receiver);
  await eventually(() => expect(third.stderr).toContain('following'));
});

test('state from a newer version is refused untouched', async () => {
  const cwd = scratch({ 'api.log': block(0), [`${STATE}/state.json`]: '{"version":3}' });
  expect(await follow(cwd, await startReceiver()).done).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('newer klogtrace'),
  });
  expect([readdirSync(join(cwd, STATE)), readFileSync(join(cwd, STATE, 'state.json'), 'utf8')]).toEqual([
    ['state.json'],
    '{"version":3}',
  ]);
});

test('a refusing backend fails /readyz but not /healthz, and /metrics counts', async () => {
  const [cwd, receiver] = [scratch({ 'api.log': block(0) }), await startReceiver(() => [401])];
  const follower = follow(cwd, receiver, '--listen', '127.0.0.1:0');
  await eventually(() => expect(follower.stderr).toContain('HTTP 401'));
  const [address] = follower.stderr.match(/(?<=metrics on )\S+/);
  const statusOf = async (path) => (await fetch(address + path)).status;
  const metrics = async () => (await fetch(`${address}/metrics`)).text();
  expect([await statusOf('/healthz'), await statusOf('/readyz'), await statusOf('/other')]).toEqual([200, 503, 404]);
  expect(await metrics()).toMatch(/\nklogtrace_bytes_behind [1-9]/);

  receiver.answer = () => {};
  await eventually(async () => expect(await statusOf('/readyz')).toBe(200));
  const values = Object.fromEntries(
    (await metrics()).match(/^klogtrace_\w+ .*/gm).map((line) => line.slice('klogtrace_'.length).split(' ')),
  );
  const counted = '\nklogtrace_slow_requests_total{verb="PUT",resource="leases",cause="etcd"} 1\n';
  await eventually(async () => expect(await metrics()).toContain(counted));
  expect(values).toEqual({
    blocks_read_total: '1',
    blocks_incomplete_total: '0',
    blocks_refused_total: '0',
    lines_unused_total: '0',
    pieces_late_total: '0',
    files_lost_total: '0',
    spans_sent_total: '3',
    spans_rejected_total: '0',
    retries_total: expect.stringMatching(/^[1-9]/),
    bytes_behind: '0',
    spool_bytes: '0',
    spool_limit_bytes: String(2 ** 28),
    silent_servers: '0',
    last_success_timestamp_seconds: expect.stringMatching(/^\d{10}/),
  });
});

const addressOf = async (follower) => {
  await eventually(() => expect(follower.stderr).toContain('metrics on'));
  return follower.stderr.match(/(?<=metrics on )\S+/)[0];
};

test('it reads on while the backend hangs', async () => {
  const [cwd, receiver] = [scratch({ 'api.log': block(0) }), await startReceiver(() => 'handled')];
  const env = { OTEL_EXPORTER_OTLP_TIMEOUT: '0' };
  const flags = ['--endpoint', receiver.url, '--listen', '127.0.0.1:0', '--no-join'];
  const address = await addressOf(startCli(['follow', 'api.log', '--state-dir', 'state', ...flags], { cwd, env }));
  await eventually(() => expect(receiver.requests).toHaveLength(1));
  appendFileSync(join(cwd, 'api.log'), block(1));
  await eventually(async () => expect(await (await fetch(`${address}/metrics`)).text()).toContain('read_total 2'));
  expect(receiver.requests).toHaveLength(1);
});

test('--no-send is ready with no backend, and spools nothing', async () => {
  const cwd = scratch({ 'api.log': block(0) });
  const follower = startCli(['follow', 'api.log', '--state-dir', 'state', '--no-send', '--listen', '127.0.0.1:0'], {
    cwd,
  });
  const address = await addressOf(follower);
  await eventually(async () => expect(await (await fetch(`${address}/metrics`)).text()).toContain('read_total 1'));
  expect([(await fetch(`${address}/readyz`)).status, (await follower.stop('SIGTERM')).code]).toEqual([200, 0]);
  expect(readdirSync(join(cwd, 'state'))).toEqual(['state.json']);
});

test.each([
  [['--no-send'], 'needs --listen'],
  [['--no-send', '--listen', '127.0.0.1:0', '--incidents'], 'cannot go with --incidents'],
  [['--incidents', '--no-join'], 'cannot go with --no-join'],
  [['--spool-size', '100'], 'with its unit'],
])('%j is refused', async (flags, message) => {
  const cwd = scratch({ 'api.log': '' });
  const { done } = startCli(['follow', 'api.log', '--state-dir', 'state', ...flags], { cwd });
  expect(await done).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});
