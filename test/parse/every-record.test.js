import { expect, test } from 'vitest';
import { LogParser } from '../../src/read/log-parser.ts';
import { ALL_KINDS } from '../../src/signals/signals.ts';
import { ORDINARY, RECORDS, SAMPLES } from '../support/records.js';
import { WRAPPERS } from '../support/wrappers.js';

/** Below these only a marker gets a line read. */
const HEAD = Array(40).fill(ORDINARY);

/** A line can give a record for joining, and an event beside it. */
function recordsIn(text, kind) {
  const found = [];
  const settings = { kinds: ALL_KINDS, onProblem: (problem) => found.push(problem) };
  const parser = new LogParser({ name: 'log' }, settings, (record) => {
    if (record.kind === kind || record.kind === 'unused-audit') found.push(record);
  });
  parser.beginFile('log');
  parser.write(Buffer.from(text));
  parser.end();
  return found;
}

/** The names of the records that are lost, changed or doubled in a log that `write` makes of each. */
function misreadIn(write, records = RECORDS) {
  return records
    .filter(({ entry, expected }) => {
      try {
        expect(recordsIn(write(entry), expected.kind)).toMatchObject([expected]);
        return false;
      } catch {
        return true;
      }
    })
    .map(({ name }) => name);
}

test.each(Object.entries(WRAPPERS))('every kind of record is read in %s', (_name, { wrap }) => {
  expect(misreadIn((entry) => wrap([...HEAD, entry, ...HEAD.slice(-8)]))).toEqual([]);
});

test.each(Object.entries(WRAPPERS))("every signal's sample is read in %s", (_name, { wrap }) => {
  expect(misreadIn((entry) => wrap([...HEAD, entry, ...HEAD.slice(-8)]), SAMPLES)).toEqual([]);
});

const DOCUMENTS = ['eks document', 'eks insights', 'aks on one line', 'loki document', 'gke document, newest first'];
/** A block's other lines would be cut off. */
const isOneLine = ({ entry }) => !entry.text.includes('\n');

test.each(DOCUMENTS)('and in %s that is cut just after it', (name) => {
  const write = (entry) => {
    const text = WRAPPERS[name].wrap([ORDINARY, entry, ORDINARY]);
    const string = JSON.stringify(entry.klog + entry.text).slice(0, -1);
    return `${text.slice(0, text.indexOf('"', text.indexOf(string) + string.length) + 1)}\n(and so on)\n`;
  };
  expect(misreadIn(write, RECORDS.filter(isOneLine))).toEqual([]);
});

test.each(['eks document', 'eks insights', 'loki document'])('and in %s that has lost its start', (name) => {
  const write = (entry) => WRAPPERS[name].wrap([entry]).split('\n').slice(4).join('\n');
  expect(misreadIn(write, RECORDS.filter(isOneLine))).toEqual([]);
});

test("a log line that a warning quotes is part of that warning's text", () => {
  const quoted = JSON.stringify({ level: 'warn', ts: '2024-07-10T03:29:26Z', msg: 'slow fdatasync', took: '2s' });
  const text = `Failed calling webhook, failing open a.example: failed calling webhook "a.example": ${quoted}`;
  for (const name of ['plain', 'klog json', 'an unknown prefix']) {
    const log = WRAPPERS[name].wrap([{ ...ORDINARY, text }]);
    expect(recordsIn(log, 'webhook-failure')).toMatchObject([{ error: expect.stringContaining(quoted) }]);
    expect(recordsIn(log, 'event')).toMatchObject([{ event: { signal: 'failed-open' } }]);
  }
});

test.each(['   ', '-- more --'])('a table of audit events is read on past a line of %j', (stray) => {
  const row = (id) => `${id},ResponseComplete,/api/v1/pods,list,2024-07-10T03:29:25.1Z,2024-07-10T03:29:26.2Z`;
  const lines = ['AuditId,Stage,RequestUri,Verb,RequestReceivedTime,StageReceivedTime', row('a'), stray, row('b')];
  expect(recordsIn(lines.join('\n'), 'access').map(({ kind }) => kind)).toEqual(['access', 'access']);
});

test("etcd's warning is read from the journal, where it has no time of its own", () => {
  const line = (unit) => `Jul 10 03:29:26 cp-a ${unit}[871]: sync duration of 1.5s, expected less than 1s\n`;
  expect(recordsIn(line('etcd') + line('backup'), 'event')).toMatchObject([
    { event: { signal: 'slow-fsync', tookMs: 1500 } },
  ]);
});

test("a journal's line that is cut within its time dates nothing", () => {
  expect(recordsIn('Dec  5 04:2\nDec  5 04:20:01 cp-a api[77]: hello\n', 'line')).toMatchObject([
    { position: { line: 2 } },
  ]);
});
