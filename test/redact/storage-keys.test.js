import { expect, test } from 'vitest';
import { printBlock } from '../support/go-printer.js';
import { request } from '../support/models.js';
import { read } from '../support/read.js';

async function attributesWithout(key, name, fields, dialect) {
  const { spans } = await read(printBlock(request(0, { name, fields, items: [] }), dialect), { dropFields: [key] });
  return spans[0].attributes;
}

test.each([
  ['name', '/pods/shop/web', '/pods/shop/(dropped)'],
  ['namespace', '/pods/shop/web', '/pods/(dropped)/web'],
  ['name', '/minions/worker-1', '/minions/(dropped)'],
  ['namespace', '/minions/worker-1', '/minions/worker-1'],
  ['namespace', '/namespaces/shop', '/namespaces/(dropped)'],
  ['name', '/services/specs/shop/web', '/services/specs/shop/(dropped)'],
  ['namespace', '/example.com/widgets/shop/web', '/example.com/widgets/(dropped)/web'],
])('without its %s, the key %s of a lone block is %s', async (dropped, key, shown) => {
  expect((await attributesWithout(dropped, 'Create etcd3', { key })).key).toBe(shown);
  expect((await attributesWithout(dropped, 'put', { key: `/registry${key}` }, 'H')).key).toBe(`/registry${shown}`);
});

test("a list's key ends in its namespace", async () => {
  const keyWithout = async (key) => (await attributesWithout(key, 'List etcd3', { key: '/pods/shop' })).key;
  expect([await keyWithout('namespace'), await keyWithout('name')]).toEqual(['/pods/(dropped)', '/pods/shop']);
});

test("both ends of etcd's range lose their names", async () => {
  const range = { range_begin: '/registry/pods/shop/web\0', range_end: '/registry/pods/shop0' };
  expect(await attributesWithout('namespace', 'range', range, 'H')).toMatchObject({
    range_begin: '/registry/pods/(dropped)/web\0',
    range_end: '/registry/pods/(dropped)',
  });
  expect((await attributesWithout('name', 'range', range, 'H')).range_begin).toBe('/registry/pods/shop/(dropped)\0');
});

test('the next page of a list of nodes begins at a name', async () => {
  const range = { range_begin: '/registry/minions/worker-1\0', range_end: '/registry/minions0' };
  expect((await attributesWithout('name', 'range', range, 'H')).range_begin).toBe('/registry/minions/(dropped)\0');
});
