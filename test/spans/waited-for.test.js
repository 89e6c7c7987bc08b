import { expect, test } from 'vitest';
import { call } from '../support/call.js';
import { spansOfLines } from '../support/otlp.js';
import { auditLine, etcdLines, logOf, served, serverLines } from '../support/request-logs.js';

const whole = (given) => logOf(auditLine(served(0, given)), serverLines(served(0, given), 28));
const withAmount = () => {
  const event = JSON.parse(auditLine(served(0)).text);
  event.annotations['apiserver.latency.k8s.io/etcd'] = '590ms';
  return JSON.stringify(event);
};

test.each([
  ['a slow transaction', whole({}), 'transaction', undefined],
  ['a webhook that took longer than that', whole({ webhookMs: 900 }), 'webhook', undefined],
  ['a wait in the queue', whole({ waits: { queue: 2000 } }), 'queue', undefined],
  ['an audit event that measures nothing', auditLine(served(0)).text, 'unexplained', undefined],
  [
    'a short wait beside more that is unknown',
    auditLine(served(0, { waits: { queue: 200 } })).text,
    'unexplained',
    undefined,
  ],
  ["an audit event's amount, which may be of reads too", withAmount(), 'transaction', true],
  ["etcd's record, which is no request", logOf(etcdLines(served(0))), undefined, undefined],
])('klogtrace.waited_for of %s', async (_name, input, stage, isInferred) => {
  const [{ attributes }, ...inside] = spansOfLines((await call(['convert'], { input })).stdout);
  expect([attributes['klogtrace.waited_for'], attributes['klogtrace.waited_for_inferred']]).toEqual([
    stage,
    isInferred,
  ]);
  expect(inside.filter((span) => 'klogtrace.waited_for' in span.attributes)).toEqual([]);
});

test('dropping the field that shows it changes nothing', async () => {
  const { stdout } = await call(['convert', '--drop-field', 'latency.etcd_ms,verb'], { input: withAmount() });
  expect(spansOfLines(stdout)[0].attributes).toMatchObject({ 'klogtrace.waited_for': 'transaction' });
});
