import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { printBlock } from '../support/go-printer.js';
import { request } from '../support/models.js';
import { eventually, spansOfLines, startReceiver } from '../support/otlp.js';
import { audited } from '../support/plane.js';
import { CLI, scratch, start } from '../support/processes.js';
import { eventOf, logsOf, served } from '../support/request-logs.js';

const HEAP_MB = 64;
const PEAK = 'data:text/javascript,process.on("exit",()=>console.log(process.resourceUsage().maxRSS))';
const LINES = printBlock(request(0)).trimEnd().split('\n');

/** V8 aborts a command that holds more than the heap. */
function inSmallHeap(args, pieces) {
  const { child, done } = start(process.execPath, [`--max-old-space-size=${HEAP_MB}`, CLI, ...args]);
  Readable.from(pieces).pipe(child.stdin);
  return done;
}

test('entries without a message are let go as a JSON document is read', async () => {
  function* document() {
    yield '[\n';
    for (let index = 0; index < 100_000; index++) {
      const audit = { methodName: 'io.k8s.core.v1.pods.get', resourceName: `pods/${index}`, status: { code: 0 } };
      yield `${JSON.stringify({ insertId: String(index), protoPayload: audit, labels: { a: 'b' } }, undefined, 2)},\n`;
    }
    yield `${LINES.map((textPayload) => JSON.stringify({ textPayload }, undefined, 2)).join(',\n')}\n]\n`;
  }
  const { code, stdout } = await inSmallHeap(['convert'], document());
  expect([code, spansOfLines(stdout).length]).toEqual([0, 3]);
});

test('CSV cells of 10 MB are read one at a time', async () => {
  const row = (cell) => `2024-07-10T03:29:26Z,"${cell.replaceAll('"', '""')}"\n`;
  const large = row('{"a":"b"},'.repeat(700_000));
  const { code, stdout } = await inSmallHeap(['convert'], ['time,message\n', large, large, large, ...LINES.map(row)]);
  expect([code, spansOfLines(stdout).length]).toEqual([0, 3]);
});

test('a report of more operations than the heap holds is a summary', async () => {
  function* blocks() {
    for (let index = 0; index < 100_000; index++) yield printBlock(request(index));
  }
  const { code, stdout } = await inSmallHeap(['report', '--json'], blocks());
  expect([code, JSON.parse(stdout)]).toMatchObject([
    0,
    { operations: 100_000, summarisedWithinMs: expect.any(Number) },
  ]);
});

test('past that limit, --incidents gives every request, and says that its incidents are from a summary', async () => {
  const blocks = Array.from({ length: 6000 }, (_, index) => printBlock(request(index)));
  const { code, stdout, stderr } = await inSmallHeap(['convert', '--incidents'], blocks);
  const isRequests = ({ attributes }) => !/incident|condition/.test(JSON.stringify(attributes));
  const spans = spansOfLines(stdout);
  expect([code, spans.filter(isRequests).length, spans.length > 18_000]).toEqual([0, 18_000, true]);
  expect(stderr).toMatch(/incidents are from a summary/);
});

test('a flood of 200,000 failures becomes one incident with its links, in under 350 MB', async () => {
  const message = `etcdserver: mvcc: database space exceeded ${'x'.repeat(1500)}`;
  function* flood() {
    for (let index = 0; index < 200_000; index++) yield audited(index / 10, { status: 500, message }).text;
  }
  const { child, done } = start(
    process.execPath,
    ['--import', PEAK, CLI, 'convert', '--incidents', '-o', 'out.jsonl'],
    {
      cwd: scratch(),
    },
  );
  Readable.from(flood()).pipe(child.stdin);
  const { stdout, stderr } = await done;
  expect(stderr).toBe('klogtrace: 0 blocks, 1 incident, 22 spans\n');
  expect(Number(stdout) / 1024).toBeLessThan(350);
});

test('30,000 slow requests at 200 a second are joined in under 300 MB', async () => {
  const logs = logsOf(Array.from({ length: 30_000 }, (_, index) => served(index, { at: 5 * index, etcdMs: 900 })));
  const args = ['--import', PEAK, CLI, 'convert', '-o', 'out.jsonl', ...Object.keys(logs)];
  const { stdout, stderr } = await start(process.execPath, args, { cwd: scratch(logs) }).done;
  expect(stderr).toBe('klogtrace: 60,000 blocks, 30,000 slow requests, 150,000 spans\n');
  expect(Number(stdout) / 1024).toBeLessThan(300);
});

test('follow reads audit events of 15 MiB in under 220 MB', async () => {
  const pod = { metadata: { name: 'Ana’s' }, status: { containerStatuses: [{ containerID: 'containerd://0a1b' }] } };
  const responseObject = { items: Array(160_000).fill(pod) };
  const events = Array.from({ length: 8 }, (_, index) =>
    eventOf(served(index, { at: 1000 * index }), { responseObject }),
  );
  const cwd = scratch({ 'audit.log': events.map((event) => `${JSON.stringify(event)}\n`).join('') });
  const receiver = await startReceiver();
  const flags = ['--state-dir', 'state', '--endpoint', receiver.url, '--incidents'];
  const follower = start(process.execPath, ['--import', PEAK, CLI, 'follow', 'audit.log', ...flags], { cwd });
  await eventually(() => expect(receiver.accepted.length).toBeGreaterThanOrEqual(8));
  expect(Number((await follower.stop('SIGTERM')).stdout) / 1024).toBeLessThan(220);
});
