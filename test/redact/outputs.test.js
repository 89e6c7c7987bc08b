import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { diagnose, readRequests, toOtlpJson, toSpans } from '../../src/index.ts';
import { Harness } from '../follow/harness.js';
import { call } from '../support/call.js';
import { printBlock } from '../support/go-printer.js';
import { klog } from '../support/incident.js';
import { request, step } from '../support/models.js';
import { pageDataOf } from '../support/page-data.js';
import { ROOT, scratch } from '../support/processes.js';
import { read } from '../support/read.js';
import { auditLine, logsOf, served, WEBHOOK } from '../support/request-logs.js';

const example = (name) => join(ROOT, 'examples/incidents', name);

/** All that leaves klogtrace for these files, by the way it leaves. */
async function outputsOf(files, dropFields = []) {
  const cwd = scratch(Object.fromEntries(Object.entries(files).map(([name, text]) => [`logs/${name}`, text])));
  const flags = [...dropFields.flatMap((key) => ['--drop-field', key]), 'logs'];
  const run = async (...args) => Object.values(await call([...args, ...flags], { cwd })).join('\n');
  const problems = [];
  const options = { dropFields, onNotice() {}, onProblem: (problem) => problems.push(problem) };
  const requests = [];
  for await (const found of readRequests(join(cwd, 'logs'), options)) requests.push(found);
  // Before the logs by the calendar, so that their conditions hold for a while.
  const judging = { hasMetrics: true, sendsIncidents: true, epochMs: () => 0 };
  const follower = new Harness(cwd, undefined, { ...judging, join: true, droppedFields: dropFields });
  await follower.run(10);
  const metrics = JSON.stringify(await follower.metrics());
  await follower.run(20);
  return {
    convert: await run('convert'),
    'convert --incidents': await run('convert', '--incidents'),
    'convert --no-join': await run('convert', '--no-join'),
    report: await run('report'),
    json: await run('report', '--json'),
    drawing: await run('report', '--trace', served(0).id),
    page: JSON.stringify(await pageDataOf(files, flags.slice(0, -1))),
    library: toOtlpJson(requests.flatMap((found) => toSpans(found))) + JSON.stringify(problems),
    diagnose: JSON.stringify(await diagnose(join(cwd, 'logs'), options)),
    follow: toOtlpJson(follower.delivered) + follower.messages.join() + metrics,
    spool: follower.spoolFiles.map((path) => readFileSync(path, 'utf8')).join(),
  };
}
const thoseWith = (outputs, text) => Object.keys(outputs).filter((name) => outputs[name].includes(text));

const HOOK_ERROR = `failed calling webhook "${WEBHOOK}": Post "https://hooks.example/SECRET?token=SECRET": EOF`;
const failed = (model, message) => auditLine(model, { responseStatus: { metadata: {}, code: 500, message } }).text;

test('no output has a password, a query, a token or the path of a webhook', async () => {
  const items = [step('Txn call failed', 0, 600, { err: 'connect to postgres://kine:SECRET@db.example:5432/k3s' })];
  const outputs = await outputsOf({
    'audit.log': failed(served(0), HOOK_ERROR),
    'api.log': [
      printBlock(request(1, { items, fields: { url: '/api/v1/pods?continue=SECRET' } })),
      klog('03:29:40.000000', `Failed calling webhook, failing open ${WEBHOOK}: got Bearer SECRET1`),
      'Trace[77]: ---"cut" err:https://u:SECRET@a.example/SECRET\n',
    ].join(''),
  });
  expect(thoseWith(outputs, 'SECRET')).toEqual([]);
  expect(thoseWith(outputs, 'https://hooks.example')).toEqual(
    expect.arrayContaining(['convert', 'json', 'page', 'follow']),
  );
});

describe('a dropped name is in no output', () => {
  const models = [0, 1, 2].map((index) =>
    served(index, { at: 100 * index, name: 'payroll', webhookMs: 2000, fails: 'open' }),
  );
  const logs = logsOf(models, 25);
  const denial = `User "alice" cannot get "payroll" in the namespace "shop": ${HOOK_ERROR}`;
  const files = {
    ...logs,
    'audit.log':
      logs['audit.log'] + failed(served(3, { name: 'payroll' }), denial) + failed(served(4, { etcdMs: 1 }), ''),
  };

  test.each([
    ['webhook', WEBHOOK],
    ['user', 'alice'],
    ['user.name', 'alice'],
    ['name', 'payroll'],
    ['namespace', 'shop'],
    ['user-agent', 'app/v1'],
    ['client', '192.0.2.1'],
    ['resource', 'configmaps'],
  ])('with --drop-field %s', async (key, name) => {
    // Alone, a call's block does not say which part of its key is a name.
    const isOfCalls = (output) => output === 'convert --no-join' && ['name', 'namespace', 'resource'].includes(key);
    expect(Object.values(files).join()).toContain(name);
    expect(thoseWith(await outputsOf(files, [key]), name).filter((output) => !isOfCalls(output))).toEqual([]);
  });
});

test('a name goes only where it stands as a word, and the words of the library stay', async () => {
  const fields = { name: 'database', url: '/api/v1/namespaces/databases/pods/database' };
  const items = [step('Object stored in database', 0, 600)];
  const [{ root, request: asked }] = (await read(printBlock(request(0, { fields, items })), { dropFields: ['name'] }))
    .traces;
  expect([asked.path, root.children[0].name]).toEqual(['/api/v1/namespaces/databases/pods/(dropped)', items[0].name]);
});

test.each([{ err: 'pods "payroll" already exists' }, { key: '/pods/shop/payroll' }])(
  "a create's name goes, though only %j has it",
  async (told) => {
    const fields = { name: '', verb: 'POST', url: '/api/v1/namespaces/shop/pods' };
    const items = [step('Write to database call failed', 0, 600, told)];
    const block = printBlock(request(0, { name: 'Create', fields, items }));
    expect(toOtlpJson((await read(block, { dropFields: ['name'] })).spans)).not.toContain('payroll');
  },
);

test('an attribute that stands beside its field can be dropped alone, in the library too', async () => {
  const [{ attributes }] = (await read(printBlock(request(0)), { dropFields: ['url.path', 'klogtrace.number'] })).spans;
  expect(['url', 'url.path', 'klogtrace.number'].filter((key) => key in attributes)).toEqual(['url']);
});

describe('dropping fields changes no verdict', () => {
  const ALL =
    'url type key resource audit-id user-agent client err webhook user name namespace status verb custom-resource-definition';
  const judgementOf = ({ cause, harm, operations, time, stalls, clients }) => ({
    cause: [cause.id, cause.basis, 'culprit' in cause],
    harm,
    operations,
    time,
    stalls: stalls.map((stall) => [stall.cause.id, stall.finishedTogether]),
    clients: clients.map(({ operations: count }) => count),
  });

  test.each(['webhook', 'conversion', 'flood', 'huge-list', 'frozen'])('of the example %s', async (name) => {
    const [whole, dropped] = [
      await diagnose(example(name)),
      await diagnose(example(name), { dropFields: ALL.split(' '), onNotice() {} }),
    ];
    expect(judgementOf(dropped)).toEqual(judgementOf(whole));
    if (whole.cause.culprit) expect(JSON.stringify(dropped)).not.toContain(whole.cause.culprit);
  });

  test.each([
    ['127.0.0.1:2379', 'unreachable'],
    ['127.0.0.1:9999', 'none'],
  ])('of a failed dial to %s, which only its port shows to be to etcd', async (address, id) => {
    const line = `grpc: addrConn.createTransport failed to connect. Err: Error while dialing: dial tcp ${address}: connect: connection refused`;
    const findings = await diagnose(Buffer.from(klog('03:29:40.000000', line)), { dropFields: ['err'] });
    expect([findings.cause.id, JSON.stringify(findings).includes(address)]).toEqual([id, false]);
  });
});

test('follow warns once of a key that it does not meet', async () => {
  const directory = scratch({ 'logs/audit.log': logsOf([served(0)])['audit.log'] });
  const harness = new Harness(directory, undefined, { join: true, droppedFields: ['usr', 'user'] });
  await harness.run(20);
  expect(harness.messages).toEqual([expect.stringMatching(/no block has a field "usr"/)]);
});

test('so does the library, at the end', async () => {
  const notices = [];
  await diagnose(example('flood'), { dropFields: ['usr', 'user'], onNotice: (notice) => notices.push(notice) });
  expect(notices).toEqual([expect.stringMatching(/no block has a field "usr"/)]);
});
