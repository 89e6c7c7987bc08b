import { join } from 'node:path';
import { JsonTraceSerializer } from '@opentelemetry/otlp-transformer';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readSpans, toOtlpJson, toSpans } from '../../src/index.ts';
import { printBlock } from '../support/go-printer.js';
import { modelsFor, request, SEED, step } from '../support/models.js';
import { spansOfLines } from '../support/otlp.js';
import { ROOT } from '../support/processes.js';
import { read } from '../support/read.js';

const withoutDefaults = (key, value) =>
  /^dropped|^events$|^links$/.test(key) && !(value > 0 || value.length > 0) ? undefined : value;

test("our OTLP JSON is the official serialiser's, less its defaults", async () => {
  const anyText = fc.string({ unit: fc.oneof(fc.nat(0xff), fc.nat(0xffff)).map((code) => String.fromCharCode(code)) });
  const property = fc.asyncProperty(modelsFor('F'), anyText, fc.integer(), async (models, text, count) => {
    const { traces } = await read(models.map((model) => printBlock(model)).join(''));
    const spans = traces.flatMap((trace, index) => {
      Object.assign(trace.root, {
        name: text,
        error: text,
        fields: new Map([
          [text, text],
          ['count', String(count)],
        ]),
      });
      return toSpans(trace, { resource: { [`key ${text}`]: String(index >> 1) } });
    });
    const official = JSON.parse(Buffer.from(JsonTraceSerializer.serializeRequest(spans)), withoutDefaults);
    const ours = Buffer.from(toOtlpJson(spans)).toString();
    expect(JSON.parse(ours)).toEqual(official);
    expect(ours).toMatch(/^\P{Cc}+\n$/u);
  });
  await fc.assert(property, { seed: SEED, numRuns: 200 });
});

test('so it is for the events and links of an incident', async () => {
  const spans = [];
  for await (const span of readSpans(join(ROOT, 'examples/chains/etcd-full'), { incidents: true })) spans.push(span);
  const incident = spans.filter(({ events, links }) => events.length + links.length > 0);
  expect(incident).toHaveLength(4);
  const official = JSON.parse(Buffer.from(JsonTraceSerializer.serializeRequest(incident)), withoutDefaults);
  expect(JSON.parse(toOtlpJson(incident))).toEqual(official);
});

test('a block too large for one line of output takes several', async () => {
  const items = Array.from({ length: 3000 }, () => step('s', 0, 1, { text: 'x'.repeat(2000) }));
  const text = toOtlpJson((await read(printBlock(request(0, { items })))).spans);
  expect(spansOfLines(text)).toHaveLength(3001);
  expect(Math.max(...text.split('\n').map(({ length }) => length))).toBeLessThan(1024 * 1024);
});
