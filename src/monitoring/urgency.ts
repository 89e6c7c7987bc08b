// How soon each condition raises an alert, and whether that is a page.

import type { ConditionId, Harm } from '../model/incident.ts';
import type { Severity } from './rule.ts';

export interface Urgency {
  severity: Severity;
  /** It counts as holding for this long after it last did, since one that is logged now and then goes on and off. */
  window?: string;
  for?: string;
  keepFiringFor?: string;
  /** It does not count while its incident's harm is one of these. */
  quietAt: Harm[];
  /** For the summary, whose words are in the past tense. A lasting one has held for `for`, less `window` and 20 s. */
  seen: string;
}

/** etcd's alarms stay until someone disarms them, and may be logged only once. */
const ALARM: Urgency = { severity: 'critical', window: '10m', quietAt: [], seen: 'in the last 10 minutes' };
/** Nothing works meanwhile, so this waits only for a second scrape. It outlasts the effects that it keeps quiet. */
const OUTAGE: Urgency = { severity: 'critical', for: '15s', keepFiringFor: '5m', quietAt: ['none'], seen: 'just now' };
/** A rollout or a restart is over sooner. */
const FAILING: Urgency = {
  severity: 'critical',
  window: '1m',
  for: '5m',
  quietAt: ['none', 'delays'],
  seen: 'for over 3 minutes',
};
/** Later than any cause of it, whose page says more and keeps this one quiet. */
const SYMPTOM: Urgency = { ...FAILING, for: '7m', seen: 'for over 5 minutes' };

/** Once is enough. The minute lets a page for its cause come first. */
const MOMENT: Urgency = {
  severity: 'warning',
  window: '10m',
  for: '1m',
  quietAt: ['none'],
  seen: 'in the last 10 minutes',
};
/** A healthy cluster has a slow request every few minutes, so the window is short. */
const LASTING: Urgency = {
  severity: 'warning',
  window: '2m',
  for: '10m',
  quietAt: ['none'],
  seen: 'for over 7 minutes',
};
/** A healthy cluster has none of these, so a few times in a quarter of an hour is too often. */
const RECURRING: Urgency = {
  severity: 'warning',
  window: '5m',
  for: '15m',
  quietAt: ['none'],
  seen: 'for over 9 minutes',
};

/** For what hurts nobody yet, but leaves the cluster one fault from an outage, or lets requests pass unchecked. */
function evenIfHarmless(urgency: Urgency): Urgency {
  return { ...urgency, quietAt: [] };
}

/** What one stale client or one add-on can cause, such as 401s or an APIService that is down, is never a page. */
export const URGENCIES: Record<ConditionId, Urgency[]> = {
  'etcd-corrupt': [ALARM],
  'etcd-full': [ALARM],
  'etcd-no-quorum': [OUTAGE],

  'etcd-failing': [FAILING, RECURRING],
  'datastore-failing': [FAILING, RECURRING],
  'webhook-failing': [FAILING, evenIfHarmless(RECURRING)],
  'conversion-failing': [FAILING, RECURRING],
  'authorization-failing': [FAILING, RECURRING],
  'apiserver-unreachable': [SYMPTOM, RECURRING],
  'requests-hanging': [SYMPTOM, RECURRING],
  'probes-failing': [SYMPTOM, RECURRING],

  'apiserver-down': [MOMENT],
  'lease-lost': [MOMENT],

  'etcd-slow-disk': [evenIfHarmless(RECURRING)],
  'etcd-elections': [RECURRING],
  'etcd-defragmenting': [RECURRING],
  'etcd-unreachable': [RECURRING],
  'apiserver-frozen': [RECURRING],
  'watch-cache-failing': [RECURRING],
  'certificate-invalid': [RECURRING],
  'authentication-failing': [RECURRING],
  'apiservice-unavailable': [RECURRING],
  'peer-unreachable': [RECURRING],
  'requests-failing': [RECURRING],

  'etcd-member-down': [evenIfHarmless(LASTING)],
  'etcd-slow-peers': [LASTING],
  'etcd-slow': [LASTING],
  'datastore-slow': [LASTING],
  'webhook-slow': [LASTING],
  'conversion-slow': [LASTING],
  'authentication-slow': [LASTING],
  'authorization-slow': [LASTING],
  'queue-full': [LASTING],
  'slow-before-handler': [LASTING],
  'heavy-lists': [LASTING],
  'request-storm': [LASTING],
  'retry-loop': [LASTING],
  'client-throttling': [LASTING],
  'backend-slow': [LASTING],
  'operation-slow': [LASTING],
  'slow-in-step': [LASTING],
  'slow-for-several-reasons': [LASTING],
  'slow-unexplained': [LASTING],

  'start-up': [],
};
