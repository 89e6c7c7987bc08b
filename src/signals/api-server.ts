// The API server's own lines. All but the change of an APIService's availability are logged at --v=0.

import type { Signal } from './signal.ts';

const REFUSED = 'dial tcp 192.0.2.1:2379: connect: connection refused';
const FAILED_CALL = 'failed calling webhook "a.example": Post "https://a.example/check": context deadline exceeded';
const NOT_A_PROBE = '(?!.*"/(?:ready|live|health)z)';

const LIFE: Signal[] = [
  { id: 'api-starting', marker: 'Version: v1', pattern: /^Version: v1\.\d/, sample: ['Version: v1.34.3'] },
  {
    id: 'api-serving',
    marker: 'Serving securely on',
    pattern: /^Serving securely on (?!\S+:1025\d)/,
    sample: ['Serving securely on [::]:6443'],
  },
  {
    id: 'api-stopping',
    marker: 'Shutting down kubernetes service',
    pattern: /^Shutting down kubernetes service endpoint reconciler/,
    sample: ['Shutting down kubernetes service endpoint reconciler'],
  },
  {
    id: 'api-crashed',
    marker: 'PostStartHook',
    pattern: /^PostStartHook \S+ failed/,
    fault: 'named',
    sample: ['PostStartHook "rbac/bootstrap-roles" failed: timed out waiting for the condition'],
  },
  {
    id: 'api-crashed',
    marker: 'Error creating leases',
    pattern: /^Error creating leases/,
    fault: 'named',
    sample: ['Error creating leases: error creating storage factory: context deadline exceeded'],
  },
  {
    id: 'api-crashed',
    marker: 'Unable to create storage backend',
    pattern: /^Unable to create storage backend/,
    fault: 'named',
    quote: /Unable to create storage backend/,
    sample: [`Unable to create storage backend: config (&{ /registry}), err (${REFUSED})`],
  },
  {
    // Every part of Kubernetes exits with this.
    id: 'command-failed',
    marker: 'command failed',
    pattern: /^command failed: /,
    fault: 'named',
    sample: ['command failed', { err: 'context deadline exceeded' }],
  },
];

const REQUESTS: Signal[] = [
  {
    // A request that times out logs this too, and is counted by the rows below.
    id: 'request-error',
    marker: 'apiserver received an error',
    pattern: /^apiserver received an error(?!.*(?:Handler timeout|context canceled|client disconnected|stream closed))/,
    fault: 'named',
    sample: [
      'Unhandled Error',
      { err: 'apiserver received an error that is not an metav1.Status: etcdserver: no leader' },
    ],
  },
  {
    id: 'request-timed-out',
    marker: 'Post-timeout activity',
    pattern: /^Post-timeout activity/,
    where: { path: /^\/(?!(?:ready|live|health)z)/ },
    sample: ['Post-timeout activity', { timeElapsed: '2ms', method: 'GET', path: '/api/v1/pods' }],
  },
  {
    id: 'request-timed-out',
    marker: 'post-timeout activity',
    pattern: new RegExp(`^post-timeout activity${NOT_A_PROBE}`),
    sample: ['post-timeout activity - time-elapsed: 2ms, GET "/api/v1/pods" result: <nil>'],
  },
  {
    id: 'response-cut',
    marker: 'unable to write a JSON response',
    pattern: /^apiserver was unable to write a JSON response: http: Handler timeout/,
    sample: ['apiserver was unable to write a JSON response: http: Handler timeout'],
  },
  {
    id: 'request-error',
    marker: 'apiserver panic',
    pattern: /^apiserver panic'd/,
    sample: ["apiserver panic'd", { method: 'GET', URI: '/api/v1/pods' }],
  },
  {
    id: 'audit-events-lost',
    marker: 'Error in audit plugin',
    pattern: /^Error in audit plugin 'log'/,
    quote: /Error in audit plugin 'log' affecting \d+ audit events/,
    sample: ["Error in audit plugin 'log' affecting 1 audit events: no space left on device"],
  },
];

const STORAGE: Signal[] = [
  {
    // A line of JSON among klog's, from etcd's client library. A caller that left proves nothing of etcd.
    id: 'etcd-call-failed',
    marker: 'retrying of unary invoker failed',
    pattern: /^retrying of unary invoker failed(?!.*code = (?:Canceled|OutOfRange|NotFound))/,
    fault: 'named',
    sample: [
      'retrying of unary invoker failed',
      { error: 'rpc error: code = Unavailable desc = etcdserver: no leader' },
    ],
  },
  {
    id: 'etcd-watch-failed',
    marker: 'watch chan error',
    pattern: /^watch chan error(?!.*compacted)/,
    fault: 'named',
    sample: ['watch chan error: etcdserver: no leader'],
  },
  {
    // A healthy server cancels its spare connections all day.
    id: 'dial-failed',
    marker: 'addrConn.createTransport failed',
    pattern: /addrConn\.createTransport failed(?!.*(?:operation was|context) canceled)/,
    fault: 'named',
    sample: [`grpc: addrConn.createTransport failed to connect to {Addr: "192.0.2.1:2379", }. Err: ${REFUSED}`],
  },
  {
    id: 'cache-failed',
    marker: 'unexpected ListAndWatch error',
    pattern: /^cacher \(\*?(?<subject>[^)]+)\): unexpected ListAndWatch error/,
    fault: 'named',
    sample: ['cacher (pods): unexpected ListAndWatch error: etcdserver: request timed out; reinitializing...'],
  },
];

const EXTENSIONS: Signal[] = [
  {
    id: 'failed-closed',
    marker: 'Failed calling webhook',
    pattern: /^Failed calling webhook, failing closed (?<culprit>[^\s:]+)/,
    fault: 'webhook',
    sample: [`Failed calling webhook, failing closed a.example: ${FAILED_CALL}`],
  },
  {
    id: 'failed-open',
    marker: 'calling webhook',
    pattern:
      /^(?:(?:Failed|Panic) calling webhook, failing open|Context canceled when calling webhook) (?<culprit>[\w.-]+)/,
    fault: 'webhook',
    sample: [`Failed calling webhook, failing open a.example: ${FAILED_CALL}`],
  },
  {
    id: 'apiservice-failed',
    marker: 'failing or missing response',
    pattern: /^(?<culprit>v\w+\.\S+) failed with: failing or missing response/,
    fault: 'apiservice',
    sample: [`v1beta1.metrics.k8s.io failed with: failing or missing response from https://192.0.2.1: ${REFUSED}`],
  },
  {
    id: 'apiservice-failed',
    marker: 'loading OpenAPI spec for',
    pattern: /^loading OpenAPI spec for "(?<culprit>[^"]+)" failed with.*ResponseCode: 503/,
    fault: 'apiservice',
    sample: ['loading OpenAPI spec for "v1beta1.metrics.k8s.io" failed with: http error: ResponseCode: 503'],
  },
  {
    id: 'apiservice-failed',
    marker: 'changing APIService availability',
    pattern: /^changing APIService availability/,
    fields: { culprit: 'name' },
    where: { newStatus: /False/ },
    fault: 'apiservice',
    sample: ['changing APIService availability', { name: 'v1beta1.metrics.k8s.io', newStatus: 'False' }],
  },
  {
    id: 'apiservice-back',
    marker: 'changing APIService availability',
    pattern: /^changing APIService availability/,
    fields: { subject: 'name' },
    sample: ['changing APIService availability', { name: 'v1beta1.metrics.k8s.io', newStatus: 'True' }],
  },
];

const ACCESS: Signal[] = [
  {
    id: 'unauthenticated',
    marker: 'Unable to authenticate the request',
    pattern: /^Unable to authenticate the request(?!.*context canceled)/,
    fault: 'credentials',
    sample: ['Unable to authenticate the request', { err: 'invalid bearer token' }],
  },
  {
    id: 'authenticator-failed',
    marker: 'webhook authenticator request',
    pattern: /^Failed to make webhook authenticator request(?!.*context canceled)/,
    fault: 'credentials',
    sample: [`Failed to make webhook authenticator request: ${REFUSED}`],
  },
  {
    id: 'authorizer-failed',
    marker: 'webhook authorizer request',
    pattern: /^Failed to make webhook authorizer request(?!.*context canceled)/,
    fault: 'named',
    sample: [`Failed to make webhook authorizer request: ${REFUSED}`],
  },
];

export const API_SERVER_SIGNALS: Signal[] = [...LIFE, ...REQUESTS, ...STORAGE, ...EXTENSIONS, ...ACCESS];
