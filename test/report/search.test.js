import { expect, test } from 'vitest';
import { Catalogue } from '../../src/report/page/catalogue.ts';
import { listRequests } from '../../src/report/page/listing.ts';
import { Search } from '../../src/report/page/search.ts';
import { at, print } from '../support/incident.js';
import { pageDataOf } from '../support/page-data.js';
import { auditLine, logsOf, served } from '../support/request-logs.js';

// From 03:29:25.421, and ten seconds apart but for the last.
const MODELS = [
  served(1, { at: 0, verb: 'get' }),
  served(2, { at: 10_000, user: 'system:node:a', status: 500 }),
  served(10, { at: 38_000, etcdMs: 2000, user: 'system:node:ab' }),
];
const LOGS = logsOf(MODELS);
let catalogue;

async function find(text) {
  catalogue ??= new Catalogue(await pageDataOf(LOGS));
  const { requests } = listRequests(catalogue, new Search(catalogue), { facts: {}, search: text });
  return requests.map(({ name }) => name.split('/').at(-1)).sort();
}

test.each([
  ['Trace[1020]', ['o2']],
  ['Trace[1020]: [604ms] [604ms] END', ['o2']],
  ['"msg":"trace[10] transaction"', ['o10']],
  [`audit-id:${MODELS[0].id}`, ['o1']],
  [`audit-ID="${MODELS[0].id.toUpperCase()}"`, ['o1']],
  [auditLine(MODELS[1]).text, ['o2']],
  [LOGS['api.log'].split('\n')[0], ['o1']],
  ['verb:PUT', ['o10', 'o2']],
  ['verb="GET"', ['o1']],
  ['"verb": "update",', ['o10', 'o2']],
  ['"username":"alice"', ['o1']],
  ['"code":500', ['o2']],
  ['status:5', ['o2']],
  ['5xx', ['o2']],
  ['status:2xx', ['o1', 'o10']],
  [auditLine({ ...MODELS[1], id: served(77).id }).text, []],
  ['name:o1', ['o1']],
  ['user:system:node:a', ['o2']],
  ['system:node:a', ['o10', 'o2']],
  ['client:192.0.2.1,verb:GET', ['o1']],
  ['txn O1', ['o10']],
  ['03:30:04', ['o10']],
  ['03:30:06', []],
  ['03:29', ['o1', 'o2']],
  ['I0710 03:29:36.025000', ['o2']],
  ['2024-07-10T05:29:25.5+02:00', ['o1']],
  ['"ts":"2024-07-10T03:29:25.900Z"', ['o1']],
  ['I0710 03:29:36.025000       1 trace.go:236]', ['o2']],
  ['Jul 10 03:29:36', ['o2']],
  ['(10-Jul-2024 03:29:25.422) (total time: 604ms):', ['o1']],
  ['2024-07-10 08:59:25.421 UTC+05:30', ['o1']],
  ['07-10 03:29 alice', ['o1']],
  ['2024-07-11 03:29:25', []],
  ['---"Txn call completed" 2002ms', ['o10']],
  ['2.00s', ['o10']],
  ['subresource:,namespace:shop,name:o2', ['o2']],
  ['user: alice', ['o1']],
  ['"sourceIPs":["192.0.2.1"]', ['o1', 'o10', 'o2']],
  ['Trace[1020', ['o2']],
  ['0000000baada', ['o10']],
  ['etcd.log:1', ['o1']],
  ['api.log:1', ['o1']],
  ['api.log', []],
  ['verb:DELETE', []],
  ['Trace[99]', []],
  ['(.*', []],
])('the search for %s finds %j', async (text, names) => {
  expect(await find(text)).toEqual(names);
});

test('requests that share an audit id each have an address', async () => {
  const retry = (index) => at(index, 9000 * index, 900 - index, 'a', { fields: { 'audit-id': MODELS[0].id } });
  const retries = new Catalogue(await pageDataOf({ 'api.log': print(retry(0), retry(1)) }));
  const { requests } = retries.data;
  expect(requests.map((request) => retries.at(retries.addressOf(request)).place)).toEqual(['api.log:1', 'api.log:5']);
});

test("a block that has only a URL is found by its namespace and name, and by the page's own words", async () => {
  const pod = (name) => ({
    fields: { url: `/api/v1/namespaces/kube-system/pods/${name}/status`, namespace: '', name: '' },
  });
  const stall = (index, ms, name) => [0, 1].map((late) => at(index + late, ms + late, 900, 'kubelet', pod(name)));
  const own = new Catalogue(
    await pageDataOf({ 'api.log': print(...stall(0, 0, 'a-1'), ...stall(2, 500_000, 'a-10')) }),
  );
  const countOf = (search) => listRequests(own, new Search(own), { facts: {}, search }).requests.length;
  const { title, cause } = own.incident('1');
  const counts = {
    'namespace:kube-system': 4,
    'name:a-1': 2,
    'Stall 2': 2,
    'stall 2 kubelet': 2,
    'Stall 3': 0,
    [`Stall 1: ${own.stall('1').cause}`]: 2,
    'Incident 2': 2,
    [title]: 4,
    [cause]: 4,
    [own.condition('1.1').id]: 4,
  };
  expect(Object.fromEntries(Object.keys(counts).map((search) => [search, countOf(search)]))).toEqual(counts);
});
