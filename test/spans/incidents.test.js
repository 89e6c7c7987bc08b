import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { diagnose, readSpans, toOtlpJson } from '../../src/index.ts';
import { call } from '../support/call.js';
import { eventually, spansOfLines, startReceiver } from '../support/otlp.js';
import { audited, series } from '../support/plane.js';
import { ROOT, scratch, startCli } from '../support/processes.js';
import { httplogLine, logOf, served } from '../support/request-logs.js';

const [FULL, KILLED] = ['etcd-full', 'leader-killed'].map((name) => join(ROOT, 'examples/chains', name));
const FLOOD = join(ROOT, 'examples/incidents/flood');
const NO_SPACE = { status: 500, message: 'etcdserver: mvcc: database space exceeded' };

const convert = async (args, options) =>
  spansOfLines((await call(['convert', '--incidents', ...args], options)).stdout);
const ofKind = (spans, kind) => spans.filter(({ attributes }) => attributes['klogtrace.kind'] === kind);
const idOf = ({ traceId, spanId }) => `${traceId} ${spanId}`;
const isoOf = (nanos) => new Date(Number(BigInt(nanos) / 1_000_000n)).toISOString();
const textOf = (...entries) =>
  entries
    .flat()
    .map(({ text }) => text)
    .join('');
const statusOf = (span) => span.attributes['http.response.status_code'];

/** The spans that an incident links to. Each must be there, and once. */
function linkedFrom(incident, spans) {
  return (incident.links ?? []).map((link) => {
    const found = spans.filter((span) => idOf(span) === idOf(link));
    expect(found).toHaveLength(1);
    return found[0];
  });
}

test.each([FULL, KILLED])('the trace of %s says what its report does', async (path) => {
  const spans = await convert([path]);
  const [incident] = (await diagnose(path)).incidents;
  const [root, ...more] = ofKind(spans, 'incident');
  expect(more).toEqual([]);
  expect(root).toMatchObject({
    resource: { 'service.name': 'incidents' },
    status: { code: 2 },
    attributes: {
      'klogtrace.cause': 'etcd',
      'klogtrace.condition': incident.cause.condition,
      'klogtrace.harm': 'failures',
      'klogtrace.impact.server_errors': incident.impact.serverErrors,
      'klogtrace.impact.slow': incident.impact.slow,
    },
  });
  expect([root.startTimeUnixNano, root.endTimeUnixNano].map(isoOf)).toEqual([incident.start, incident.end]);
  const told = ofKind(spans, 'condition').map(({ attributes, startTimeUnixNano, endTimeUnixNano, events }) => ({
    id: attributes['klogtrace.condition'],
    subject: attributes['klogtrace.subject'],
    times: [startTimeUnixNano, endTimeUnixNano].map(isoOf),
    lines: new Set(events.map(({ name }) => name)),
  }));
  const reported = incident.conditions.map(({ id, subject, start, end, lines }) => ({
    id,
    subject,
    times: [start, end],
    lines: new Set(lines.map(({ text }) => text)),
  }));
  expect(new Set(told)).toEqual(new Set(reported));
});

test('each condition is under the one that led to it', async () => {
  const spans = (await convert([KILLED])).filter(({ resource }) => resource['service.name'] === 'incidents');
  const below = ({ spanId }) =>
    Object.fromEntries(
      spans
        .filter(({ parentSpanId }) => parentSpanId === spanId)
        .map((span) => [span.attributes['klogtrace.condition'], below(span)]),
    );
  expect(below(spans[0])).toEqual({
    'etcd-member-down': { 'etcd-unreachable': {}, 'etcd-elections': { 'etcd-slow': {}, 'etcd-failing': {} } },
  });
});

test('the names tell the outage, and a line is an event at its own time', async () => {
  const spans = (await convert([FULL])).filter(({ resource }) => resource['service.name'] === 'incidents');
  expect(spans.map(({ name }) => name)).toEqual([
    "etcd's database was full: 137 requests failed",
    "etcd's database was full",
    expect.stringMatching(/^kube-controller-manager lost its lease after trying for [\d.]+s$/),
    expect.stringMatching(/^kube-scheduler lost its lease after trying for [\d.]+s$/),
  ]);
  const lines = readFileSync(join(FULL, 'kube-scheduler.log'), 'utf8').split('\n');
  expect(spans[3].events.length).toBeGreaterThan(1);
  for (const { timeUnixNano, attributes } of spans[3].events) {
    const [file, line] = attributes.map(({ value }) => Object.values(value)[0]);
    expect(file).toBe('kube-scheduler.log');
    expect(lines[line - 1]).toContain(isoOf(timeUnixNano).slice(11, 23));
  }
});

test('an inferred cause says so, and delays are no error', async () => {
  const [root] = ofKind(await convert([join(ROOT, 'examples/incidents/authentication')]), 'incident');
  expect(root).toMatchObject({
    name: expect.stringMatching(/^probably authentication was slow/),
    status: { code: 0 },
    attributes: { 'klogtrace.basis': 'inferred', 'klogtrace.harm': 'delays' },
  });
});

describe('links', () => {
  test('lead to the failed requests first, and then to the slowest', async () => {
    const spans = await convert([FLOOD]);
    const linked = linkedFrom(ofKind(spans, 'incident')[0], spans);
    expect(linked.map((span) => statusOf(span) === 429)).toEqual([...Array(8).fill(true), ...Array(12).fill(false)]);
    const lengthOf = (span) => Number(BigInt(span.endTimeUnixNano) - BigInt(span.startTimeUnixNano));
    const served = ofKind(spans, 'request').filter((span) => statusOf(span) !== 429);
    expect(linked.slice(8).map(lengthOf)).toEqual(
      served
        .map(lengthOf)
        .sort((a, b) => b - a)
        .slice(0, 12),
    );
  });

  test('give a quick failed request its span, and no other quick request', async () => {
    const spans = await convert([FULL]);
    const linked = linkedFrom(ofKind(spans, 'incident')[0], spans);
    expect(new Set(linked)).toEqual(new Set(ofKind(spans, 'request')));
    expect(linked).toHaveLength(20);
    for (const { traceId, status, attributes } of linked) {
      expect(traceId).toBe(attributes['audit-id'].replaceAll('-', ''));
      expect(status).toMatchObject({ code: 2, message: expect.stringContaining('database space exceeded') });
    }
  });

  test('do so from httplog lines too', async () => {
    const models = series(0, 6, 1, (index) => served(index, { at: 1000 * index, etcdMs: 5, status: 500 }));
    const spans = await convert([], { input: logOf(models.map((model) => httplogLine(model))) });
    const linked = linkedFrom(ofKind(spans, 'incident')[0], spans);
    expect(linked.map(({ attributes }) => attributes['audit-id'])).toEqual(models.map(({ id }) => id));
  });

  test('keep a quick request apart from a slow one whose audit id it took', async () => {
    const { id } = served(0);
    const input = textOf(
      audited(0, { id, etcdMs: 900 }),
      series(100, 5, 1, (at) => audited(at, { id, ...NO_SPACE })),
    );
    const spans = await convert([], { input });
    const linked = linkedFrom(ofKind(spans, 'incident')[0], spans);
    expect(linked.map(statusOf)).toEqual(Array(5).fill(500));
    expect(linked.map(({ traceId }) => traceId)).not.toContain(id.replaceAll('-', ''));
  });

  test.each([
    [KILLED, ['--min-duration', '6s']],
    [FULL, ['--min-duration', '1s']],
    [FULL, ['--since', '2026-12-29T13:34:50Z']],
    [FLOOD, ['--drop-field', 'audit-id,user,url']],
  ])('of %s lead somewhere with %j', async (path, flags) => {
    const spans = await convert([path, ...flags]);
    expect(ofKind(spans, 'incident').flatMap((incident) => linkedFrom(incident, spans))).not.toEqual([]);
  });

  test.each([FULL, KILLED])('of %s move with --shift-to-now, and nothing ends later than now', async (path) => {
    const { url, accepted } = await startReceiver();
    const before = Date.now();
    await call(['send', path, '--incidents', '--shift-to-now', '--endpoint', url]);
    const [root] = ofKind(accepted, 'incident');
    expect(linkedFrom(root, accepted).length).toBeGreaterThan(5);
    const [unshifted] = ofKind(await convert([path]), 'incident');
    expect(root.traceId).not.toBe(unshifted.traceId);
    const shiftNanos = BigInt(root.attributes['klogtrace.shift_ms']) * 1_000_000n;
    expect(BigInt(root.startTimeUnixNano)).toBe(BigInt(unshifted.startTimeUnixNano) + shiftNanos);
    const times = accepted.flatMap((span) => [span.endTimeUnixNano, ...span.events.map((event) => event.timeUnixNano)]);
    const lastMs = Math.max(...times) / 1e6;
    expect(lastMs >= before - 1 && lastMs <= Date.now()).toBe(true);
  });
});

describe('ids', () => {
  const failing = (count) => textOf(series(0, count, 1, (at) => audited(at, NO_SPACE)));
  const idsIn = async (...args) =>
    (await convert(...args)).filter(({ resource }) => resource['service.name'] === 'incidents').map(idOf);

  test('stay as an incident goes on, and are the same in every release', async () => {
    const ids = await idsIn([], { input: failing(5) });
    expect(ids).toEqual([
      '5e6472685e0c052dd02ce28b1054d954 8ef336d8f42e993e',
      '5e6472685e0c052dd02ce28b1054d954 9b47ced93e9b1906',
    ]);
    expect(await idsIn([], { input: failing(9) })).toEqual(ids);
  });

  test('stay when the culprit is dropped', async () => {
    expect(await idsIn([FLOOD, '--drop-field', 'user'])).toEqual(await idsIn([FLOOD]));
  });

  test('tell one host from another', async () => {
    const onHost = (host) =>
      series(
        0,
        5,
        1,
        (second) =>
          `2024-07-10T03:29:0${second}+0000 ${host} kube-apiserver[1]: E0710 03:29:0${second}.000000       1 status.go:71] apiserver received an error that is not an metav1.Status: ${NO_SPACE.message}\n`,
      ).join('');
    const [[a], [b]] = [await convert([], { input: onHost('a') }), await convert([], { input: onHost('b') })];
    expect([a.resource['host.name'], b.resource['host.name']]).toEqual(['a', 'b']);
    expect(a.traceId).not.toBe(b.traceId);
  });
});

test('the same logs give the same bytes from any place, and the library gives them too', async () => {
  const files = Object.fromEntries(readdirSync(KILLED).map((name) => [name, readFileSync(join(KILLED, name))]));
  const { stdout } = await call(['convert', '--incidents', KILLED]);
  expect((await call(['convert', '--incidents', '.'], { cwd: scratch(files) })).stdout).toBe(stdout);
  const spans = [];
  for await (const span of readSpans(KILLED, { incidents: true })) spans.push(span);
  expect(spansOfLines(toOtlpJson(spans))).toEqual(spansOfLines(stdout));
});

test('--incidents only adds to what convert writes', async () => {
  const plain = await call(['convert', KILLED]);
  const { stdout, stderr } = await call(['convert', KILLED, '--incidents']);
  expect(ofKind(spansOfLines(plain.stdout), 'incident')).toEqual([]);
  expect(stdout.slice(0, plain.stdout.length)).toBe(plain.stdout);
  expect(stderr).toContain('1 incident');
});

test('the service stays `incidents`, and other resource attributes and dropped ones count', async () => {
  const flags = ['--service-name', 'api', '--resource', 'k8s.cluster.name=a', '--drop-field', 'klogtrace.next'];
  const spans = await convert([FULL, ...flags]);
  const [root] = ofKind(spans, 'incident');
  expect(root.resource).toMatchObject({ 'service.name': 'incidents', 'k8s.cluster.name': 'a' });
  expect(Object.keys(root.attributes)).toContain('klogtrace.summary');
  expect(Object.keys(root.attributes)).not.toContain('klogtrace.next');
  expect(linkedFrom(root, spans)[0].resource['service.name']).toBe('api');
});

test('--incidents is refused beside --no-join', async () => {
  const { code, stderr } = await call(['convert', FULL, '--incidents', '--no-join']);
  expect([code, stderr]).toEqual([2, expect.stringContaining('--no-join')]);
});

test('an endless pipe gives its requests as they come, and its incidents at Ctrl-C', async () => {
  const { url, accepted } = await startReceiver();
  const send = startCli(['send', '--incidents', '--endpoint', url]);
  send.child.stdin.write(readFileSync(join(KILLED, 'kube-apiserver.log')));
  await eventually(() => expect(accepted).not.toEqual([]));
  expect(ofKind(accepted, 'incident')).toEqual([]);
  expect((await send.stop('SIGINT')).code).toBe(0);
  expect(linkedFrom(ofKind(accepted, 'incident')[0], accepted)).not.toEqual([]);
});
