// What a cluster said of itself when `collect` asked, and what it would not give. In a bundle each is a line of JSON.
// It has figures and names, and no prose: whoever reads the bundle judges it and words it.

import * as v from 'valibot';

const TEXT = v.pipe(v.string(), v.maxLength(4096));
const TIME = v.pipe(
  v.string(),
  v.isoTimestamp(),
  v.check((text) => Number.isFinite(Date.parse(text))),
);
const AMOUNT = v.pipe(v.number(), v.finite(), v.minValue(0));

const PLATFORM = v.object({
  name: v.picklist(['eks', 'gke', 'aks', 'k3s']),
  cluster: v.optional(TEXT),
  region: v.optional(TEXT),
  project: v.optional(TEXT),
});

export const HEADER = v.object({
  format: v.literal(1),
  context: TEXT,
  /** As --kubeconfig named it. */
  configPath: v.optional(TEXT),
  platform: v.optional(PLATFORM),
  /** As --pods named them. */
  pods: v.optional(v.array(TEXT)),
  /** The logs were asked for from then on. */
  since: TIME,
  end: TIME,
});

export const OBSERVATION = v.object({
  observed: v.picklist([
    // Between two samples of /metrics. `count` of `outOf` calls fared so.
    'sample',
    'webhook-failed',
    'webhook-failed-open',
    'webhook-slow',
    'queue-refused',
    'queue-slow',
    'etcd-failed',
    'etcd-slow',
    'requests-failed',
    'requests-slow',
    // Still so at `end`.
    'apiservice-unavailable',
    'check-failed',
    'lease-expired',
    // Of the past, and too vague for a condition.
    'webhook-failed-earlier',
    'leader-elected',
    'node-not-ready',
    'container-restarted',
  ]),
  name: v.optional(TEXT),
  start: TIME,
  end: TIME,
  count: v.optional(AMOUNT),
  outOf: v.optional(AMOUNT),
  /** What slow means here. */
  overMs: v.optional(AMOUNT),
  /** The series that was counted, or the cluster's own words. */
  detail: v.optional(TEXT),
});

/** A log that was taken. It may be empty, and seldom has its program's first lines, which say the rest. */
export const LOG = v.object({
  /** Its path in the bundle. */
  log: TEXT,
  version: v.optional(TEXT),
  verbosity: v.optional(AMOUNT),
});

export const GAP = v.object({
  unseen: v.picklist([
    'control-plane',
    'pods',
    'pod-log',
    'previous-log',
    'pod-rotations',
    'audit-log',
    'audit-rotations',
    'metrics',
    'readyz',
    'apiservices',
    'leases',
    'events',
  ]),
  reason: v.picklist([
    'forbidden',
    'logged-out',
    'unreachable',
    'timeout',
    'failed',
    'interrupted',
    'full',
    'too-many',
    'absent',
    'out-of-reach',
    'other-replicas',
  ]),
  /** A program, a pod, or what --pods asked for. */
  name: v.optional(TEXT),
  node: v.optional(TEXT),
  /** An audit log's, on its node. */
  path: v.optional(TEXT),
  /** The first line that there was room for. */
  keptFrom: v.optional(TIME),
  /** Who was forbidden. */
  user: v.optional(TEXT),
  /** kubectl's own words. */
  detail: v.optional(TEXT),
});

export type Platform = v.InferOutput<typeof PLATFORM>;
export type SnapshotHeader = v.InferOutput<typeof HEADER>;
export type Observation = v.InferOutput<typeof OBSERVATION>;
export type LogEntry = v.InferOutput<typeof LOG>;
export type Gap = v.InferOutput<typeof GAP>;

export interface Snapshot extends SnapshotHeader {
  observations: Observation[];
  gaps: Gap[];
}
