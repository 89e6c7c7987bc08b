// The verdict on each recorded example, from all its logs and from one alone.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { diagnose } from '../../src/index.ts';
import { findingsOf } from '../support/incident.js';
import { ROOT } from '../support/processes.js';

/** The cause from all logs, from the API server's, and from the audit log; then the culprit and the harm from all. */
const VERDICTS = [
  ['authentication', ['authentication', 'none', 'authentication'], undefined, 'delays'],
  ['authorization', ['authorization', 'none', 'authorization'], undefined, 'delays'],
  ['conversion', Array(3).fill('conversion-webhook'), 'widgets.apps.example.com', 'delays'],
  ['etcd-disk', Array(3).fill('etcd'), undefined, 'delays'],
  ['flood', ['queueing', 'none', 'queueing'], expect.stringMatching(/^system:serviceaccount:/), 'failures'],
  ['frozen', ['apiserver', 'unknown', 'apiserver'], undefined, 'delays'],
  ['healthy', Array(3).fill('none'), undefined, 'none'],
  ['huge-list', Array(3).fill('client'), expect.stringMatching(/:inventory$/), 'delays'],
  ['webhook', Array(3).fill('admission-webhook'), 'images.security.example.com', 'failures'],
];

describe.each(VERDICTS)('%s', (name, [ofAll, ofServer, ofAudit], culprit, harm) => {
  const from = (...logs) => findingsOf(logs.map((log) => join(ROOT, 'examples/incidents', name, `${log}.log`)));

  test('from all its logs', async () => {
    const findings = await from('apiserver', 'audit', 'etcd');
    expect([findings.cause.id, findings.cause.culprit, findings.harm]).toEqual([ofAll, culprit, harm]);
  });

  test('has no lead but its culprit, and is over', async () => {
    const { incidents } = await from('apiserver', 'audit', 'etcd');
    const leads = incidents.flatMap(({ cause, changes }) => changes.rises.filter(({ user }) => user !== cause.culprit));
    expect([leads, incidents.some(({ harm, mayGoOn }) => harm === 'failures' && mayGoOn)]).toEqual([[], false]);
  });

  test('from one log', async () => {
    expect((await from('apiserver')).cause.id).toBe(ofServer);
    expect((await from('audit')).cause.id).toBe(ofAudit);
  });
});

describe.each([
  ['etcd-full', ['etcd-full', 'lease-lost kube-controller-manager', 'lease-lost kube-scheduler'], 137],
  [
    'leader-killed',
    ['etcd-member-down cp-2', 'etcd-unreachable 127.0.0.1:21006', 'etcd-slow', 'etcd-failing', 'etcd-elections'],
    4,
  ],
])('the chain %s', (name, chain, serverErrors) => {
  const path = (file = '') => join(ROOT, 'examples/chains', name, file);

  test('is one incident, from all its logs', async () => {
    const { incidents } = await diagnose(path());
    expect(incidents).toMatchObject([{ harm: 'failures', mayGoOn: false, impact: { serverErrors } }]);
    expect(incidents[0].conditions.map(({ id, subject = '' }) => `${id} ${subject}`.trim())).toEqual(chain);
  });

  test.each(['audit.log', 'kube-apiserver.log', 'etcd-1.log'])('is put down to etcd from %s alone', async (file) => {
    expect((await diagnose(path(file))).cause.id).toBe('etcd');
  });

  test("has the same times when klog's clock is in another zone", async () => {
    const shift = (clock) => new Date(Date.parse(`1970-01-01T${clock}Z`) + 5.5 * 3_600_000).toISOString().slice(11, 19);
    const inKolkata = (text) => text.replace(/(?<=^[IWEF]\d{4} |-2026 |\()\d\d:\d\d:\d\d(?=\.)/gm, shift);
    const logs = readdirSync(path()).map((file) => [file, readFileSync(path(file), 'utf8')]);
    const shifted = logs.map(([file, text]) => [file, file.startsWith('kube-') ? inKolkata(text) : text]);
    const timesOf = ({ incidents }) =>
      incidents.flatMap(({ conditions }) => conditions.map(({ id, start }) => [id, start]));
    expect(timesOf(await findingsOf(Object.fromEntries(shifted)))).toEqual(timesOf(await diagnose(path())));
  });
});
