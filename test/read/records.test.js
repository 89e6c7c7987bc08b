import { expect, test } from 'vitest';
import { TRACE_KINDS } from '../../src/parse/kinds.ts';
import { LogParser } from '../../src/read/log-parser.ts';
import { ALL_KINDS } from '../../src/signals/signals.ts';
import { klog, LONE } from '../support/incident.js';

function recordsOf(text, kinds) {
  const records = [];
  const parser = new LogParser({ name: 'a.log' }, { kinds }, (record) => records.push(record));
  parser.beginFile('a.log');
  parser.write(Buffer.from(text));
  parser.end();
  return records;
}

test('blocks and warnings leave by one stream, each with its writer, time and position', () => {
  const text = [
    `[pod/api-a/api] ${klog('03:29:26.000000', 'Failed calling webhook, failing closed a.example: dial: refused')}`,
    LONE,
    '{"ts":"2024-07-10T03:30:00Z","msg":"slow fdatasync","took":"1.4s"}\n',
    '{"msg":"trace[7] range","duration":"213ms","start":"2024-07-10T03:30:01Z"}\n',
  ].join('');
  const exactly = (time) => ({ ms: expect.closeTo(Date.parse(`2024-07-10T${time}Z`), 0) });
  expect(recordsOf(text, ALL_KINDS)).toMatchObject([
    {
      kind: 'webhook-failure',
      failedOpen: false,
      reason: 'refused',
      writer: 'api-a/api',
      time: { open: { lacksYear: true } },
    },
    { kind: 'event', event: { signal: 'failed-closed', culprit: 'a.example' }, writer: 'api-a/api' },
    { kind: 'trace', writer: 'a.log', time: exactly('03:29:56.121'), position: { file: 'a.log', line: 2 } },
    { kind: 'event', event: { signal: 'slow-fsync', tookMs: 1400 }, time: exactly('03:30:00'), position: { line: 6 } },
    { kind: 'trace', trace: { dialect: 'etcd' }, time: exactly('03:30:01.213'), position: { line: 7 } },
  ]);
  expect(recordsOf(text, TRACE_KINDS).map(({ kind }) => kind)).toEqual(['trace', 'trace']);
});

test('a new kind is found by what it declares: past unmarked lines, and under any key of a wrapper', () => {
  const slowSql = {
    markers: ['Slow SQL'],
    mention: 'Slow SQL',
    read: ({ text }) => (text.startsWith('Slow SQL') ? { kind: 'sql', text } : undefined),
  };
  const text = `${'filler\n'.repeat(100)}{"msg":"other","payload":"Slow SQL: 2s"}\n`;
  expect(recordsOf(text, [...TRACE_KINDS, slowSql])).toMatchObject([{ text: 'Slow SQL: 2s', position: { line: 101 } }]);
});
