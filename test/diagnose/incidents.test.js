// The recorded incidents, with parts of their logs taken away.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findingsOf } from '../support/incident.js';
import { audited, series } from '../support/plane.js';
import { ROOT } from '../support/processes.js';

function logsOf(incident) {
  const read = (name) => [name, readFileSync(join(ROOT, 'examples/incidents', incident, name), 'utf8')];
  return Object.fromEntries(['apiserver.log', 'audit.log', 'etcd.log'].map(read));
}

const WEBHOOK = logsOf('webhook');
/** As it would be at the default verbosity. */
const BLOCKLESS = WEBHOOK['apiserver.log'].replace(/^(?:I|Trace).*\n/gm, '');

test('webhook failures are placed in time also when no block is left', async () => {
  expect((await findingsOf(WEBHOOK, { since: '2026-12-25T15:36:08Z' })).webhookFailures).toEqual([]);
  const { webhookFailures } = await findingsOf({ ...WEBHOOK, 'apiserver.log': BLOCKLESS });
  expect(webhookFailures).toMatchObject([{ count: 8, duringStalls: 8 }]);
});

test('a webhook that fails closed did harm, though no timing is logged', async () => {
  expect(await findingsOf({ 'apiserver.log': BLOCKLESS })).toMatchObject({
    cause: { id: 'admission-webhook', culprit: 'images.security.example.com' },
    harm: 'failures',
  });
});

test("an empty log of etcd's clears nothing", async () => {
  const { evidence } = await findingsOf({ ...logsOf('etcd-disk'), 'etcd.log': '' });
  expect(evidence.join(' ')).toContain("etcd's log is empty, so it clears nothing.");
});

test('one quick call beside a flood is no second cause', async () => {
  expect((await findingsOf(logsOf('flood'))).incidents).toHaveLength(1);
});

test('a request that is slow in one incident and fails in another is denied in neither', async () => {
  const slow = series(0, 60, 1, (second) =>
    audited(second, {
      waits: { authentication: 900 },
      ...(second % 10 === 5 && { status: 500, message: 'etcdserver: no space' }),
    }),
  );
  const { incidents } = await findingsOf({ 'audit.log': slow.map(({ text }) => text).join('') });
  expect(incidents.map(({ cause }) => cause.condition).sort()).toEqual(['authentication-slow', 'etcd-full']);
  expect(incidents.flatMap(({ summary }) => summary).join()).not.toMatch(/None (was slow|of those failed)/);
});

test('of several webhooks that are slow together, none is blamed for the requests of the others', async () => {
  const { incidents } = await findingsOf([join(ROOT, 'examples/kube-apiserver.log')]);
  const slowOf = (webhook) => incidents.find(({ cause }) => cause.culprit === webhook).impact.slow;
  expect(['m1.example.com', 'm2.example.com'].map(slowOf)).toEqual([26, 16]);
});
