// What an error's text names as its cause. The same words reach an audit event, the API server's log and a client's.

import { failedWebhookOf, isSqlError, unreachedAddressOf } from './errors.ts';

export type FaultId =
  | 'etcd-full'
  | 'etcd-corrupt'
  | 'no-leader'
  | 'leader-changed'
  | 'etcd-timeout'
  | 'sql'
  | 'webhook'
  | 'conversion'
  | 'apiservice'
  | 'certificate'
  | 'unreachable'
  // The API server could not reach a kubelet or a pod, for someone's logs, exec or proxy.
  | 'node'
  | 'queue-full'
  | 'cache-not-ready'
  | 'credentials';

/** Why a call to another program failed. */
export type Reason =
  | 'expired'
  | 'unknown-authority'
  | 'wrong-name'
  | 'certificate-refused'
  | 'no-endpoints'
  | 'refused'
  | 'no-connection'
  | 'timeout'
  | 'canceled'
  | 'bad-answer';

export interface Fault {
  fault?: FaultId;
  /** The webhook, custom kind, APIService or address that the error names. */
  culprit?: string;
  reason?: Reason;
}

const LONGEST_READ = 4000;

const OF_ETCD: [RegExp, FaultId][] = [
  [/database space exceeded|etcdserver: no space/, 'etcd-full'],
  [/etcdserver: corrupt cluster/, 'etcd-corrupt'],
  [/etcdserver: no leader/, 'no-leader'],
  [/etcdserver: leader changed|due to previous leader failure/, 'leader-changed'],
  [/etcdserver: (?:request timed out|too many requests)/, 'etcd-timeout'],
];

/** The first that fits counts: a dial that timed out found no connection, rather than a slow answer. */
const REASONS: [RegExp, Reason][] = [
  [/x509: certificate has expired|certificate is not yet valid/, 'expired'],
  [/x509: certificate signed by unknown authority/, 'unknown-authority'],
  [/x509: (?:certificate is (?:not )?valid for|cannot validate certificate|certificate relies on)/, 'wrong-name'],
  [/remote error: tls: (?:[a-z]+ certificate|certificate required)/, 'certificate-refused'],
  [/no endpoints available|service \\?"[^"]{1,253}" not found/, 'no-endpoints'],
  [/connection refused/, 'refused'],
  [/dial tcp|no route to host|no such host|connection reset|while waiting for connection|: EOF/, 'no-connection'],
  [/deadline exceeded|Timeout exceeded|[Tt]imed? ?out|in the time allotted/, 'timeout'],
  [/context canceled/, 'canceled'],
  [/an error on the server|currently unable to handle|received invalid webhook response/, 'bad-answer'],
];
const OF_CERTIFICATES: (Reason | undefined)[] = ['expired', 'unknown-authority', 'wrong-name', 'certificate-refused'];

// conversion webhook for shop.example.com/v1, Kind=Widget failed
const CONVERSION = /conversion webhook for (?<group>[\w.-]{1,253})\/\w{1,63}, Kind=(?<kind>[\w-]{1,63})/;
// the complete list of server APIs: metrics.k8s.io/v1beta1: stale GroupVersion discovery
const DISCOVERY = /list of server APIs: (?<group>[a-z\d-]+\.[a-z\d.-]{1,253})\/(?<version>v\w{1,20}): /;
// the server is currently unable to handle the request (get pods.metrics.k8s.io)
const UNAVAILABLE = /currently unable to handle the request \(\w+ [a-z\d-]+\.(?<group>[a-z\d-]+\.[a-z\d.-]{1,253})/;
// The only GET whose error an API server passes on bare is that for a pod's log.
const TO_NODE = /not an metav1\.Status: (?:&url\.Error\{Op:\\*"Get|.{0,40}error dialing backend)/;
// How client-go ends an error for a 401.
const UNAUTHORIZED = /: Unauthorized(?:$|, falling back)|has asked for the client to provide credentials/;
// Get "https://192.0.2.1:6443/api", and gRPC's {Addr: "192.0.2.1:2379"} or {https://192.0.2.1:2379 <nil>}
const CALLED =
  /(?:https:\/\/|Addr"?: "|connect to \{(?!\s*"?Addr))(?<address>(?:\[[\da-f:]{2,45}\]|[\w.-]{1,253})(?::\d{1,5})?)(?!:\/)/;

/** Has no `fault` for an error that names none, such as a deadline that passed. */
export function faultIn(whole: string): Fault {
  const error = whole.slice(0, LONGEST_READ);
  // A webhook that denies a request may quote anything.
  if (error.includes('denied the request')) return {};
  const reason = reasonIn(error);
  const converted = CONVERSION.exec(error)?.groups;
  if (converted) return { fault: 'conversion', culprit: `${converted.kind}.${converted.group}`, reason };
  const webhook = failedWebhookOf(error);
  if (webhook) return { fault: 'webhook', culprit: webhook, reason };
  const { group, version } = (DISCOVERY.exec(error) ?? UNAVAILABLE.exec(error))?.groups ?? {};
  if (group) return { fault: 'apiservice', culprit: version ? `${version}.${group}` : group };
  const ofStore = isSqlError(error) ? 'sql' : OF_ETCD.find(([pattern]) => pattern.test(error))?.[1];
  if (ofStore) return { fault: ofStore };
  if (TO_NODE.test(error)) return { fault: 'node', reason };
  if (UNAUTHORIZED.test(error)) return { fault: 'credentials' };
  if (isOfCertificate(reason)) return { fault: 'certificate', culprit: CALLED.exec(error)?.groups?.address, reason };
  const address = unreachedAddressOf(error);
  return address ? { fault: 'unreachable', culprit: address, reason } : { reason };
}

export function reasonIn(error: string): Reason | undefined {
  return REASONS.find(([pattern]) => pattern.test(error))?.[1];
}

export function isOfCertificate(reason: Reason | undefined): boolean {
  return OF_CERTIFICATES.includes(reason);
}
