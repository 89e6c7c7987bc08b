import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LogParser } from '../../src/read/log-parser.ts';
import { ALL_KINDS } from '../../src/signals/signals.ts';
import { SEED } from '../support/models.js';

const MESSAGES = [
  'watch chan error: etcdserver: no leader',
  'watch chan error: etcdserver: request timed out',
  'Failed calling webhook, failing open a.example: refused',
  'Waited for 1.5s due to client-side throttling, not priority and fairness, request: GET:https://a/api',
];
const PREFIXES = [() => '', (clock) => `2024-07-10T${clock}123Z stderr F `, (_clock, pod) => `[pod/api-${pod}/api] `];

/** A kind that asks for no line, and counts those that are decoded. */
function read(text) {
  const result = { records: [], decoded: 0 };
  const counter = { markers: [], read: () => void result.decoded++ };
  const parser = new LogParser({ name: 'a.log' }, { kinds: [...ALL_KINDS, counter] }, (record) =>
    result.records.push(record),
  );
  parser.beginFile('a.log');
  parser.write(Buffer.from(text));
  parser.end();
  for (const record of result.records) {
    record.position = record.position.line;
    if (record.event?.folded) record.event.folded.spreadMs = record.event.folded.spreadMs.toFixed(2);
  }
  return result;
}

function logOf(lines, prefix) {
  let micros = 0;
  const printed = lines.map(({ gap, message, pod, isBanner }) => {
    micros += gap;
    const clock = `${new Date(micros / 1000).toISOString().slice(11, 19)}.${String(micros % 1e6).padStart(6, '0')}`;
    const banner = isBanner ? `==== START logs for container api of pod kube-system/api-${pod} ====\n` : '';
    return `${banner}${prefix(clock, pod)}W0710 ${clock}       1 a.go:1] ${message}\n`;
  });
  return printed.join('');
}

// A carriage return is no part of a line, but keeps it from being known as a repeat.
const decodingAll = (text) => read(text.replaceAll('\n', '\r\n'));

test('a flood gives the same records when its repeats are not decoded', () => {
  const line = fc.record({
    gap: fc.nat(20_000),
    message: fc.constantFrom(...MESSAGES),
    pod: fc.nat(1),
    isBanner: fc.integer({ min: 0, max: 60 }).map((roll) => roll === 30),
  });
  const lines = fc.array(line, { minLength: 100, maxLength: 400 });
  const property = fc.property(lines, fc.constantFrom(...PREFIXES), (some, prefix) => {
    const log = logOf(some, prefix);
    expect(read(log).records).toEqual(decodingAll(log).records);
  });
  fc.assert(property, { seed: SEED, numRuns: 30, endOnFailure: true });
});

test.each(PREFIXES.map((prefix, index) => [index, prefix]))(
  'few lines of a flood are decoded, in form %i',
  (_, prefix) => {
    const log = logOf(Array(3000).fill({ gap: 1000, message: MESSAGES[0], pod: 0 }), prefix);
    expect(decodingAll(log).decoded).toBe(3000);
    expect(read(log).decoded).toBeLessThan(50);
  },
);
