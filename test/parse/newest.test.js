import { describe, expect, test } from 'vitest';
import { printBlock } from '../support/go-printer.js';
import { at, findingsOf, print } from '../support/incident.js';
import { nested, request, step } from '../support/models.js';
import { outline, read } from '../support/read.js';

const FILLER = 'an ordinary line\n'.repeat(40);
const largestOf = ({ time: [{ name, measuredMs, inferredMs }] }) => [name, measuredMs > inferredMs];

test("etcd 3.7's console form is read as its JSON is", async () => {
  const json = printBlock(request(0, { name: 'range', items: [step('a', 0, 600)] }), 'H');
  const { level, ts, caller, msg, ...fields } = JSON.parse(json);
  const { traces, problems } = await read(`${FILLER}${[ts, level, caller, msg, JSON.stringify(fields)].join('\t')}\n`);
  expect([outline(traces[0].root), problems]).toEqual([['range 0-600', ' a 0-600'], []]);
  expect(traces[0].identity).toBe((await read(json)).traces[0].identity);
});

test('a WatchList is a slow list, though its verb is WATCH', async () => {
  const items = [nested('WatchServer.HandleHTTP', 1, 6000, [step('Writing initial events done', 1, 6000)])];
  const text = print(at(0, 0, 6001, 'hog', { name: 'WatchList', fields: { verb: 'WATCH' }, items }));
  const findings = await findingsOf({ 'a.log': text });
  expect(findings).toMatchObject({ operations: 1, longRunning: 0, clients: [{ name: 'hog' }] });
  expect(largestOf(findings)).toEqual(['serialising and writing responses', false]);
  expect((await read(text)).traces[0].request.method).toBe('GET');
});

test.each([
  ['Get etcd3', 'Get call succeeded', 'storage reads'],
  ['Get etcd3', 'Decode succeeded', 'storage reads'],
  ['Create etcd3', 'Decode succeeded', 'step "Decode succeeded"'],
])('%s ends at its step "%s"', async (operation, name, cause) => {
  const text = print(at(0, 0, 900, 'a', { items: [nested(operation, 0, 800, [step(name, 0, 800)])] }));
  expect(outline((await read(text)).traces[0].root)[1]).toBe(` ${operation} 0-800`);
  expect(largestOf(await findingsOf({ 'a.log': text }))).toEqual([cause, true]);
});

test("a step of the watch cache is not etcd's time", async () => {
  const items = [nested('cacher.Get', 0, 800, [step('GetByKey success', 0, 800)])];
  expect(largestOf(await findingsOf({ 'a.log': print(at(0, 0, 900, 'a', { items })) }))[0]).toBe('the watch cache');
});

test('cacher.GuaranteedUpdate is timed and counted as GuaranteedUpdate etcd3 is', async () => {
  const [older, newer] = await Promise.all(
    ['GuaranteedUpdate etcd3', 'cacher.GuaranteedUpdate'].map(async (name) => {
      const items = [
        nested(name, 0, 900, []),
        nested('Call mutating webhook', 1, 300, [step('Request completed', 1, 300)]),
      ];
      const text = print(at(0, 0, 900, 'a', { items }));
      const times = outline((await read(text)).traces[0].root).map((line) => line.replace(name, ''));
      return [times, (await findingsOf({ 'a.log': text })).time];
    }),
  );
  expect(newer).toEqual(older);
  expect(newer[0][1]).toBe('  0-900~');
});

describe('a line from trace.go that gives no span is counted and shown', () => {
  test.each([
    ['klog', 'I0710 03:29:26.021153       1 trace.go:301] "Slow operation" took="2s"', 'Slow operation'],
    ["klog's JSON", '{"ts":1720582166021.153,"caller":"trace/trace.go:301","msg":"Slow operation"}', 'Slow operation'],
    ['GKE', '{"jsonPayload":{"message":"Slow operation"},"sourceLocation":{"file":"trace.go"}}', 'Slow operation'],
    ['etcd', '{"caller":"traceutil/trace.go:210","msg":"span","id":7}', 'span'],
    ["etcd's console", '2024-07-10T03:29:26.021Z\tinfo\ttraceutil/trace.go:210\tspan\t{"id": 7}', 'span'],
    ['etcd, cut', '{"level":"info","caller":"traceutil/trace.go:195","ms', 'traceutil'],
  ])('in %s', async (_name, line, shown) => {
    const { problems } = await read(`${FILLER}${line}\n`);
    expect(problems).toMatchObject([{ kind: 'unused-line', line: 41, message: expect.stringContaining(shown) }]);
  });

  test("but not a stack's frame, or another package's trace.go", async () => {
    const lines = '\t/go/src/k8s.io/utils/trace/trace.go:236 +0x1d\n{"caller":"otel/trace.go:12","msg":"started"}\n';
    expect((await read(FILLER + lines)).problems).toEqual([]);
  });
});

test.each([
  ['len:5,err:no labels a:b,c:d', { len: '5', err: 'no labels a:b,c:d' }],
  ['error:bad {a:1,count:2,b:3},count:0', { error: 'bad {a:1,count:2,b:3}', count: '0' }],
  ['error:<nil>,count:52110', { error: '<nil>', count: '52110' }],
  ['stderr:x,len:5', { stderr: 'x', len: '5' }],
])("a step's fields %s keep an error whole", async (printed, expected) => {
  const text = print(at(0, 0, 900, 'a', { items: [step('STEP', 0, 800)] })).replace('"STEP"', `"STEP" ${printed}`);
  const { traces } = await read(text);
  expect(Object.fromEntries(traces[0].root.children[0].fields)).toEqual(expected);
});
