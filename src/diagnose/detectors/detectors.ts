import type { Detector } from '../condition.ts';
import {
  apiServerDown,
  apiServerFrozen,
  requestsHanging,
  slowInStep,
  startUp,
  watchCacheFailing,
} from './api-server.ts';
import {
  authenticationFailing,
  authenticationSlow,
  authorizationFailing,
  authorizationSlow,
  queueFull,
  slowBeforeHandler,
} from './before-handler.ts';
import { clientThrottling, heavyLists, requestStorm, retryLoop } from './clients.ts';
import { certificateInvalid, unreachable } from './connections.ts';
import { etcdCorrupt, etcdDefragmenting, etcdFull, etcdSlowDisk, etcdSlowPeers } from './etcd-health.ts';
import { etcdElections, etcdMemberDown, etcdNoQuorum } from './etcd-raft.ts';
import { apiServiceUnavailable, conversionFailing, conversionSlow, webhookFailing, webhookSlow } from './extensions.ts';
import { leaseLost } from './leases.ts';
import { backendSlow, operationSlow } from './other-programs.ts';
import { leaseExpired, notReady, slowInSample } from './snapshot.ts';
import { storeFailing, storeSlow } from './store.ts';

/** Their order decides nothing. */
export const DETECTORS: Detector[] = [
  apiServerDown,
  apiServerFrozen,
  apiServiceUnavailable,
  authenticationFailing,
  authenticationSlow,
  authorizationFailing,
  authorizationSlow,
  backendSlow,
  certificateInvalid,
  clientThrottling,
  conversionFailing,
  conversionSlow,
  etcdCorrupt,
  etcdDefragmenting,
  etcdElections,
  etcdFull,
  etcdMemberDown,
  etcdNoQuorum,
  etcdSlowDisk,
  etcdSlowPeers,
  heavyLists,
  leaseExpired,
  leaseLost,
  notReady,
  operationSlow,
  queueFull,
  requestsHanging,
  requestStorm,
  retryLoop,
  slowBeforeHandler,
  slowInSample,
  slowInStep,
  startUp,
  storeFailing,
  storeSlow,
  unreachable,
  watchCacheFailing,
  webhookFailing,
  webhookSlow,
];
