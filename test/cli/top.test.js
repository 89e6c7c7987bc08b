import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { diagnose, top } from '../../src/index.ts';
import { call } from '../support/call.js';
import { SEED } from '../support/models.js';
import { ROOT, scratch } from '../support/processes.js';
import { auditLine, eventOf, httplogLine, logOf, served } from '../support/request-logs.js';
import { bundleOf } from '../support/snapshots.js';
import { WRAPPERS } from '../support/wrappers.js';

/** One that takes `ms`, 100 ms after the one before. */
const asked = (index, { ms = 10, path, ...more } = {}) => {
  const model = served(index, { at: 100 * index, etcdMs: ms - 5, ...more });
  return { ...model, path: path ?? model.path };
};
const many = (count, make) => Array.from({ length: count }, (_, index) => asked(index, make?.(index)));
const auditLogOf = (models) => logOf(models.map((model) => auditLine(model)));
const topOf = (text, options) => top(Buffer.from(text), options);
const countsIn = ({ by, rows }) => rows.map((row) => `${by.map((key) => row[key]).join(' ')}: ${row.requests}`);

test('has a row for each user, busiest first, with its rate, its errors and its time', async () => {
  const statuses = [200, 403, 404, 429, 500];
  const log = auditLogOf(many(101, (index) => (index < 10 ? { user: 'bob', status: statuses[index % 5] } : {})));
  const { covers, rows } = await topOf(log);
  expect(covers).toMatchObject({ source: 'audit', requests: 101, durationMs: 10_000, stepMs: 1000, isExact: true });
  expect(rows).toMatchObject([
    { user: 'alice', requests: 91, perSecond: 9.1, p50Ms: expect.closeTo(10, 0) },
    { user: 'bob', requests: 10, perSecond: 1, clientErrors: 4, throttled: 2, serverErrors: 2 },
  ]);
  expect(rows[1].overTime).toEqual([6, 4, 0, 0, 0, 0, 0, 0, 0, 0, 0]);
});

test('its figures are those of a plain count, in any order and split, with copies and every stage', async () => {
  const requests = fc.array(
    fc.record({
      user: fc.constantFrom('alice', 'bob', 'jörg', 'a "b"'),
      verb: fc.constantFrom('get', 'update', 'watch'),
      status: fc.constantFrom(200, 200, 409, 429, 503),
      ms: fc.integer({ min: 6, max: 90_000 }),
    }),
    { minLength: 1, maxLength: 300, size: 'max' },
  );
  const property = fc.asyncProperty(requests, fc.nat(900), fc.boolean(), async (given, cut, isReversed) => {
    const lines = many(given.length, (index) => given[index]).flatMap((model) => {
      const early = (stage, responseStatus) => eventOf({ ...model, endAt: model.at }, { stage, responseStatus });
      const started = model.verb === 'watch' ? [early('ResponseStarted', { code: model.status })] : [];
      return [early('RequestReceived'), ...started, eventOf(model)].map((event) => `${JSON.stringify(event)}\n`);
    });
    if (isReversed) lines.reverse();
    const files = { 'a.log': lines.slice(0, cut).join(''), 'b.log': lines.slice(Math.floor(cut / 2)).join('') };
    const { rows } = await top(scratch(files));
    expect(rows).toHaveLength(new Set(given.map(({ user }) => user)).size);
    for (const { user, requests: count, throttled, serverErrors, p50Ms, p99Ms } of rows) {
      const own = given.filter((request) => request.user === user);
      const withStatus = (status) => own.filter((request) => request.status === status).length;
      expect([count, throttled, serverErrors]).toEqual([own.length, withStatus(429), withStatus(503)]);
      const times = own.flatMap(({ verb, ms }) => (verb === 'watch' ? [] : ms)).sort((a, b) => a - b);
      for (const [found, share] of [
        [p50Ms, 0.5],
        [p99Ms, 0.99],
      ]) {
        if (times.length === 0) expect(found).toBeUndefined();
        else expect(Math.abs(found / times[Math.ceil(share * times.length) - 1] - 1)).toBeLessThan(0.02);
      }
    }
  });
  await fc.assert(property, { seed: SEED, numRuns: 25 });
});

test('counts a request that has no answer yet, and one that could not be authenticated', async () => {
  const events = [
    eventOf(asked(0), { stage: 'RequestReceived', responseStatus: undefined }),
    eventOf(asked(1, { status: 401 }), { stage: 'ResponseStarted', user: {} }),
    eventOf(asked(2), { impersonatedUser: { username: 'dave' } }),
  ];
  const found = await topOf(events.map((event) => JSON.stringify(event)).join('\n'), { by: ['user', 'status'] });
  expect(countsIn(found)).toEqual(['(unauthenticated) 401: 1', 'alice 0: 1', 'dave 200: 1']);
});

test.each(Object.keys(WRAPPERS))('reads an audit log in %s', async (name) => {
  const entries = many(3).map((model) => ({
    klog: '',
    text: auditLine(model).text.trim(),
    instant: '2024-07-10T03:29:26.021337Z',
  }));
  expect(countsIn(await topOf(WRAPPERS[name].wrap(entries)))).toEqual(['alice: 3']);
});

describe('keys and filters', () => {
  const LOG = auditLogOf([
    asked(0, { verb: 'list', path: '/api/v1/pods', user: 'system:node:a' }),
    asked(1, { verb: 'get', path: '/apis/shop.example/v1/namespaces/shop/widgets/w/status', status: 404 }),
    asked(2, { verb: 'get', path: '/readyz', user: 'system:anonymous', status: 500 }),
    asked(3, { verb: 'delete', path: '/api/v1/namespaces/old', ms: 900 }),
  ]);

  test('by every key', async () => {
    const { stdout } = await call(['top', '--json', '--by', 'verb,resource', '--by', 'namespace,status,user-agent'], {
      input: LOG,
    });
    expect(countsIn(JSON.parse(stdout))).toEqual([
      'delete namespaces old 200 app/v1: 1',
      'get /readyz  500 app/v1: 1',
      'get widgets.shop.example shop 404 app/v1: 1',
      'list pods  200 app/v1: 1',
    ]);
  });

  test.each([
    ['--where user=alice', 2],
    ['--where user=ali', 0],
    ['--where user=system:*', 2],
    ['--where user=*:node:*', 1],
    ['--where user=alice --where verb=get', 1],
    ['--where status=4xx --where status=500', 2],
    ['--where resource=widgets', 1],
    ['--where resource=widgets/status', 1],
    ['--where verb=GET', 2],
    ['--where user-agent=app', 4],
    ['--where namespace=', 2],
    ['--min-duration 500ms', 1],
    ['--since 2024-07-10T03:29:25.6Z', 2],
  ])('%s leaves %i', async (flags, requests) => {
    const { stdout } = await call(['top', '--json', ...flags.split(' ')], { input: LOG });
    expect(JSON.parse(stdout).covers.requests).toBe(requests);
  });

  test.each([
    ['--by users', 'Use one of: user, verb'],
    ['--where alice', 'not KEY=VALUE'],
    ['--where pod=a', 'Use one of: user, verb'],
    ['--limit 0', 'not a number of rows'],
  ])('%s is wrong usage', async (flags, message) => {
    expect(await call(['top', ...flags.split(' ')], { input: LOG })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(message),
    });
  });
});

describe('the SLO', () => {
  test.each([
    [1, true],
    [2, false],
  ])('with %i of 100 writes over a second, is met: %s', async (overLimit, isMet) => {
    const { slo } = await topOf(auditLogOf(many(100, (index) => ({ ms: index < overLimit ? 1001 : 999 }))));
    expect(slo).toMatchObject([
      { verb: 'update', resource: 'configmaps', scope: 'resource', limitMs: 1000, isMet, overLimit, requests: 100 },
    ]);
  });

  test('is judged for each subresource, and on quick requests too under --min-duration', async () => {
    const log = auditLogOf(
      many(300, (index) => ({ path: `/api/v1/nodes/a${index < 2 ? '' : '/status'}`, ms: index < 3 ? 3000 : 10 })),
    );
    expect((await topOf(log, { minDurationMs: 1000 })).slo).toMatchObject([
      { resource: 'nodes', isMet: false, requests: 2 },
      { subresource: 'status', isMet: true, requests: 298 },
    ]);
  });

  test('allows a list 30 s, and leaves out watches, streams, reviews and custom resources', async () => {
    const calls = [
      ['list', '/api/v1/pods'],
      ['list', '/api/v1/namespaces/a/pods'],
      ['watch', '/api/v1/pods'],
      ['get', '/api/v1/namespaces/a/pods/b/log'],
      ['create', '/apis/authentication.k8s.io/v1/tokenreviews'],
      ['get', '/apis/shop.example/v1/widgets/w'],
    ];
    const { slo } = await topOf(auditLogOf(calls.map(([verb, path], index) => asked(index, { verb, path, ms: 9000 }))));
    expect(slo).toMatchObject(['cluster', 'namespace'].map((scope) => ({ scope, limitMs: 30_000, isMet: true })));
  });

  test('is not judged from a log that times only its slow requests', async () => {
    const entry = (id, labels) => ({
      protoPayload: { methodName: 'io.k8s.core.v1.pods.get', resourceName: 'core/v1/namespaces/a/pods/b' },
      operation: { id },
      timestamp: '2024-07-10T03:29:25.421337Z',
      labels,
    });
    const log = [entry('a'), entry('b', { 'apiserver.latency.k8s.io/total': '2s' })].map((each) =>
      JSON.stringify(each),
    );
    const { rows, slo, notes } = await topOf(log.join('\n'));
    expect([rows[0].requests, rows[0].p50Ms, slo]).toEqual([2, undefined, []]);
    expect(notes.join()).toContain('no duration for 1 request');
  });
});

describe('httplog lines', () => {
  const models = many(5, (index) => ({ verb: index < 2 ? 'get' : 'update' }));
  const lines = logOf(models.map((model) => httplogLine(model)));

  test("count once, by their clients and in an audit log's verbs", async () => {
    expect(countsIn(await topOf(lines + lines))).toEqual(['app/v1: 5']);
    expect(countsIn(await topOf(lines, { by: ['user', 'verb'] }))).toEqual([
      '(not logged) update: 3',
      '(not logged) get: 2',
    ]);
  });

  test('give way to an audit log', async () => {
    const found = await top(scratch({ 'api.log': lines, 'audit.log': auditLogOf(models) }));
    expect([countsIn(found), found.notes.join()]).toEqual([['alice: 5'], expect.stringContaining('5 httplog lines')]);
  });
});

test('past 10,000 rows the total holds, and a busy user who comes late keeps its row', async () => {
  const log = auditLogOf(many(12_100, (index) => ({ user: index < 12_000 ? `u${index}` : 'late' })));
  const { covers, rows } = await topOf(log);
  expect([covers.requests, covers.isExact, rows[0].user, rows[0].requests]).toEqual([12_100, false, 'late', 100]);
  expect([rows.length <= 10_001, rows.at(-1).user]).toEqual([true, 'other']);
});

test('a day without a request is no part of the rate, in top and in the report', async () => {
  const day = (offsetMs) => auditLogOf(many(101, (index) => ({ at: offsetMs + 100 * index })));
  const log = Buffer.from(day(0) + day(86_400_000));
  expect([(await top(log)).rows[0].perSecond, (await diagnose(log)).audited.users[0].perSecond]).toEqual([10.1, 10.1]);
});

test.each(['top', 'report'])('%s warns of a dropped key that may be misspelt', async (command) => {
  const { stderr } = await call([command, '--drop-field', 'usr,user'], { input: auditLogOf(many(3)) });
  expect(stderr.match(/field "\w+"/g)).toEqual(['field "usr"']);
});

test.each([
  ['what to turn on', 'I0710 03:29:25.000000 1 a.go:1] hello\n', [], /--audit-log-path.*--v=3/s],
  ['what a policy left out', auditLogOf(many(3)), [], /this log has no\sread,\sno\swatch/],
  ['that the time has no request', auditLogOf(many(3)), ['--since', '1h'], /None of the 3 requests/],
])('says %s', async (_what, input, flags, words) => {
  expect(await call(['top', ...flags], { input })).toMatchObject({ code: 0, stdout: expect.stringMatching(words) });
});

test('shows no secret, control character or dropped name', async () => {
  const input = auditLogOf([asked(0, { user: 'eve\x1b[2J' })]).replace(
    'app/v1',
    'app (https://u:SECRET@a.example/SECRET)',
  );
  const print = async (...flags) => (await call(['top', '--by', 'user,user-agent', ...flags], { input })).stdout;
  expect(await print()).toMatch(/eve\\u001b\[2J +app \(https:\/\/a\.example\)/);
  expect(await print('--json', '--drop-field', 'user')).not.toMatch(/eve|SECRET/);
});

test("the library's top gives what top --json prints", async () => {
  const path = join(ROOT, 'examples/incidents/flood');
  const { stdout } = await call(['top', path, '--json', '--by', 'verb', '--where', 'status=429']);
  expect(await top(path, { by: ['verb'], where: { status: '429' } })).toStrictEqual(JSON.parse(stdout));
});

test.each([
  ['eks', false],
  ['gke', false],
  ['aks', false],
  ['k3s', true],
])("without a log of requests on %s, it advises the API server's flags: %s", async (name, hasFlags) => {
  const { notes } = await top(bundleOf([], { platform: { name } }));
  expect(notes[0]).toContain('the audit log');
  expect(/--audit-log-path|--v=3/.test(notes[0])).toBe(hasFlags);
});
