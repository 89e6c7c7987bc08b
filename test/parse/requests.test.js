import { describe, expect, test } from 'vitest';
import { toOtlpJson, top } from '../../src/index.ts';
import { printBlock } from '../support/go-printer.js';
import { findingsOf } from '../support/incident.js';
import { request, START_MS } from '../support/models.js';
import { joined, log, read, treesOf } from '../support/read.js';
import { auditLine, eventOf, httplogLine, logOf, served, serverLines } from '../support/request-logs.js';
import { WRAPPERS } from '../support/wrappers.js';

const json = JSON.stringify;
const FILLER = 'an ordinary line\n'.repeat(40);
/** A body, a message and an annotation can each quote anything. */
const QUOTING = {
  responseStatus: {
    message: 'etcdserver: mvcc: database space exceeded',
    details: { causes: [{ message: 'Failed calling webhook, failing open a.example: SECRET' }] },
    code: 200,
  },
  requestObject: {
    data: { message: printBlock(request(50)), hostname: 'SECRET' },
    items: [{ log: printBlock(request(51)) }],
  },
};
const MODELS = [served(0, { waits: { queue: 300 } }), served(1, { etcdMs: 5 }), served(2, { user: 'bob' })];
const EVENTS = MODELS.map((model) => eventOf(model, QUOTING));
const essence = ({ spans }) =>
  spans.map(({ name, attributes, startTime, endTime }) => [name, attributes, startTime, endTime]);

const csv = (rows) => {
  const cell = (value) => `"${(typeof value === 'string' ? value : json(value)).replaceAll('"', '""')}"`;
  return log(Object.keys(rows[0]).join(), ...rows.map((row) => Object.values(row).map(cell).join()));
};

function aksRow(event, timeOf = (stamp) => stamp, zone = '') {
  const { auditID, stage, requestURI, verb, user, sourceIPs, userAgent, objectRef, responseStatus, annotations } =
    event;
  return {
    Annotations: annotations,
    AuditId: auditID,
    ObjectRef: objectRef,
    PodName: 'kube-apiserver-a',
    RequestObject: event.requestObject,
    [`RequestReceivedTime${zone}`]: timeOf(event.requestReceivedTimestamp),
    RequestUri: requestURI,
    ResponseStatus: responseStatus,
    SourceIps: sourceIPs,
    Stage: stage,
    [`StageReceivedTime${zone}`]: timeOf(event.stageTimestamp),
    User: user,
    UserAgent: userAgent,
    Verb: verb,
  };
}

const inWrapper = (name) => (events) =>
  WRAPPERS[name].wrap(events.map((event) => ({ klog: '', text: json(event), instant: event.stageTimestamp })));
const FORMS = {
  ...Object.fromEntries(Object.keys(WRAPPERS).map((name) => [name, inWrapper(name)])),
  'an EventList': (items) => json({ kind: 'EventList', apiVersion: 'audit.k8s.io/v1', items }),
  'an indented EventList': (items) => json({ kind: 'EventList', items }, undefined, 2),
  "jq's output": (events) => log(...events.map((event) => json(event, undefined, 2))),
  'sorted keys': (events) =>
    FILLER + log(...events.map((event) => json(Object.fromEntries(Object.entries(event).sort())))),
  'a shipper that parsed it': (events) =>
    log(...events.map((audit) => json({ message: 'an event', kubernetes: { audit } }))),
  'an unknown prefix': (events) => FILLER + log(...events.map((event) => `<<node-a>> ${json(event)}`)),
  "AKS's diagnostics": (events) => json(events.map((event) => ({ Category: 'kube-audit', log_s: json(event) }))),
  "AKS's table as JSON": (events) =>
    json(
      events.map((event) => aksRow(event)),
      undefined,
      2,
    ),
  "AKS's table as the portal's CSV": (events) => {
    const inPortal = (stamp) => `7/10/2024, ${stamp.slice(12, 23)} AM`;
    return csv(events.map((event) => aksRow(event, inPortal, ' [UTC]')));
  },
};

describe('audit events give their requests, and nothing that they quote', () => {
  test.each(Object.entries(FORMS))('in %s', async (_name, wrap) => {
    const text = wrap(EVENTS);
    const result = await joined(text);
    expect([essence(result), result.problems]).toEqual([essence(await joined(inWrapper('plain')(EVENTS))), []]);
    expect(result.requests).toHaveLength(2);
    expect(toOtlpJson(result.spans)).not.toContain('SECRET');
    expect(await read(text)).toMatchObject({ traces: [], problems: [] });
  });

  test('nor a warning, to the report, which counts the fast ones too', async () => {
    expect(await findingsOf({ 'audit.log': FILLER + inWrapper('cri')(EVENTS) + FILLER })).toMatchObject({
      blocks: 0,
      operations: 2,
      audited: { requests: 3, throttled: 0, serverErrors: 0 },
      etcdWarnings: [],
      webhookFailures: [],
      slowest: [{ name: 'Update configmaps/o0', user: 'alice', client: 'app' }, { user: 'bob' }],
    });
  });
});

test("events in a pod's log can fall between a block's lines", async () => {
  const [header, ...rest] = logOf(serverLines(served(0), 28)).split(/(?<=\n)/);
  const { spans } = await joined([header, auditLine(served(0)).text, ...rest].join(''));
  expect(treesOf(spans, START_MS).slice(0, 3)).toEqual([
    'PUT configmaps 0-605',
    ' Update configmaps 1-605 audit-id',
    '  GuaranteedUpdate etcd3 1-604',
  ]);
});

test.each([
  ['a watch', { verb: 'watch' }, 0],
  ['an exec', { requestURI: '/api/v1/namespaces/shop/pods/web/exec?command=SECRET' }, 0],
  ['any other upgraded connection', { responseStatus: { code: 101 } }, 0],
  ['a request that has only been received', { stage: 'RequestReceived' }, 0],
  ['a failed authentication, which has no later stage', { stage: 'ResponseStarted', responseStatus: { code: 401 } }, 1],
  ['a panic', { stage: 'Panic', responseStatus: { code: 500 } }, 1],
  ['a probe', { verb: 'get', requestURI: '/readyz', objectRef: undefined }, 1],
])('%s gives a span only if it is a request that has ended', async (_name, more, count) => {
  expect((await joined(auditLine(served(0), more).text)).spans).toHaveLength(count);
});

test('an amount with no known place is an attribute in milliseconds', async () => {
  const text = auditLine(served(0)).text.replace(
    '"annotations":{',
    '$&"apiserver.latency.k8s.io/mutating-webhook":"1.5ms",',
  );
  expect((await joined(text)).spans).toMatchObject([
    { attributes: { 'latency.mutating_webhook_ms': 1.5, verb: 'PUT', namespace: 'shop' } },
  ]);
});

describe('GKE', () => {
  const entryOf = (model, labels = eventOf(model).annotations) => ({
    insertId: model.id,
    labels,
    operation: { id: model.id, producer: 'k8s.io', first: true, last: true },
    protoPayload: {
      authenticationInfo: { principalEmail: model.user },
      methodName: 'io.k8s.core.v1.configmaps.update',
      request: QUOTING.requestObject,
      resourceName: `core/v1/namespaces/shop/configmaps/${model.name}`,
      status: { code: model.index === 0 ? 0 : 14 },
    },
    resource: { labels: { cluster_name: 'orchard' } },
    timestamp: eventOf(model).stageTimestamp,
  });

  test('has one time and a total, so its place is a guess', async () => {
    const { spans } = await joined(json([entryOf(served(0)), entryOf(served(1))], undefined, 2));
    expect(treesOf(spans, START_MS)).toEqual(['PUT configmaps 0-605~', 'PUT configmaps 10000-10605~!']);
    expect(spans.map(({ attributes }) => attributes['http.response.status_code'])).toEqual([200, 503]);
    expect(spans[0].resource.attributes).toEqual({ 'service.name': 'kube-apiserver', 'k8s.cluster.name': 'orchard' });
  });

  test("is placed by its handler's block, also if that time was its start", async () => {
    const entry = { ...entryOf(served(0)), timestamp: eventOf(served(0)).requestReceivedTimestamp };
    const { spans } = await joined({ 'audit.json': json(entry), 'api.log': logOf(serverLines(served(0), 28)) });
    expect(treesOf(spans, START_MS).slice(0, 2)).toEqual([
      'PUT configmaps 0-605~',
      ' Update configmaps 1-605 audit-id',
    ]);
  });

  test('is said to have no duration where it has no total', async () => {
    expect(await joined(json(entryOf(served(0), {})))).toMatchObject({
      spans: [],
      problems: [{ message: expect.stringContaining('no duration') }],
    });
  });
});

test.each([
  ['only arrivals', (text) => text.replace('ResponseComplete', 'RequestReceived'), 'no ResponseComplete event'],
  [
    'whole seconds, and no total',
    (text) => text.replace(/\.\d{6}Z/g, 'Z').replace('/total', '/other'),
    'finer than seconds',
  ],
])('an audit log with %s is said to have no durations', async (_name, edit, message) => {
  expect(await joined(edit(auditLine(served(0)).text))).toMatchObject({
    spans: [],
    problems: [{ message: expect.stringContaining(message) }],
  });
});

test('times that were cut to seconds invent no wait', async () => {
  const audit = auditLine(served(0)).text.replace(/\.\d{6}Z/g, 'Z');
  const { spans } = await joined({ 'audit.log': audit, 'api.log': logOf(serverLines(served(0), 28)) });
  expect(treesOf(spans, START_MS).slice(0, 2)).toEqual(['PUT configmaps 0-605~', ' Update configmaps 1-605 audit-id']);
});

test('the legacy format is said to have no durations', async () => {
  const line = '2024-07-10T03:29:25.421Z AUDIT: id="a" stage="ResponseComplete" uri="/Trace[1]: x" response="200"\n';
  expect(await joined(FILLER + line)).toMatchObject({
    spans: [],
    problems: [{ message: expect.stringContaining('--audit-log-format=json') }],
  });
  expect((await findingsOf({ 'audit.log': line })).verdict).toContain('gives no durations');
});

describe('a bad line harms no other, and is counted without being quoted', () => {
  const [first, second, third] = [0, 1, 2].map((index) => auditLine(served(index), QUOTING).text);
  test.each([
    ['cut in a string', `${second.slice(0, second.indexOf('"items"') + 40)}\n`],
    ['cut between two members', `${second.slice(0, second.indexOf('"verb"'))}\n`],
    [
      'cut before a value, with other keys first',
      `{${second.slice(second.indexOf('"level"'), second.indexOf('{"username"'))}\n`,
    ],
    ['without its head', second.slice(second.indexOf('"responseStatus"'))],
  ])('%s', async (_name, bad) => {
    for (const text of [bad + first + third, first + FILLER + bad + third]) {
      const { requests, problems } = await joined(text);
      expect([requests.length, problems.map(({ message }) => message)]).toEqual([
        2,
        ['an audit event is cut or damaged, and gives no request'],
      ]);
    }
  });

  test('the event after a crash, on the line that was cut', async () => {
    const { requests, problems } = await joined(first + second.slice(0, 300) + third);
    expect([requests.length, problems.length]).toEqual([2, 1]);
  });

  test.each(['requestReceivedTimestamp', 'stageTimestamp'])('a %s in a local form, which is named', async (key) => {
    const { requests, problems } = await joined(
      first + second.replace(new RegExp(`(?<="${key}":")[^"]+`), '10.7.2024 03:29'),
    );
    expect([requests.length, problems]).toMatchObject([1, [{ message: expect.stringContaining('ISO 8601') }]]);
  });

  test.each([{}, { toString: 0 }])('an id, a user, an agent and a status that are %j', async (value) => {
    const more = { auditID: value, user: { username: value }, userAgent: value, responseStatus: { code: value } };
    const { rows } = await top(Buffer.from(auditLine(served(1), more).text), { by: ['user', 'user-agent', 'status'] });
    expect(rows).toMatchObject([{ status: 0, requests: 1 }]);
    expect(json(rows)).not.toContain('object');
  });

  test.each(['-1', '1e999', '50000'])('a status of %s', async (code) => {
    const { rows } = await top(Buffer.from(second.replace('"code":200', `"code":${code}`)), { by: ['status'] });
    expect(rows).toMatchObject([{ status: 0, requests: 1, serverErrors: 0 }]);
  });

  test('an end before the start, as when the clock was set back', async () => {
    const { rows } = await top(Buffer.from(auditLine({ ...served(1), endAt: 9000 }).text));
    expect(rows).toMatchObject([{ requests: 1, p99Ms: 0 }]);
  });

  test('an indented event that is cut', async () => {
    const text = EVENTS.map((event) => json(event, undefined, 2)).join('\n');
    const { requests, problems } = await joined(text.slice(0, text.lastIndexOf('"requestReceived')));
    expect([requests.length, problems]).toMatchObject([1, [{ message: expect.stringContaining('cut or damaged') }]]);
  });

  test.each([
    ["jq's output", (events) => events.map((event) => json(event, undefined, 2)).join('\n')],
    ['a list', (events) => json(events, undefined, '\t')],
  ])('an indented event that lost any number of its first lines, in %s', async (_name, print) => {
    const { requestObject, ...rest } = EVENTS[0];
    const lines = print([{ kind: rest.kind, requestObject, ...rest }, EVENTS[2]]).split('\n');
    const whole = essence(await joined(json(EVENTS[2])));
    const lastCut = lines.findIndex((line) => line.includes('stageTimestamp'));
    for (let cut = 2; cut <= lastCut; cut++) expect(essence(await joined(log(...lines.slice(cut))))).toEqual(whole);
  });

  test('an indented export that lost its head keeps the block before an audit event', async () => {
    const lines = json([{ id: 1, log: printBlock(request(9)) }, EVENTS[0]], undefined, 2).split('\n');
    expect((await read(log(...lines.slice(3)))).traces).toHaveLength(1);
  });

  test('a body of megabytes', async () => {
    const large = auditLine(served(1), { responseObject: { data: 'SECRET '.repeat(500_000) } }).text;
    const { spans, problems } = await joined(first + large + third);
    expect([spans.length, problems, toOtlpJson(spans).includes('SECRET')]).toEqual([3, [], false]);
  });
});

describe('httplog', () => {
  const stamped = (text) => `${FILLER}2024-07-10T03:29:26.026Z I0710 03:29:26.026000       1 httplog.go:90] ${text}\n`;
  const URI = '/api/v1/namespaces/shop/pods?limit=500';
  test.each([
    ['1.17', stamped(`GET ${URI}: (605ms) 200 [app/v1 (linux) 192.0.2.1:4711]`)],
    [
      '1.18',
      stamped(`verb="GET" URI="${URI}" latency=605ms resp=200 UserAgent="app/v1 (linux)" srcIP="192.0.2.1:4711": `),
    ],
    [
      '1.22',
      stamped(
        `"HTTP" verb="LIST" URI="${URI}" latency="605ms" userAgent="app/v1 (linux)" srcIP="192.0.2.1:4711" resp=200`,
      ),
    ],
    [
      'JSON',
      FILLER +
        json({
          ts: START_MS + 605,
          msg: 'HTTP',
          verb: 'LIST',
          URI,
          latency: '605ms',
          userAgent: 'app/v1 (linux)',
          srcIP: '192.0.2.1:4711',
          resp: 200,
        }),
    ],
  ])('of %s gives the request', async (_name, text) => {
    const { spans, notices } = await joined(text);
    expect([treesOf(spans, START_MS), notices]).toEqual([['LIST pods 0-605'], []]);
    expect(spans[0].attributes).toMatchObject({
      'http.response.status_code': 200,
      'client.address': '192.0.2.1',
      'user_agent.original': 'app/v1 (linux)',
    });
  });

  test('gives no span for a fast request, a watch, a hijacked connection or the kubelet', async () => {
    const { text } = httplogLine(served(0));
    const others = [
      text.replace('605ms', '99.5ms'),
      text.replace('PUT', 'WATCH'),
      text.replace('resp=200', 'hijacked=true'),
      text.replace('/api/v1', '/containerLogs').replace(/audit-ID="[^"]*/, 'audit-ID="'),
    ];
    expect((await joined(FILLER + others.join(''))).spans).toEqual([]);
  });

  test('with no year anywhere takes the latest, and says that this is a guess', async () => {
    const { requests, notices } = await joined(httplogLine(served(0)).text);
    const { start, root } = requests[0].lead;
    expect([new Date(start.ms).toISOString().slice(5), root.estimated, notices.length]).toEqual([
      '07-10T03:29:25.421Z',
      true,
      1,
    ]);
    expect(Math.abs(Date.now() - start.ms)).toBeLessThan(368 * 86_400_000);
  });
});
