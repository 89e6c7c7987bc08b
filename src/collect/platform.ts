// Which platforms keep their control plane out of sight, and what their own tools call a cluster.

import type { Platform } from '../model/snapshot.ts';

interface Marks {
  context: string;
  /** Its name in the kubeconfig. */
  cluster: string;
  server: string;
  gitVersion: string;
}

/** Any of these marks a platform, and their groups say what is known of the cluster. */
const PATTERNS: Record<Platform['name'], RegExp[]> = {
  eks: [
    /^arn:aws[\w-]*:eks:(?<region>[\w-]+):\d+:cluster\/(?<cluster>[\w-]+)$/,
    /(?:^|@)(?<cluster>[\w-]+)\.(?<region>[\w-]+)\.eksctl\.io$/,
    /\.(?<region>[\w-]+)\.eks\.amazonaws\.com\b/,
    /^v[\d.]+-eks-[\da-f]{6,}$/,
  ],
  gke: [/^(?:gke|connectgateway)_(?<project>[\w.-]+?)_(?<region>[a-z\d-]+)_(?<cluster>[a-z\d-]+)$/, /^v[\d.]+-gke\./],
  aks: [/\.azmk8s\.io\b/],
  k3s: [/^v[\d.]+.*\+k3s/],
};

export function platformOf(marks: Marks): Platform | undefined {
  const texts = [marks.context, marks.cluster, marks.server, marks.gitVersion];
  for (const [name, patterns] of Object.entries(PATTERNS) as [Platform['name'], RegExp[]][]) {
    const matches = patterns.flatMap((pattern) =>
      texts.map((text) => pattern.exec(text)).filter((match) => match !== null),
    );
    // The az command gives a cluster its own name in the kubeconfig.
    const known = name === 'aks' ? { name, cluster: marks.cluster } : { name };
    if (matches.length > 0) return Object.assign(known, ...matches.map(({ groups }) => groups));
  }
  return undefined;
}
