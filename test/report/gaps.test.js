import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { platformOf } from '../../src/collect/platform.ts';
import { GAP } from '../../src/model/snapshot.ts';
import { describeGaps } from '../../src/report/wording/gaps.ts';
import { klogtrace, scratch } from '../support/processes.js';
import { bundleOf, SAMPLE } from '../support/snapshots.js';

const HEADER = { context: 'prod', since: '2026-07-10T03:00:00.250Z' };
const HIDDEN = { unseen: 'control-plane', reason: 'absent' };
const told = (gaps, header) => describeGaps({ ...HEADER, ...header, gaps });

test.each([
  [
    { cluster: 'arn:aws:eks:eu-west-1:111122223333:cluster/shop' },
    '--region eu-west-1 --log-group-name /aws/eks/shop/cluster --log-stream-name-prefix kube- --start-time 1783652400000',
  ],
  [{ context: 'ann@shop.us-east-2.eksctl.io' }, '--region us-east-2 --log-group-name /aws/eks/shop/cluster'],
  [{ server: 'https://0A1B.gr7.us-east-2.eks.amazonaws.com' }, '--region us-east-2 --log-group-name /aws/eks/CLUSTER/'],
  [{ gitVersion: 'v1.30.4-eks-a737599' }, '--region REGION'],
  [
    { cluster: 'gke_acme-prod_europe-west1-b_shop' },
    'cluster_name="shop" resource.labels.location="europe-west1-b" timestamp>="2026-07-10T03:00:00Z"\' --project acme-prod',
  ],
  [{ gitVersion: 'v1.30.5-gke.1014001' }, 'gcloud logging read'],
  [{ cluster: 'shop', server: 'https://shop-1a2b.hcp.westeurope.azmk8s.io:443' }, '"/managedclusters/shop"'],
  [{ gitVersion: 'v1.31.4+k3s1' }, 'journalctl -u k3s -o json --all --since @1783652400'],
  [{ gitVersion: 'v1.31.4+rke2r1' }, 'journalctl -u kube-apiserver -u etcd'],
])("the control plane of %j is left to its platform's own export", (marks, words) => {
  const platform = platformOf({
    context: 'prod',
    cluster: 'prod',
    server: 'https://a',
    gitVersion: 'v1.31.0',
    ...marks,
  });
  expect(told([HIDDEN], { platform })).toMatchObject([{ command: expect.stringContaining(words) }]);
});

test('what one command would get is told once', () => {
  const gaps = ['a', 'b'].flatMap((node) => [
    { unseen: 'pod-log', reason: 'timeout', name: `etcd-${node}`, node },
    { unseen: 'audit-log', reason: 'forbidden', node, path: '/var/log/audit.log' },
  ]);
  expect(told(gaps).map(({ what, command }) => [what, command])).toEqual([
    [
      'The log of etcd-a and etcd-b',
      'for node in a b; do ssh $node sudo tar -cz /var/log/pods > pods-$node.tar.gz; done',
    ],
    ['The audit log on a and b', 'for node in a b; do ssh $node sudo cat /var/log/audit.log > audit-$node.log; done'],
  ]);
});

test("no name in a stranger's bundle becomes a command", () => {
  const name = `-a'; echo RAN >&3; '$(echo RAN >&3)" \`echo RAN >&3\``;
  const { unseen, reason } = GAP.entries;
  const gaps = unseen.options.flatMap((part) =>
    reason.options.map((why) => ({ unseen: part, reason: why, name, node: name, path: `/${name}`, user: name })),
  );
  const commands = ['eks', 'gke', 'aks', undefined].flatMap((kind) => {
    const platform = kind && { name: kind, cluster: name, region: name, project: name };
    return told(gaps, { context: name, configPath: name, platform }).flatMap(({ command }) => command ?? []);
  });
  const idle = ['kubectl', 'klogtrace', 'aws', 'gcloud', 'az', 'journalctl'].map((program) => `${program}() { :; }`);
  const script = ['exec 3>&1', ...idle, 'ssh() { shift; case "$*" in *RAN*) echo RAN >&3;; esac; }', ...commands];
  expect(commands.length).toBeGreaterThan(40);
  expect(execFileSync('/bin/sh', ['-ec', script.join('\n')], { cwd: scratch(), env: { PATH: '' } }).toString()).toBe(
    '',
  );
});

test.each([
  ['report', 'stdout'],
  ['top', 'stderr'],
  ['convert', 'stderr'],
])('%s of a bundle ends its %s with what was not seen', async (command, stream) => {
  const result = await klogtrace([command, bundleOf([SAMPLE, HIDDEN], { platform: { name: 'eks' } })]);
  expect(result[stream].trimEnd().split('\n').at(-1)).toContain('aws logs filter-log-events');
  expect((result.stdout + result.stderr).match(/aws logs/g)).toHaveLength(1);
});
