// The commands that get what a collection could not. They will be pasted, and a bundle may be a stranger's, so every name
// in them is quoted or checked.

import { posix } from 'node:path';
import { SECOND_MS } from '../../common/time.ts';
import { CONTROL_PLANE } from '../../kubernetes/programs.ts';
import type { Gap, Snapshot } from '../../model/snapshot.ts';
import { safeInCommand, said } from './phrases.ts';

type Target = Pick<Snapshot, 'context' | 'configPath'>;

const ROLE = 'klogtrace-collect';
const MORE_OF: Partial<Record<Gap['reason'], string>> = { timeout: '--request-timeout 2m', full: '--max-size 8GiB' };

export function logInCheck(target: Target): string {
  return `kubectl ${flagsOf(target)} get --raw /version`;
}

export function collectAgain({ reason }: Gap, snapshot: Snapshot): string {
  const pods = (snapshot.pods ?? []).map((choice) => `--pods=${quoted(choice)}`);
  return said(['klogtrace collect', flagsOf(snapshot), `--since ${sinceOf(snapshot)}`, ...pods, MORE_OF[reason]]).join(
    ' ',
  );
}

export function grantTo(user = 'USER'): string {
  return `kubectl create clusterrolebinding ${ROLE} --clusterrole=${ROLE} --user=${quoted(user)}`;
}

/** For gaps of one sort. */
export function fromNodes(gaps: [Gap, ...Gap[]]): string {
  const [{ unseen, path }] = gaps;
  // ssh gives it to a second shell, which would undo any quotes.
  const file = path && /^\/[\w./-]+$/.test(path) ? path : '/PATH';
  const fetch = (node: string): string => {
    if (unseen === 'audit-log') return `ssh ${node} sudo cat ${file} > audit-${node}.log`;
    const [directory, name] = unseen === 'audit-rotations' ? [posix.dirname(file), 'audit'] : ['/var/log/pods', 'pods'];
    return `ssh ${node} sudo tar -cz ${directory} > ${name}-${node}.tar.gz`;
  };
  const [only = '', ...others] = new Set(gaps.map(({ node }) => safeInCommand(node)));
  return others.length === 0 ? fetch(only) : `for node in ${[only, ...others].join(' ')}; do ${fetch('$node')}; done`;
}

export function journalOf(gaps: Gap[], snapshot: Snapshot): string {
  return journal(
    gaps.flatMap(({ name }) => (name ? safeInCommand(name) : CONTROL_PLANE)),
    snapshot,
  );
}

/** Capitals stand for what the kubeconfig does not say. */
export function exportOf(snapshot: Snapshot): string {
  const { name, cluster, region, project } = snapshot.platform ?? {};
  const known = (value: string | undefined, standIn: string): string =>
    value === safeInCommand(value) ? value : standIn;
  const [clusterName, since] = [known(cluster, 'CLUSTER'), sinceOf(snapshot)];
  switch (name) {
    case 'eks':
      return `aws logs filter-log-events --region ${known(region, 'REGION')} --log-group-name /aws/eks/${clusterName}/cluster --log-stream-name-prefix kube- --start-time ${Date.parse(since)} > eks.json`;
    case 'gke':
      return `gcloud logging read 'resource.type=("k8s_control_plane_component" OR "k8s_cluster") resource.labels.cluster_name="${clusterName}" resource.labels.location="${known(region, 'LOCATION')}" timestamp>="${since}"' --project ${known(project, 'PROJECT')} --format=json > gke.json`;
    case 'aks':
      return `az monitor log-analytics query --workspace WORKSPACE_ID --analytics-query 'AKSControlPlane | where TimeGenerated >= datetime(${since}) and _ResourceId endswith "/managedclusters/${clusterName}" | order by TimeGenerated asc' > aks.json`;
    default:
      return journal(['k3s'], snapshot);
  }
}

function journal(units: string[], { since }: Snapshot): string {
  const from = Math.floor(Date.parse(since) / SECOND_MS);
  return `journalctl ${units.map((unit) => `-u ${unit}`).join(' ')} -o json --all --since @${from} > journal.log`;
}

function sinceOf({ since }: Snapshot): string {
  return new Date(since).toISOString().replace(/\.\d+Z$/, 'Z');
}

function flagsOf({ context, configPath }: Target): string {
  return said([configPath && `--kubeconfig=${quoted(configPath)}`, `--context=${quoted(context)}`]).join(' ');
}

function quoted(word: string): string {
  return /^[\w./:@-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}
