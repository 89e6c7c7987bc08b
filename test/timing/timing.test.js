import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { printBlock } from '../support/go-printer.js';
import { nested, request, step } from '../support/models.js';
import { fixture } from '../support/processes.js';
import { outline, read, startOf } from '../support/read.js';

async function childrenOf(items, dialect = 'F', options = {}) {
  const { traces } = await read(printBlock(request(0, { ms: 1000, items, ...options }), dialect));
  return traces[0].root.children.flatMap((child) => outline(child));
}

describe('the end of a nested trace', () => {
  const webhook = (kind, from, to, isAnswered) =>
    nested(`Call ${kind} webhook`, from, to, isAnswered ? [step('Request completed', from, to)] : []);

  test('is its closing step, not its printed duration', async () => {
    expect(await childrenOf([webhook('mutating', 10, 400, true)])).toEqual([
      'Call mutating webhook 10-400',
      ' Request completed 10-400',
    ]);
  });

  test('leaves its printed duration beside it, which runs until the block was logged', async () => {
    const { traces } = await read(printBlock(request(0, { ms: 1000, items: [webhook('mutating', 10, 400, true)] })));
    expect(traces[0].root.children[0].printedDuration).toBe(990e6);
  });

  test("is estimated as the next sibling's start, or else the parent's end", async () => {
    expect(await childrenOf([nested('a', 0, 300), step('b', 300, 500), nested('c', 500, 700)])).toEqual([
      'a 0-300~',
      'b 300-500',
      'c 500-1000~',
    ]);
  });

  test('is shown by a negative step after it, which itself is empty', async () => {
    expect(await childrenOf([nested('a', 0, 800), step('b', 800, 5)])).toEqual(['a 0-800~', 'b 5-5~']);
  });

  test('skips the validating webhooks that run beside it', async () => {
    const [first] = await childrenOf([
      webhook('validating', 0, 700),
      webhook('validating', 1, 200, true),
      nested('Create etcd3', 700, 900),
    ]);
    expect(first).toBe('Call validating webhook 0-700~');
  });

  test('skips the webhooks that GuaranteedUpdate runs inside itself', async () => {
    const [first] = await childrenOf([
      nested('GuaranteedUpdate etcd3', 0, 900),
      webhook('mutating', 5, 800, true),
      step('About to write a response', 800, 900),
    ]);
    expect(first).toBe('GuaranteedUpdate etcd3 0-900~');
  });
});

describe('seconds printed as 00', () => {
  test('are rebuilt where one second fits', async () => {
    expect(await childrenOf([step('a', 0, 700), step('b', 700, 3000)], 'D', { ms: 3000 })).toEqual([
      'a 0-700',
      'b 700-3000',
    ]);
  });

  test('are estimated where several do', async () => {
    expect(await childrenOf([step('a', 1200, 1900)], 'D', { ms: 3000 })).toEqual(['a 200-900~']);
  });

  test('are left alone when they are real', async () => {
    const startMs = Date.UTC(2024, 0, 1, 0, 0, 57);
    expect(await childrenOf([step('a', 3100, 3500)], 'F', { ms: 5000, startMs })).toEqual(['a 3100-3500']);
  });

  test("in a header are rebuilt from klog's time", async () => {
    const { traces } = await read(
      printBlock(request(0, { items: [step('a', 0, 600)] }), 'D').replace('03:29:25.421', '03:29:00.421'),
    );
    expect([startOf(traces[0]), outline(traces[0].root)]).toEqual([
      '2024-07-10T03:29:25.421Z',
      ['Update 0-600', ' a 0-600'],
    ]);
  });

  test('in a real 1.20 log leave every block whole, and its last step at its end', async () => {
    const { traces } = await read(readFileSync(fixture('kube-apiserver-1.20.3.log')));
    const answered = traces.filter(({ root }) => root.children.at(-1)?.name === 'Request completed');
    expect([traces.length, traces.some(({ incomplete }) => incomplete), answered.length > 3]).toEqual([
      30,
      false,
      true,
    ]);
    for (const { root } of answered) expect(root.end - root.children.at(-1).end).toBeLessThan(5e6);
  });
});

test("etcd's steps lie end to end, and are estimated when time is hidden", async () => {
  expect(await childrenOf([step('a', 0, 400), step('b', 400, 1000)], 'G')).toEqual(['a 0-400', 'b 400-1000']);
  expect(await childrenOf([step('a', 50, 400), step('b', 400, 1000)], 'G')).toEqual(['a 0-350~', 'b 350-950~']);
});

test("a late klog header moves a block's start by less than a millisecond", async () => {
  const { traces } = await read(printBlock(request(0)).replace('03:29:26.021', '03:29:26.695'));
  expect(traces[0].start).toEqual({ ms: request(0).startMs, nanos: 999_000 });
});

describe('the zone', () => {
  const IST = 19_800_000;
  const inCri = (text, stamp) => text.replace(/^(?=.)/gm, `${stamp} stderr F `);
  test.each([
    ['is assumed UTC', printBlock(request(0), 'F', IST), undefined, 'assumed', '08:59:25'],
    ['comes from the option', printBlock(request(0), 'F', IST), 'Asia/Kolkata', 'option', '03:29:25'],
    [
      "is the block's own before the option's",
      printBlock(request(0, { items: [] }), 'C', IST),
      '-08:00',
      'printed',
      '03:29:25',
    ],
    [
      "comes from the wrapper's instant, not its offset",
      inCri(printBlock(request(0), 'F', IST), '2024-07-10T05:29:26+02:00'),
      undefined,
      'wrapper',
      '03:29:25',
    ],
    [
      "is the option's before the wrapper's",
      inCri(printBlock(request(0)), '2024-07-10T03:29:26Z'),
      '+01:00',
      'option',
      '02:29:25',
    ],
    [
      "ignores a shipper's late stamp",
      inCri(printBlock(request(0)), '2024-07-10T03:37:00Z'),
      undefined,
      'assumed',
      '03:29:25',
    ],
    ...['03:44:26', '03:59:26', '09:59:26'].map((clock) => [
      `ignores a stamp at ${clock}, which is no zone's offset away`,
      inCri(printBlock(request(0)), `2024-07-10T${clock}Z`),
      undefined,
      'assumed',
      '03:29:25',
    ]),
  ])('%s', async (_name, text, timezone, zone, clock) => {
    const { traces } = await read(text, { timezone });
    expect([traces[0].zone, startOf(traces[0]).slice(11, 19)]).toEqual([zone, clock]);
  });

  test.each([
    ['04:29:26', true, false],
    ['04:30:00', true, true],
    ['03:30:00', false, false],
  ])('by a stamp at %s moves the block: %s, as a guess: %s', async (clock, isMoved, isGuess) => {
    const [trace] = (await read(inCri(printBlock(request(0)), `2024-07-10T${clock}Z`))).traces;
    expect([trace.offsetMs !== 0, trace.root.estimated]).toEqual([isMoved, isGuess]);
  });

  test.each(['GMT', 'CET', 'EST', 'Egypt', 'Etc/GMT+5'])('may be %s', async (timezone) => {
    expect((await read(printBlock(request(0)), { timezone })).traces[0].zone).toBe('option');
  });

  test('makes the hour that summer time repeats a guess, unless a wrapper settles it', async () => {
    const text = printBlock(request(0, { startMs: Date.UTC(2024, 9, 27, 1, 30, 5) }), 'F', 3_600_000);
    const [bare, wrapped] = await Promise.all(
      [text, inCri(text, '2024-10-27T01:30:06Z')].map((each) => read(each, { timezone: 'Europe/Berlin' })),
    );
    expect([startOf(bare.traces[0]), bare.traces[0].root.estimated]).toEqual(['2024-10-27T00:30:05.000Z', true]);
    expect([startOf(wrapped.traces[0]), wrapped.traces[0].root.estimated]).toEqual(['2024-10-27T01:30:05.000Z', false]);
  });
});
