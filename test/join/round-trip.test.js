import fc from 'fast-check';
import { expect, test } from 'vitest';
import { toOtlpJson } from '../../src/index.ts';
import { SEED, START_MS } from '../support/models.js';
import { joined } from '../support/read.js';
import { httplogLine, logOf, logsOf, served, serverLines } from '../support/request-logs.js';

const wait = fc.integer({ min: 100, max: 900 });
const shapes = fc.record({
  // Far enough apart for the logs' clocks to tell two requests from each other, and close enough to overlap.
  gap: fc.integer({ min: 25, max: 1500 }),
  waits: fc.record({ authentication: wait, queue: wait, authorization: wait }, { requiredKeys: [] }),
  verb: fc.constantFrom('get', 'update'),
  resource: fc.constantFrom('configmaps', 'services', 'serviceaccounts'),
  webhook: fc.constantFrom({}, { webhookMs: 700 }, { webhookMs: 2000, fails: 'open' }),
  etcdMs: fc.oneof(fc.constant(5), fc.integer({ min: 300, max: 1500 })),
  user: fc.constantFrom('alice', 'system:node:a'),
  status: fc.constantFrom(200, 409),
});

function modelsOf(list) {
  let at = 0;
  const models = list.map(({ gap, webhook, ...shape }, index) => {
    at += gap;
    return served(index, { ...shape, at, ...(shape.verb === 'update' && webhook) });
  });
  const moments = models.map((model) => [model.handlerAt, model.etcdAt]);
  const isApart = (own, index) =>
    moments
      .slice(0, index)
      .flat()
      .every((ms) => own.every((other) => Math.abs(ms - other) > 12));
  return models.filter((_, index) => isApart(moments[index], index));
}

/** Each span as `parent > name`, which is all of a tree in which no name repeats. */
function edgesOf(spans) {
  const names = new Map(spans.map((span) => [span.spanContext(), span.name.replace(/ m\.example.*/, '')]));
  const calls = spans.filter(({ attributes }) => attributes['klogtrace.kind'] !== 'step');
  return calls
    .map(
      (span) =>
        `${names.get(span.parentSpanContext) ?? ''} > ${names.get(span.spanContext())}${span.status.code === 2 ? '!' : ''}`,
    )
    .sort();
}

function expectedEdges({ verb, resource, waits, handlerAt, endAt, webhookMs, fails, etcdMs }, minor) {
  const [root, handler] = (verb === 'get' ? ['GET', 'Get'] : ['PUT', 'Update']).map((name) => `${name} ${resource}`);
  const hasBlock = endAt - handlerAt >= 500;
  const hasStorage = verb === 'update' && (minor >= 26 ? hasBlock : endAt - 1 - handlerAt >= 500);
  const storage = hasStorage ? 'GuaranteedUpdate etcd3' : undefined;
  const edges = [
    ` > ${root}`,
    ...Object.keys(waits).map((name) => `${root} > ${name}`),
    hasBlock && `${root} > ${handler}`,
    storage && `${handler} > ${storage}`,
    webhookMs > 0 && `${minor >= 26 ? handler : storage} > Call mutating webhook${fails ? '!' : ''}`,
    etcdMs >= 300 && `${storage ?? (hasBlock ? handler : root)} > ${verb === 'get' ? 'range' : 'transaction'}`,
  ];
  return edges.filter(Boolean).sort();
}

test('random requests, printed as several logs that are named in any order, come back as their trees', async () => {
  const property = fc.asyncProperty(
    fc.array(shapes, { minLength: 1, maxLength: 12 }),
    fc.constantFrom(20, 22, 25, 28),
    fc.boolean(),
    fc.shuffledSubarray([0, 1, 2], { minLength: 3 }),
    fc.nat(2),
    async (list, minor, hasHttplog, order, newestFirst) => {
      const models = modelsOf(list);
      const logs = logsOf(models, minor);
      if (hasHttplog)
        logs['api.log'] = logOf(models.map((model) => [...serverLines(model, minor), httplogLine(model)]));
      const { spans, problems, notices } = await joined(logs);
      expect([problems, notices]).toEqual([[], []]);

      const slow = models.filter(({ at, endAt }) => endAt - at >= 500);
      expect(spans.filter(({ attributes }) => attributes['klogtrace.kind'] === 'request')).toHaveLength(slow.length);
      for (const model of slow) {
        const own = spans.filter((span) => span.spanContext().traceId === model.id.replaceAll('-', ''));
        expect(edgesOf(own)).toEqual(expectedEdges(model, minor));
        const [{ attributes, startTime, duration }] = own;
        expect(attributes).toMatchObject({ 'user.name': model.user, 'http.response.status_code': model.status });
        expect([startTime, duration].map(([whole, nanos]) => whole * 1000 + nanos / 1e6)).toEqual([
          START_MS + model.at,
          model.endAt - model.at,
        ]);
      }

      const entries = Object.entries(logs);
      entries[newestFirst][1] = `${entries[newestFirst][1].trimEnd().split('\n').reverse().join('\n')}\n`;
      const shuffled = await joined(Object.fromEntries(order.map((index) => entries[index])));
      expect(toOtlpJson(shuffled.spans)).toBe(toOtlpJson(spans));
    },
  );
  await fc.assert(property, {
    seed: Number(process.env.FUZZ_SEED ?? SEED),
    numRuns: Number(process.env.FUZZ_RUNS ?? 80),
  });
});
