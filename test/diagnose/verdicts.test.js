// The verdict on each recorded example, from all its logs and from one alone.
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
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

  test('from one log', async () => {
    expect((await from('apiserver')).cause.id).toBe(ofServer);
    expect((await from('audit')).cause.id).toBe(ofAudit);
  });
});
