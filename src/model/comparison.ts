// What `compare --json` prints. These keys are promised; docs/reference/json.md describes them.

import type { Findings } from './findings.ts';

export interface Comparison {
  schemaVersion: number;
  verdict: string;
  evidence: string[];
  runs: RunRow[];
  worst: string;
  /** The last run has new failures, or too much slow time. */
  isRegression: boolean;
  /** It has an incident with failures, and most earlier runs have none. */
  hasNewFailures: boolean;
  /** The median of the earlier runs that can be judged. Zero when there is none. */
  baselineMsPerMinute: number;
  differences: Difference[];
  rateDifferences: RateDifference[];
}

export interface RunRow extends Pick<Findings, 'operations' | 'slowMs' | 'durationMs' | 'cause' | 'harm'> {
  name: string;
  slowMsPerMinute: number;
  /** The requests that failed in its incidents. */
  failed: number;
  /** False when its logs could have missed slow requests, so that its slow time does not clear it. */
  canBeJudged: boolean;
}

export interface Difference {
  run: string;
  by: 'cause' | 'client' | 'resource';
  name: string;
  msPerMinute: number;
  /** The median of the other runs. */
  usualMsPerMinute: number;
}

export interface RateDifference {
  run: string;
  user: string;
  perSecond: number;
  /** The median of the other runs that have an audit log. */
  usualPerSecond: number;
}
