import { appendFileSync, cpSync, existsSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { sum } from '../../src/common/collections.ts';
import { Pseudonyms } from '../../src/redact/pseudonyms/pseudonyms.ts';
import { at, print } from '../support/incident.js';
import { START_MS } from '../support/models.js';
import { fixture, scratch } from '../support/processes.js';
import { logsOf, served } from '../support/request-logs.js';
import { Harness } from './harness.js';
import { block, blocks, DOWN, follow, namesOf, rootsOf, setUp, UP } from './set-up.js';

const LOGS = logsOf([served(0)]);
const numbers = (from, count) => Array.from({ length: count }, (_, index) => from + index).join(' ');
const spooled = (harness) => harness.spoolFiles.map((path) => readFileSync(path, 'utf8')).join('');
const slowRequestsIn = async (harness) =>
  sum(Object.entries(await harness.metrics()), ([name, count]) => (name.startsWith('slow_requests') ? count : 0));

async function inOutage(settings = { join: true }) {
  const world = follow(LOGS, settings);
  world.harness.answer = DOWN;
  await world.harness.run(5);
  world.harness.answer = UP;
  return world;
}

describe('while the backend is down', () => {
  test('spans outlast their log and a power cut', async () => {
    const { harness, live } = setUp(blocks(0, 3));
    harness.answer = DOWN;
    await harness.run();
    rmSync(live);
    await harness.run(11);
    harness.answer = UP;
    harness.cutPower(0);
    expect([await harness.run(), harness.lossCount, harness.counts.bytesBehind]).toEqual(['0 1 2', 0, 0]);
  });

  test('a full spool leaves the rest in the log, and the metrics run on', async () => {
    const { harness, live } = setUp('', 'api.log', { spoolBytes: 20_000, hasMetrics: true });
    harness.answer = DOWN;
    for (let index = 0; index < 100; index += 5) {
      appendFileSync(live, blocks(index, 5));
      await harness.run(1);
    }
    await harness.run(20);
    expect([await slowRequestsIn(harness), harness.counts.spoolBytes < 40_000]).toEqual([100, true]);
    expect(harness.messages).toContainEqual(expect.stringContaining('the spool is full'));

    harness.answer = UP;
    expect(await harness.run(30)).toBe(numbers(0, 100));
    appendFileSync(live, block(100));
    expect([await harness.run(20), await slowRequestsIn(harness)]).toEqual([numbers(0, 101), 101]);
  });

  test('a spool of many files is sent in order after a restart, and gives its space back', async () => {
    const { harness } = setUp(blocks(0, 9000));
    harness.answer = DOWN;
    await harness.run(1);
    expect(harness.spoolFiles.length).toBeGreaterThan(1);
    expect(harness.spoolFiles.filter((path) => statSync(path).mode & 0o077)).toEqual([]);
    harness.answer = UP;
    harness.restart();
    expect([await harness.run(), harness.spoolFiles.length]).toEqual([numbers(0, 9000), 1]);
  }, 60_000);
});

test.runIf(existsSync('/proc/self/io'))('after a restart, each new line comes to be read once again', async () => {
  const bytesRead = () => Number(readFileSync('/proc/self/io', 'utf8').match(/rchar: (\d+)/)[1]);
  const { harness, live } = setUp(block(0), 'api.log', { hasMetrics: true, epochMs: () => 0 });
  await harness.run();
  harness.restart();
  await harness.run(15);
  const before = bytesRead();
  appendFileSync(live, 'an ordinary line\n'.repeat(100_000));
  await harness.run();
  expect((bytesRead() - before) / statSync(live).size).toBeCloseTo(1, 0);
});

test('a last line that a crash cut loses nothing', async () => {
  const { harness } = follow(LOGS);
  harness.answer = DOWN;
  while (harness.spoolFiles.length === 0) await harness.run(1);
  harness.answer = UP;
  harness.cutPower(300);
  await harness.run(5);
  expect(namesOf(rootsOf(harness))).toEqual(['PUT configmaps']);
});

test('a field that is now dropped is neither sent nor kept, and its request is made again', async () => {
  const { harness } = await inOutage();
  expect(spooled(harness)).toContain('user.name');
  harness.settings = { join: true, droppedFields: new Set(['user']) };
  harness.restart();
  await harness.run(5);
  expect(rootsOf(harness).map(({ attributes }) => 'user.name' in attributes)).toEqual([false]);
  expect(spooled(harness)).not.toContain('user.name');
  // Nothing tells whether all of their lines are still there.
  expect([harness.counts.filesLost, harness.messages.at(-1)]).toEqual([1, expect.stringContaining('made again')]);
});

test('spans that waited with their real names are made again under --redact', async () => {
  const { harness } = await inOutage();
  harness.settings = { join: true, pseudonyms: new Pseudonyms('a key') };
  harness.restart();
  await harness.run(5);
  expect(rootsOf(harness).map(({ attributes }) => attributes['user.name'])).toEqual([expect.stringMatching(/^user-/)]);
  expect(spooled(harness)).not.toContain('alice');
});

test('without the state, all is sent again', async () => {
  const { harness } = follow(LOGS);
  await harness.run(5);
  rmSync(join(harness.stateDirectory, 'state.json'));
  harness.delivered = [];
  harness.restart();
  await harness.run(5);
  expect(new Set(namesOf(rootsOf(harness)))).toEqual(new Set(['PUT configmaps']));
});

test('a run with --no-join sends what waits, and no block twice', async () => {
  const { harness } = await inOutage();
  harness.settings = { join: false };
  harness.restart();
  await harness.run(5);
  expect(namesOf(rootsOf(harness))).toEqual(['PUT configmaps']);
});

test('a run that sends nothing leaves what waits for one that does', async () => {
  const { harness } = await inOutage();
  for (const settings of [{ backend: undefined, hasMetrics: true }, {}]) {
    harness.follower.save();
    harness.settings = { join: true, ...settings };
    harness.restart();
    await harness.run(5);
  }
  expect(namesOf(rootsOf(harness))).toEqual(['PUT configmaps']);
});

test('a spool that cannot be written is reported, and sending goes on', async () => {
  const { harness, live } = setUp(block(0));
  const spool = join(harness.stateDirectory, 'spool');
  writeFileSync(spool, '');
  expect([await harness.run(3), harness.status.troubles]).toEqual(['0', [expect.stringContaining('cannot save')]]);
  harness.answer = DOWN;
  appendFileSync(live, block(1));
  await harness.run(3);
  rmSync(spool);
  await harness.run(3);
  harness.answer = UP;
  harness.restart();
  expect([await harness.run(3), harness.status.troubles]).toEqual([expect.stringMatching(/^0 (0 )?1$/), []]);
});

test('a spool that is deleted is counted as a loss, and stops nothing', async () => {
  const { harness, live } = setUp(block(0));
  harness.answer = DOWN;
  await harness.run(1);
  appendFileSync(live, block(1));
  await harness.run(2);
  rmSync(join(harness.stateDirectory, 'spool'), { recursive: true });
  harness.answer = UP;
  await harness.run(6);
  appendFileSync(live, block(2));
  expect([await harness.run(), harness.counts.filesLost, harness.status.troubles]).toEqual(['0 2', 1, []]);
});

/** These fixtures are what releases wrote. They must open in every later one. */
function restored(name) {
  const directory = scratch();
  cpSync(fixture(name), directory, { recursive: true });
  const statePath = join(directory, 'state/state.json');
  writeFileSync(statePath, readFileSync(statePath, 'utf8').replaceAll('/DIRECTORY', directory));
  return directory;
}

test('state of format 2 has its spool sent whole, and its incident not told again', async () => {
  const settings = { join: true, hasMetrics: true, sendsIncidents: true, epochMs: () => START_MS + 150_000 };
  const harness = new Harness(restored('state-2'), undefined, settings);
  await harness.run(30);
  const [request, incident, condition, ...more] = harness.delivered;
  expect([incident.links[0].context, condition.events.length, more]).toEqual([request.spanContext(), 2, []]);
  expect([await harness.metrics(), harness.messages]).toEqual([{}, []]);
});

describe('state of format 1', () => {
  const stateOf = ({ stateDirectory }) => JSON.parse(readFileSync(join(stateDirectory, 'state.json'), 'utf8'));

  function withJournal(change = (text) => text, settings = {}) {
    const { harness, directory } = follow(LOGS, { join: true, ...settings });
    const journal = join(harness.stateDirectory, 'joined.jsonl');
    const state = { version: 1, paths: [join(directory, 'logs')], logs: [] };
    writeFileSync(join(harness.stateDirectory, 'state.json'), JSON.stringify(state));
    writeFileSync(journal, change(readFileSync(fixture('joined-1.jsonl'), 'utf8')));
    harness.restart();
    return { harness, journal };
  }

  test('goes on where it was, as format 2', async () => {
    const directory = restored('state-1');
    appendFileSync(join(directory, 'logs/api.log'), print(at(2, 2000, 600)).match(/.*END\n/)[0]);
    const harness = new Harness(directory, undefined, { join: true, hasMetrics: true });
    expect([await harness.run(5), harness.messages, stateOf(harness).version]).toEqual(['2', [], 2]);
  });

  test('has only what its journal had not delivered sent, and as it was, though the backend is down at first', async () => {
    const { harness, journal } = withJournal();
    harness.answer = DOWN;
    await harness.run(5);
    harness.answer = UP;
    harness.cutPower(0);
    await harness.run(5);
    expect([namesOf(harness.delivered), existsSync(journal)]).toEqual([['PUT configmaps'], false]);
  });

  test("gives up its journal's secrets", async () => {
    const secret = '$&"err":"dial postgres://kine:SECRET@db:5432/k3s",';
    const { harness } = withJournal((text) => text.replaceAll('"attributes":{', secret));
    await harness.run(5);
    expect(harness.delivered.map(({ attributes }) => attributes.err)).toEqual(['dial postgres://db:5432']);
    expect(spooled(harness)).not.toContain('SECRET');
  });

  test('has its request made again if a field is now dropped', async () => {
    const { harness } = withJournal(undefined, { droppedFields: new Set(['user']) });
    await harness.run(5);
    expect(rootsOf(harness).map(({ name, attributes }) => [name, 'user.name' in attributes])).toEqual([
      ['PUT configmaps', false],
    ]);
  });
});
