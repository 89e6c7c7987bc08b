// Writes a control plane's logs line by line. Times are seconds after START_MS, as in the other models.
import { START_MS } from './models.js';
import { eventOf, served } from './request-logs.js';

const iso = (second) => new Date(START_MS + Math.floor(Math.round(second * 1e6) / 1000)).toISOString();
const microsOf = (second) => String(Math.round(second * 1e6) % 1000).padStart(3, '0');
const entry = (second, text) => ({ second, text: `${text}\n` });

export const zap = (second, msg, fields) =>
  entry(second, JSON.stringify({ level: 'warn', ts: iso(second), caller: 'etcdserver/server.go:1', msg, ...fields }));

export const klog = (second, text) =>
  entry(
    second,
    `E${iso(second).slice(5, 10).replace('-', '')} ${iso(second).slice(11, 23)}${microsOf(second)}       1 a.go:1] ${text}`,
  );

export const logrus = (second, msg) => entry(second, `time="${iso(second)}" level=info msg=${JSON.stringify(msg)}`);

let requestCount = 0;

/** A request that is answered in 10 ms, unless it has `etcdMs`. */
export function audited(second, { status = 200, message, path, userAgent = 'app/v1', ...given } = {}) {
  const model = served(requestCount++, { at: second * 1000, etcdMs: 5, ...given });
  const responseStatus = { metadata: {}, message, code: status };
  return entry(
    model.endAt / 1000,
    JSON.stringify(eventOf({ ...model, path: path ?? model.path }, { responseStatus, userAgent })),
  );
}

/** A request's first event, and no answer. */
export function arrived(second, given) {
  const model = { ...served(requestCount++, { at: second * 1000, ...given }), endAt: second * 1000 };
  return entry(second, JSON.stringify(eventOf(model, { stage: 'RequestReceived', responseStatus: undefined })));
}

/** `count` lines, `step` seconds apart. */
export const series = (from, count, step, write) =>
  Array.from({ length: count }, (_, index) => write(from + index * step));

export const REFUSED = (address) => `dial tcp ${address}: connect: connection refused`;
export const STARTED = (second) => [
  klog(second, 'Version: v1.30.4'),
  klog(second + 2, 'Serving securely on [::]:6443'),
];
export const failedRequest = (second, error) =>
  klog(second, `apiserver received an error that is not an metav1.Status: ${error}`);
export const failedDial = (second, address, error = REFUSED(address)) =>
  klog(second, `grpc: addrConn.createTransport failed to connect to {Addr: "${address}", }. Err: ${error}`);
export const failedWebhook = (second, name, error, policy = 'closed') =>
  klog(second, `Failed calling webhook, failing ${policy} ${name}: failed calling webhook "${name}": ${error}`);
export const lostLease = (second, error, lease = 'kube-scheduler') => [
  klog(second - 9, `Failed to update lock optimistically: ${error}, falling back to slow path`),
  klog(second, `failed to renew lease kube-system/${lease}: context deadline exceeded`),
];
export const fsync = (second, took = '1.5s') => zap(second, 'slow fdatasync', { took });
export const slowCall = (second, took = '1.5s') =>
  zap(second, 'request stats', { 'time spent': took, 'response type': '/etcdserverpb.KV/Range' });
export const election = (second, member = 'a1') => [
  zap(second, `raft.node: ${member} lost leader b2 at term 3`),
  zap(second + 0.2, `${member} became leader at term 4`),
  zap(second + 0.2, `raft.node: ${member} elected leader ${member} at term 4`),
];
