import { expect, test } from 'vitest';
import { Joiner } from '../../src/join/joiner.ts';
import { at, print } from '../support/incident.js';
import { joined, read } from '../support/read.js';

const storage = (index, offsetMs, ms) => ({
  ...at(index, offsetMs, ms, 'x', { name: 'GuaranteedUpdate etcd3', items: [] }),
  fields: [['type', '*coordination.Lease']],
});

test('a part goes to the tightest request around it, in either order, and only on its own server', async () => {
  const [part, tight, loose] = (await read(print(storage(0, 100, 800), at(1, 50, 900), at(2, 0, 2000)))).traces;
  const elsewhere = { ...part, writer: 'another server' };
  for (const blocks of [
    [part, elsewhere, tight, loose],
    [loose, tight, elsewhere, part],
  ]) {
    const requests = joined(blocks);
    expect(requests.map(({ lead }) => lead)).toEqual(blocks.filter((block) => block !== part));
    expect(requests.find(({ parts }) => parts.length > 0)).toEqual({ lead: tight, parts: [part] });
  }
});

test('a long log is held only in part, and blocks that are 10,000 apart still join', async () => {
  const [part, lead, other] = (await read(print(storage(0, 100, 800), at(1, 50, 900), at(2, 9000, 600)))).traces;
  const others = (count) => Array.from({ length: count }, () => ({ ...other }));
  const given = [];
  const joiner = new Joiner((request) => given.push(request));
  for (const block of [...others(9998), part, ...others(9999), lead, ...others(30_000)]) joiner.add(block);
  expect(given.length).toBeGreaterThan(29_000);
  expect(given.filter(({ parts }) => parts.length > 0)).toEqual([{ lead, parts: [part] }]);
  joiner.end();
  expect(given).toHaveLength(49_998);
});
