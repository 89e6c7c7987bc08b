import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { renderText } from '../../src/report/text.ts';
import { analyse } from '../support/analysis.js';
import { SEED } from '../support/models.js';
import { ROOT } from '../support/processes.js';
import { auditLine, etcdLines, httplogLine, logsOf, served, serverLines } from '../support/request-logs.js';

const { FUZZ_SEED = SEED, FUZZ_RUNS = 40 } = process.env;
const HOUR_MS = 3_600_000;
/** Low enough for a hundred requests to be packed, written to a file and joined in several releases. */
const LOW = { looseRecords: 40, packedBytes: 2000, runningPieces: 500, sightings: 400 };

const requests = fc
  .array(
    fc.record({
      verb: fc.constantFrom('update', 'get'),
      etcdMs: fc.constantFrom(5, 5, 150, 700, 2500),
      webhookMs: fc.constantFrom(0, 0, 800, 2000),
      waits: fc.constantFrom({}, {}, {}, { queue: 900 }),
      status: fc.constantFrom(200, 200, 200, 429, 500),
      user: fc.constantFrom('alice', 'bob'),
      pauseMs: fc.constantFrom(311, 977, 4001, 200_003),
    }),
    { minLength: 20, maxLength: 90, size: 'max' },
  )
  .map((given) => {
    // The first two show the zone in any version.
    let at = 0;
    return [{ pauseMs: 0 }, { pauseMs: 5000 }, ...given].map(({ pauseMs, ...model }, index) => {
      const webhookMs = model.verb === 'update' ? model.webhookMs : 0;
      at += pauseMs;
      return served(index, { ...model, webhookMs, fails: webhookMs === 2000 ? 'open' : undefined, at });
    });
  });

/** What people and exports do to a log's entries. Each gives the texts of one or more files. */
const ARRANGEMENTS = {
  asWritten: (entries) => [entries],
  newestFirst: (entries) => [entries.toReversed()],
  shuffled: (entries, [a]) => [entries.map((_, index) => entries[(index * 7919 + a) % entries.length])],
  rotated: (entries, [a, b]) => [entries.slice(0, a), entries.slice(a, b), entries.slice(b)],
  laterPartFirst: (entries, [a]) => [entries.slice(a), entries.slice(0, a)],
  overlapping: (entries, [a, b]) => [entries.slice(0, b), entries.slice(a)],
  besideItsExport: (entries, [a]) => [entries.slice(a).toReversed(), entries],
};
const arrangement = fc.record({
  name: fc.constantFrom(...Object.keys(ARRANGEMENTS)),
  cuts: fc.tuple(fc.nat(100), fc.nat(100)),
});

function printLogs(models, { minor, hasHttplog, offsetMs = 0, arrangements = [] }) {
  const printers = {
    'api.log': (model) => [
      ...serverLines(model, minor, offsetMs),
      ...(hasHttplog ? [httplogLine(model, offsetMs)] : []),
    ],
    'audit.log': (model) => auditLine(model),
    'etcd.log': etcdLines,
  };
  return Object.entries(printers).map(([log, print], index) => {
    const entries = models.flatMap(print).sort((a, b) => a.atMs - b.atMs);
    const { name = 'asWritten', cuts = [] } = arrangements[index] ?? {};
    const places = cuts.map((percent) => Math.floor((percent * entries.length) / 100)).sort((a, b) => a - b);
    return [log, ...ARRANGEMENTS[name](entries, places).map((part) => part.map(({ text }) => text).join(''))];
  });
}

const VARYING = ['file', 'line', 'traceId', 'verdict', 'evidence', 'summary', 'next'];

/** All but where a line stands, its hashed id, the sentences with their clock, and a log's length by its first and last lines. */
function essenceOf({ servers, durationMs, ...findings }) {
  const facts = { ...findings, servers: servers.map(({ offsetMs, zoneAssumed, start, end, ...server }) => server) };
  return JSON.parse(JSON.stringify(facts, (key, value) => (VARYING.includes(key) ? undefined : value)));
}

/** All but the ids, which are hashes of the times as they were printed. */
function linesOf(spans) {
  const places = new Map(spans.map((span) => [span.spanContext(), `${span.name} ${span.startTime}`]));
  const lineOf = ({ name, startTime, endTime, status, attributes, parentSpanContext }) =>
    JSON.stringify([name, startTime, endTime, status, places.get(parentSpanContext), attributes]);
  return spans.map(lineOf).sort();
}

test(
  'the same requests give the same spans and findings in any order, split, overlap and zone',
  async () => {
    const setting = fc.record({
      minor: fc.constantFrom(20, 22, 25, 28),
      hasHttplog: fc.boolean(),
      offsetMs: fc.constantFrom(0, 8, 5.75, -7, -3.5).map((hours) => hours * HOUR_MS),
      arrangements: fc.tuple(arrangement, arrangement, arrangement),
      pathOrder: fc.shuffledSubarray([0, 1, 2], { minLength: 3 }),
    });
    const property = fc.asyncProperty(requests, setting, async (models, { pathOrder, ...given }) => {
      const tidy = await analyse(printLogs(models, { minor: given.minor, hasHttplog: given.hasHttplog }));
      const logs = printLogs(models, given);
      const untidy = await analyse(
        pathOrder.map((index) => logs[index]),
        { holding: LOW },
      );
      expect(tidy.findings.operations).toBe(models.filter(({ at, endAt }) => endAt - at >= 500).length);
      expect(linesOf(untidy.spans)).toEqual(linesOf(tidy.spans));
      expect([untidy.findings.operations, untidy.notices]).toEqual([tidy.findings.operations, []]);
      // Time that goes back in one file of blocks is another pod's log beginning, which changes what is a stall.
      if (given.arrangements[0].name !== 'shuffled')
        expect(essenceOf(untidy.findings)).toEqual(essenceOf(tidy.findings));
    });
    await fc.assert(property, { seed: Number(FUZZ_SEED), numRuns: Number(FUZZ_RUNS) });
  },
  1500 * FUZZ_RUNS,
);

describe('where a limit leaves pieces apart', () => {
  const piecesOf = ({ requests: found }) => found.reduce((count, { parts }) => count + 1 + parts.length, 0);

  test.each([20, 22, 25, 28])(
    'each request of 1.%i counts once, nothing is lost, and the report says so',
    async (minor) => {
      const models = Array.from({ length: 200 }, (_, index) =>
        served(index, { at: 23 * index, waits: { queue: 900 } }),
      );
      const logs = Object.entries(logsOf(models, minor));
      const [roomy, crowded] = [await analyse(logs), await analyse(logs, { holding: { runningPieces: 30 } })];
      expect([crowded.findings.operations, piecesOf(crowded)]).toEqual([200, piecesOf(roomy)]);
      expect([roomy.findings.leftApart, crowded.findings.leftApart.pieces >= 200]).toEqual([undefined, true]);
      expect(renderText(crowded.findings, 200, true)).toMatch(/\d+ pieces of 2024-07-10 03:29:26 to .* left apart/);
      expect(crowded.notices).toContainEqual(expect.stringContaining('stand alone'));
    },
  );

  test('so does each in a pipe that has one log after another', async () => {
    const logs = logsOf(Array.from({ length: 300 }, (_, index) => served(index)));
    const holding = { pipedRecords: 50, runningPieces: 90 };
    const { findings } = await analyse([['stdin', logs['api.log'] + logs['audit.log']]], { isPipe: true, holding });
    expect([findings.operations, findings.leftApart.pieces > 0]).toEqual([300, true]);
  });
});

test('a call that two requests fit stays alone after the first of them has been passed on', async () => {
  const [short, long] = [served(0), served(1, { at: 0, etcdMs: 50_000 })];
  const [call, handler] = serverLines(short, 22).map(({ text }) => text);
  // Busy with other calls, so that the long one is the likelier.
  const busy = call.replaceAll('Trace[1001]', 'Trace[1000001]');
  const others = Array.from({ length: 60 }, (_, index) => served(2 + index, { at: 700 * index, resource: 'services' }));
  const text = [call, busy, handler, serverLines(long, 22)[1].text, logsOf(others, 22)['api.log']].join('');
  const [roomy, tight] = [
    await analyse([['a', text]]),
    await analyse([['a', text]], { holding: { ...LOW, runningPieces: 60 } }),
  ];
  expect(roomy.requests.filter(({ isUnplaced }) => isUnplaced)).toHaveLength(2);
  expect(linesOf(tight.spans)).toEqual(linesOf(roomy.spans));
});

test("pods that are printed one after another join their audit logs, and none's requests meet another's", async () => {
  const pods = [0, 1, 2].map((pod) =>
    logsOf(Array.from({ length: 150 }, (_, index) => served(1000 * pod + index, { at: 10_000 * index + 3000 * pod }))),
  );
  const together = pods.map((logs, pod) => logs['api.log'].replace(/^(?=.)/gm, `[pod/api-${pod}/api] `)).join('');
  const logs = [['all.log', together], ...pods.map((own, pod) => [`audit-${pod}.log`, own['audit.log']])];
  expect((await analyse(logs, { holding: LOW })).findings).toMatchObject({ operations: 450, stalls: [] });
});

describe.each(['frozen', 'authentication', 'authorization', 'flood'])('the audit log of the example %s', (example) => {
  const read = (name) => readFileSync(join(ROOT, 'examples/incidents', example, name), 'utf8');
  const lines = read('audit.log').split(/(?<=\n)/);
  const findingsWith = async (...audits) => {
    const logs = audits.map((own, index) => [`audit-${index}`, own.join('')]);
    return (await analyse([['apiserver.log', read('apiserver.log')], ...logs])).findings;
  };
  const part = (from, to) => lines.slice(from * lines.length, to * lines.length);

  test('gives the same findings newest first', async () => {
    expect(essenceOf(await findingsWith(lines.toReversed()))).toEqual(essenceOf(await findingsWith(lines)));
  });

  test.each([
    ['in overlapping copies', [part(0, 0.7), part(0.35, 1)]],
    ['in overlapping copies, end to end', [[...part(0.35, 1), ...part(0, 0.7)]]],
    ['in pages that are each newest first', [[...part(0, 0.6).toReversed(), ...part(0.5, 1).toReversed()]]],
    ['as the pages of an export', [0, 1, 2].map((page) => part(page / 3, (page + 1) / 3).toReversed())],
    ['after a copy of its middle', [part(0.3, 0.55), lines]],
    ['beside an export of itself', [lines.toReversed(), lines]],
  ])('has the same cause and counts %s', async (_name, audits) => {
    const countsOf = ({ cause, operations, audited, users, freezes, stalls, servers }) => ({
      cause,
      operations,
      audited,
      users,
      freezes,
      counts: [stalls.length, servers.length],
    });
    expect(countsOf(await findingsWith(...audits))).toEqual(countsOf(await findingsWith(lines)));
  });
});

test('a freeze that caught no request is found wherever its log is cut or copied', async () => {
  const clients = ['a', 'b', 'c', 'd', 'e'];
  const before = Array.from({ length: 50 }, (_, index) => 100 * index);
  const starts = [...before, ...clients.map((_, index) => 7000 + index), ...before.map((ms) => ms + 7100)];
  const lines = starts.map(
    (at, index) => auditLine(served(index, { at, etcdMs: 1 }), { userAgent: clients[index % clients.length] }).text,
  );
  for (const cut of [30, 50, 52, 60]) {
    const [head, tail] = [lines.slice(0, cut).join(''), lines.slice(cut).join('')];
    for (const texts of [[head, head + tail], [tail, head], [tail + head]]) {
      const { findings } = await analyse(texts.map((text, index) => [`audit-${index}`, text]));
      expect(findings.freezes, `cut at ${cut}`).toMatchObject([{ clients: 5 }]);
    }
  }
});

test("logs that are put end to end cover the audit log's time", async () => {
  const logs = logsOf([served(0, { etcdMs: 1 }), served(1), served(2, { etcdMs: 1 })]);
  expect((await analyse([['all', Object.values(logs).join('')]])).findings.durationMs).toBeCloseTo(20_000, -2);
});
