import { expect, test } from 'vitest';
import { call } from '../support/call.js';
import { printBlock } from '../support/go-printer.js';
import { request, step } from '../support/models.js';
import { eventually, spansOfLines, startReceiver } from '../support/otlp.js';
import { EXAMPLE, klogtrace, startCli } from '../support/processes.js';

const BLOCK = printBlock(request(0));

test('sends what convert writes, with headers and gzip', async () => {
  const receiver = await startReceiver();
  const env = { OTEL_EXPORTER_OTLP_HEADERS: 'a=variable,b=x%20y', OTEL_EXPORTER_OTLP_COMPRESSION: 'gzip' };
  const { code, stderr } = await klogtrace(['send', EXAMPLE, '--endpoint', receiver.url, '--header', 'A=flag'], {
    env,
  });
  expect([code, receiver.requests.length]).toEqual([0, 2]);
  expect(stderr).toContain('762 spans sent');
  expect(receiver.requests[0]).toMatchObject({
    url: '/v1/traces',
    headers: { a: 'flag', b: 'x y', 'content-encoding': 'gzip' },
  });
  expect(receiver.accepted).toMatchObject(spansOfLines((await call(['convert', EXAMPLE])).stdout));
});

test('a pipe that stays open delivers each block, also of a dialect without END', async () => {
  const receiver = await startReceiver();
  const { child, done } = startCli(['send', '--endpoint', receiver.url]);
  child.stdin.write(BLOCK);
  await eventually(() => expect(receiver.accepted).toHaveLength(3));
  child.stdin.write(printBlock(request(1, { items: [step('s', 0, 600)] }), 'C'));
  await eventually(() => expect(receiver.accepted).toHaveLength(5));

  receiver.answer = () => [404];
  child.stdin.write(printBlock(request(2)));
  expect(await done).toMatchObject({ code: 1, stderr: expect.stringContaining('3 spans not delivered') });
});

test('--shift-to-now moves a log by one offset, under other ids', async () => {
  const [plain, shifted] = [await startReceiver(), await startReceiver()];
  const before = Date.now();
  const { stderr } = await call(['send', EXAMPLE, '--endpoint', shifted.url, '--shift-to-now']);
  const unshifted = await call(['send', EXAMPLE, '--endpoint', plain.url]);
  const shiftMs = shifted.accepted[0].attributes['klogtrace.shift_ms'];
  for (const [index, span] of shifted.accepted.entries()) {
    const original = plain.accepted[index];
    expect(BigInt(span.startTimeUnixNano) - BigInt(original.startTimeUnixNano)).toBe(BigInt(shiftMs) * 1_000_000n);
    expect([span.traceId === original.traceId, span.spanId === original.spanId]).toEqual([false, false]);
  }
  const endMs = Math.max(...shifted.accepted.map(({ endTimeUnixNano }) => endTimeUnixNano / 1e6));
  expect(endMs >= before - 1 && endMs <= Date.now()).toBe(true);
  expect(stderr).not.toContain('use --shift-to-now');
  expect(unshifted.stderr).toContain('use --shift-to-now');
  expect((await klogtrace(['send', '--endpoint', plain.url, '--shift-to-now'], { input: BLOCK })).code).toBe(2);
});

test('a span that the backend refuses costs that span, and exit 1', async () => {
  const receiver = await startReceiver(({ spans }) =>
    spans.some(({ name }) => name === 'bad') ? [400, 'no'] : undefined,
  );
  const input = printBlock(request(1, { items: [step('bad', 0, 1)] }));
  const { code, stderr } = await klogtrace(['send', '-', EXAMPLE, '--endpoint', receiver.url], { input });
  expect([code, receiver.accepted.length]).toEqual([1, 763]);
  expect(stderr).toMatch(/rejected the span "bad": HTTP 400.*1 span not delivered .* \(763 were\)/s);
});

test('it says that it retries, and gives up after --retry-for', async () => {
  const { url } = await startReceiver(() => [503]);
  const { code, stderr } = await call(['send', '--endpoint', url, '--retry-for', '100ms'], { input: BLOCK });
  expect(code).toBe(1);
  expect(stderr).toMatch(/retrying for up to 100ms.*3 spans not delivered.*HTTP 503/s);
});
