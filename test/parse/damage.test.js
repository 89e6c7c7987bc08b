import { describe, expect, test } from 'vitest';
import { reportOn } from '../support/diagnosis.js';
import { printBlock } from '../support/go-printer.js';
import { nested, request, step } from '../support/models.js';
import { idOf, log, outline, read, startOf } from '../support/read.js';

const BLOCK = printBlock(request(0));
const NEXT = printBlock(request(1));
const [HEADER, NESTED, STEP, END] = BLOCK.split('\n');
const WHOLE = ['Update 0-600', ' GuaranteedUpdate etcd3 1-600', '  Txn call completed 2-600'];
const essence = ({ spans }) =>
  spans.map((span) => [idOf(span), span.name, span.attributes, span.startTime, span.endTime]);

describe('damage that loses nothing', () => {
  const wrapAt = (width) => (text) => text.replace(new RegExp(`.{${width}}(?!\\n)`, 'g'), '$&\n');
  test.each([
    ...[50, 51, 52, 53, 54, 57, 60, 66, 67, 80, 100, 132].map((width) => [`wrapped at column ${width}`, wrapAt(width)]),
    ['wrapped at spaces before the times', (text) => text.replace(/ (?=\d+ms \(\d|\(10-Jul|\(total)/g, '\n')],
    ['newlines collapsed', (text) => text.replace(/\s+/g, ' ')],
    ['blank lines and line numbers', (text) => text.replace(/^(.+)$/gm, '  120 $1   \n')],
    ['in the frame of k9s', (text) => text.replace(/^(.+)$/gm, '│ $1      │')],
    ['as YAML entries with nothing between them', (text) => text.replace(/^(.+)$/gm, "insertId: a\ntextPayload: '$1'")],
    ['pasted twice', (text) => text + text],
    ['pasted cut, then whole', (text) => log(HEADER, NESTED) + text],
    ['pasted whole, then without its top', (text) => text + log(STEP, END) + NEXT],
    ['in the first column of a table', (text) => text.replace(/^(.+)$/gm, 'EVENTS\t$1\t1720580401000')],
    [
      'appended as UTF-16',
      (text) => Buffer.concat([Buffer.from('a title\r\n'), Buffer.from(text.replaceAll('\n', '\r\n'), 'utf16le')]),
    ],
    ['coloured by grep', (text) => text.replaceAll('Trace', '\x1b[01;31m\x1b[KTrace\x1b[m\x1b[K')],
    [
      'lines of two blocks interleaved',
      () =>
        BLOCK.split('\n')
          .map((line, index) => `${line}\n${NEXT.split('\n')[index]}\n`)
          .join(''),
    ],
  ])('%s', async (_name, damage) => {
    const damaged = await read(damage(BLOCK + NEXT));
    expect(essence(damaged)).toEqual(essence(await read(BLOCK + NEXT)));
    expect(damaged.problems).toEqual([]);
  });
});

test('an old block wrapped at spaces keeps the names of its steps', async () => {
  const text = printBlock(
    request(0, { items: [step('About to store the object in the database, slowly', 0, 600)] }),
    'C',
  );
  expect(essence(await read(text.replace(/(?=.{61})(.{1,59} )/g, '$1\n')))).toEqual(essence(await read(text)));
});

test('an old block pasted whole, and again chopped, counts once', async () => {
  const text = printBlock(request(0, { items: [step('About to write a response', 0, 100)] }), 'C');
  expect(essence(await read(text + text.slice(0, text.indexOf(' a response'))))).toEqual(essence(await read(text)));
});

test('an old block wrapped behind a prefix keeps its steps', async () => {
  const text = printBlock(request(0, { items: [step('About to write a response', 0, 600)] }), 'C').replace(
    /^(?=.)/gm,
    'Dec 25 08:51:22 cp-a kubelet[871]: ',
  );
  expect(essence(await read(text.replace(/.{80}(?!\n)/g, '$&\n')))).toEqual(essence(await read(text)));
});

describe('damage that loses lines', () => {
  test('a block cut before END keeps its steps and the total of its header', async () => {
    const { traces } = await read(log(HEADER, NESTED, STEP));
    expect([traces[0].incomplete, outline(traces[0].root)]).toEqual([true, WHOLE]);
  });

  test('what is left of a block has other ids than the whole', async () => {
    const [cut, whole] = await Promise.all([read(log(HEADER, NESTED, STEP)), read(BLOCK)]);
    expect(cut.spans.map(idOf).filter((id) => whole.spans.map(idOf).includes(id))).toEqual([]);
  });

  test('a block without its header takes its date from the nearest block, earlier or later', async () => {
    const dayBefore = printBlock(request(2, { startMs: request(0).startMs - 3 * 86_400_000 }));
    const { traces } = await read(
      `${dayBefore}${'I0708 00:00:00.000000 1 a.go:1] x\n'.repeat(9)}${log(NESTED, STEP, END)}${NEXT}`,
    );
    expect([traces[1].root.name, traces[1].root.estimated, traces[1].incomplete]).toEqual(['(unknown)', true, true]);
    expect(startOf(traces[1])).toBe('2024-07-10T03:29:25.420Z');
  });

  test("or from its wrapper's time, with no other block to ask", async () => {
    const { traces } = await read(log(NESTED, STEP, END).replace(/^(?=.)/gm, '2024-07-10T01:29:26.03Z stderr F '));
    expect([startOf(traces[0]), traces[0].zone]).toEqual(['2024-07-10T01:29:25.420Z', 'wrapper']);
  });

  test('with no date anywhere, its lines are reported and none is made up', async () => {
    const { traces, problems } = await read(log(NESTED, STEP, END));
    expect(traces).toEqual([]);
    expect(problems).toMatchObject([{ kind: 'unused-line', line: 1, lines: 3 }]);
  });

  test('a chopped line gives no span, is reported, and leaves its neighbours their parents', async () => {
    const items = [nested('outer', 0, 300, [step('lost', 0, 300)]), step('after', 300, 600)];
    const { traces, problems } = await read(printBlock(request(0, { items })).replace(/"lost" .*/, '"lost" 30>'));
    expect(outline(traces[0].root)).toEqual(['Update 0-600', ' outer 0-300~', ' after 300-600']);
    expect(traces[0].incomplete).toBe(true);
    expect(problems).toMatchObject([{ kind: 'unused-line', line: 3 }]);
  });

  test('a chopped header keeps only the fields that are whole', async () => {
    const { traces } = await read(log(HEADER.replace(/(client:192).*/, '$1>'), END) + NEXT);
    expect([...traces[0].root.fields.keys()]).toEqual(['accept', 'audit-id']);
    expect([startOf(traces[0]), traces[0].incomplete]).toEqual(['2024-07-10T03:29:25.421Z', true]);
  });

  test('a header shortened in its middle is incomplete', async () => {
    const { traces } = await read(BLOCK.replace(/client:.*verb/, 'cl...rb'));
    expect([traces[0].incomplete, outline(traces[0].root)]).toEqual([true, WHOLE]);
  });

  test('an old header alone is incomplete, since the library would have printed END', async () => {
    const { traces } = await read(printBlock(request(0, { items: [] }), 'C').split('\n')[0]);
    expect(traces[0].incomplete).toBe(true);
  });

  test('an old request is incomplete when more time is unexplained than the library hides', async () => {
    const text = printBlock(request(0, { ms: 2000, items: [step('s', 0, 900)] }), 'C');
    expect((await read(text.replace(/.*END\n/, ''))).traces[0].incomplete).toBe(true);
  });

  test("etcd's record keeps its whole steps when chopped, behind any prefix", async () => {
    const text = printBlock(request(0, { items: [step('a', 0, 100), step('b', 100, 600)] }), 'G');
    const { traces } = await read(`10.0.0.2: ${text.slice(0, text.indexOf("'b'"))}>\n`);
    expect([traces[0].incomplete, outline(traces[0].root)]).toEqual([true, ['Update 0-600', ' a 0-100~']]);
  });

  test('lines that two shippers each delivered give their spans once', async () => {
    expect(essence(await read(BLOCK.replace(/.+\n/g, '$&$&')))).toEqual(essence(await read(BLOCK)));
  });

  test('a JSON document on one line is read on past a damaged record', async () => {
    const events = (BLOCK + NEXT).split('\n').map((message) => ({ message }));
    const { traces } = await read(
      JSON.stringify({ events: events.toSpliced(4, 0, { message: 'BAD' }) }).replace('BAD', '\\q'),
    );
    expect(traces.map(({ root }) => outline(root))).toEqual([WHOLE, WHOLE]);
  });

  test("a stray END is not taken for the next run's block of the same number", async () => {
    const { traces, problems } = await read(`${END.replaceAll('600.1', '900.1')}\n${BLOCK}`);
    expect(traces.map(({ root }) => outline(root))).toEqual([WHOLE]);
    expect(problems).toHaveLength(1);
  });

  test('lines that Markdown has escaped are reported, not taken for a quiet log', async () => {
    expect((await read(BLOCK.replace(/[[\]]/g, '\\$&'))).problems).toHaveLength(4);
  });

  test('a step that is listed after its END is kept, though it lasted as long as its block', async () => {
    const [header, early, late, end] = printBlock(request(0, { items: [step('a', 0, 0), step('late', 0, 600)] })).split(
      '\n',
    );
    const { traces } = await read(log(header, early, end, late));
    expect(traces.map(({ root }) => outline(root))).toEqual([
      ['Update 0-600', ' a 0-0'],
      ['(unknown) 0-600~', ' late 0-600'],
    ]);
  });

  test('a YAML message that is cut harms no later block', async () => {
    expect(essence(await read(`insertId: a\ntextPayload: 'Try\n---\n${BLOCK}`))).toEqual(essence(await read(BLOCK)));
  });

  test('a Trace line in no known form is reported with its line', async () => {
    const { problems } = await read(`${BLOCK}I0710 03:29:27.000000 1 a.go:1] Trace[12... shortened by hand\n`);
    expect(problems).toMatchObject([{ kind: 'unused-line', file: 'stream', line: 5 }]);
  });
});

describe('log text stays text', () => {
  test('an impossible date harms no other block', async () => {
    const { traces } = await read(BLOCK.replace('10-Jul-2024', '99-Jan-0000') + NEXT);
    expect(traces.map((trace) => [startOf(trace), trace.incomplete])).toEqual([
      ['2024-07-10T03:29:25.421Z', true],
      ['2024-07-10T03:29:26.421Z', false],
    ]);
  });

  test('a field cannot pass for a prototype or for one of our marks', async () => {
    const { spans } = await read(
      BLOCK.replace('accept:', '__proto__:x,klogtrace.incomplete:true,constructor:y,accept:'),
    );
    expect(spans[0].attributes).toMatchObject({
      'field.__proto__': 'x',
      'field.klogtrace.incomplete': 'true',
      constructor: 'y',
    });
    expect(spans[0].attributes['klogtrace.incomplete']).toBeUndefined();
  });

  test('a value that quotes a Trace or repeats a key stays one value', async () => {
    const userAgent = 'x Trace[5]: "Fake",client:evil';
    const { traces } = await read(printBlock(request(0, { fields: { 'user-agent': userAgent } })));
    expect(traces.map(({ root }) => [root.fields.get('user-agent'), root.fields.get('client')])).toEqual([
      [userAgent, '192.0.2.94'],
    ]);
  });
});

test('a parallel step is a step', async () => {
  const { traces } = await read(BLOCK.replace('---', '|||'));
  expect([traces[0].incomplete, outline(traces[0].root)]).toEqual([false, WHOLE]);
});

test('pods that print the same number at the same time keep their own lines', async () => {
  const other = printBlock({ ...request(1, { ms: 900 }), number: request(0).number }).split('\n');
  const lines = BLOCK.split('\n').flatMap((line, index) => [`[pod/a/c] ${line}`, `[pod/b/c] ${other[index]}`]);
  const { traces } = await read(log(...lines));
  expect(traces.map(({ origin, root, incomplete }) => [origin.pod, outline(root).at(-1), incomplete])).toEqual([
    ['a', '  Txn call completed 2-600', false],
    ['b', '  Txn call completed 2-900', false],
  ]);
});

test('a JSON number that overflows is not quoted as Infinity', async () => {
  const fatal = (msg) => `{"level":"fatal","ts":"2024-07-10T03:29:26.021Z","caller":"wal/wal.go:805","msg":${msg}}`;
  const { findings } = await reportOn({ 'etcd.log': log(fatal('1e999'), fatal('"failed to save"')) });
  expect(findings.incidents[0].conditions[0].lines.map(({ text }) => text)).toEqual(['failed to save']);
});
