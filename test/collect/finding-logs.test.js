import { expect, test } from 'vitest';
import { auditPathOf, settingsOf } from '../../src/collect/api-server-flags.ts';
import { rotationsIn } from '../../src/collect/node-files.ts';

function server(command, mounts = {}, namespace = 'kube-system') {
  const volumes = Object.values(mounts).map((path) => ({ name: path, hostPath: { path } }));
  const volumeMounts = Object.entries(mounts).map(([mountPath, name]) => ({ name, mountPath, subPath: '' }));
  const pod = { metadata: { namespace }, spec: { volumes } };
  return { command, args: [], image: 'registry.example:5000/kube-apiserver:v1.33.5-rke2r1', volumeMounts, pod };
}

test.each([
  [server(['kube-apiserver']), undefined],
  [server(['--audit-log-path=-']), '-'],
  [server(['--audit-log-path', '/var/log/a.log']), '/var/log/a.log'],
  [server(['--audit-log-path=/var/log/../../etc/a.log']), '/etc/a.log'],
  [server(['sh', '-c', 'exec kube-apiserver --audit-log-path="/var/log/a.log" 2>&1']), '/var/log/a.log'],
  [
    server(['--audit-log-path=/out/k/a.log'], { '/out': '/data', '/out/k': '/var/log/k', '/ou': '/b' }),
    '/var/log/k/a.log',
  ],
  [server(['--audit-log-path=/var/log/a.log'], { '/var/log/a.log': '/data/a.log' }), '/data/a.log'],
  [server(['bash'], {}, 'openshift-kube-apiserver'), '/var/log/kube-apiserver/audit.log'],
])("the audit log's path on its node, case %#", (container, path) => expect(auditPathOf(container)).toBe(path));

test("an API server's version and verbosity come from its pod", () => {
  expect(settingsOf(server(['--v=4', '-v', '2']))).toEqual({ version: 'v1.33.5', verbosity: 2 });
  expect(settingsOf(server(['--vmodule=trace=2']))).toEqual({ verbosity: 0 });
});

test.each([
  ['audit.log', ['audit-2026-07-10T04-00-00.000.log', 'audit-2026-07-10T03-00-00.000.log.gz']],
  ['audit.json', ['audit-2026-07-10T04-00-00.000.json', 'audit-2026-07-10T03-00-00.000.json.gz']],
  ['audit.log', ['audit.log.1', 'audit.log.2.gz', 'audit.log.10.gz']],
  ['1.log', ['1.log.20260710-040000', '1.log.20260710-030000.gz']],
])('the rotations of %s are %j', (live, rotations) => {
  const others = ['0.log.20260710-020000', 'kube-audit.log', 'audit/', 'termination.log', '../audit.log.3'];
  const listing = [live, ...others, ...rotations].sort().map((name) => `<a href="/proxy/${name}">${name}</a>`);
  expect(rotationsIn(listing.join('\n'), live).map(({ name }) => name)).toEqual(rotations);
});
