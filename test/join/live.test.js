import { expect, test } from 'vitest';
import { Pipeline } from '../../src/pipeline.ts';
import { LogParser } from '../../src/read/log-parser.ts';
import { auditLine, served, serverLines } from '../support/request-logs.js';

test('a live request goes soon after its end, a call waits for its request, and the joiner says what it holds', () => {
  const pipeline = new Pipeline({ onNotice() {} });
  const { joiner, released } = pipeline;
  const parser = new LogParser(
    { name: 'a' },
    pipeline.parseSettings(),
    (record) => pipeline.admit(record) && joiner.add(record),
  );
  const writeAt = (nowMs, ...lines) => {
    parser.write(Buffer.from(lines.map(({ text }) => text).join('')));
    parser.expire(nowMs);
    joiner.expire(nowMs);
    return [...joiner.held].map(({ position }) => position.line);
  };
  const given = () =>
    released.splice(0).flatMap(({ requests }) => requests.map(({ lead, parts }) => [lead.root.name, parts.length]));
  const [storage, handler] = serverLines(served(0), 22);
  expect([writeAt(0, storage), writeAt(30_000), writeAt(30_100, handler, auditLine(served(0)))]).toEqual([
    [1],
    [1],
    [1, 4, 6],
  ]);
  expect([writeAt(32_100), given()]).toEqual([[], [['PUT', 2]]]);

  writeAt(40_000, serverLines(served(1), 22)[0]);
  expect([writeAt(110_000), given()]).toEqual([[], [['GuaranteedUpdate etcd3', 0]]]);
});
