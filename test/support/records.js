// One log entry for each kind of record in each form that its program prints, with what must be read from it.
import { ETCD_SIGNALS } from '../../src/signals/etcd.ts';
import { SIGNALS } from '../../src/signals/signals.ts';
import { asShownBy, DIALECTS, printEntry } from './go-printer.js';
import { request, step } from './models.js';
import { auditLine, served } from './request-logs.js';

const INSTANT = '2024-07-10T03:29:26.021337Z';
const json = JSON.stringify;
const own = (text) => ({ klog: '', text, instant: INSTANT });

const klog = (level, text) => ({ ...own(text), klog: `${level}0710 03:29:26.021337       1 server.go:42] ` });
const klogJson = (msg, more) => own(json({ ts: 1720582166021.337, caller: 'app/server.go:42', msg, ...more }));
const zap = (msg, more) => own(json({ level: 'warn', ts: INSTANT, caller: 'wal/wal.go:805', msg, ...more }));
const zapConsole = (msg, more) => own(`${INSTANT}\twarn\twal/wal.go:805\t${msg}${more ? `\t${json(more)}` : ''}`);
const capnslog = (text) => own(`2024-07-10 03:29:26.021337 W | ${text}`);
const raft = (text) => own(`raft2024/07/10 03:29:26 INFO: ${text}`);
const logrus = (msg, more = '') => own(`time="2024-07-10T03:29:26Z" level=info msg=${json(msg)}${more}`);
const logrusJson = (msg, more) => own(json({ ...more, level: 'info', msg, time: INSTANT }));

const ofKlog = (level, text) => ({ klog: klog(level, text), JSON: klogJson(text) });
const ofZap = (msg, more) => ({ zap: zap(msg, more), "zap's console": zapConsole(msg, more) });
const ofLogrus = (msg) => ({ logrus: logrus(msg), JSON: logrusJson(msg) });
function ofStructuredKlog(level, msg, pairs) {
  const printed = Object.entries(pairs).map(([key, value]) => `${key}=${json(value)}`);
  return { 'structured klog': klog(level, `"${msg}" ${printed.join(' ')}`), 'structured JSON': klogJson(msg, pairs) };
}

const REFUSED = 'dial tcp 192.0.2.1:6443: connect: connection refused';
const GET = `Get "https://192.0.2.1:6443": ${REFUSED}`;
const CALL = 'failed calling webhook "m.example.com": Post "https://m/a?timeout=2s": context deadline exceeded';
const LIST = `failed to list *v1.Pod: ${GET}`;
const DIAL = `grpc: addrConn.createTransport failed to connect to {Addr: "192.0.2.1:2379", }. Err: connection error: desc = "transport: Error while dialing: ${REFUSED.replace('6443', '2379')}"`;
const HTTP = { verb: 'GET', URI: '/api/v1/pods', latency: '1.2s', userAgent: 'a', srcIP: '192.0.2.7:5', resp: 200 };
const TXN = {
  'start time': '2024-07-10T03:29:25.421Z',
  'time spent': '600ms',
  'response type': '/etcdserverpb.KV/Txn',
  'request content': 'compare:<target:MOD key:"/registry/pods/shop/web" mod_revision:7 >',
};
const LOST = 'raft.node: 1a2b lost leader 3c4d at term 7';
const ELECTED = 'raft.node: 1a2b elected leader 1a2b at term 8';
const SLOW_SQL = 'Slow SQL (started: 2024-07-10 03:29:24.5 +0000 UTC m=+9.1) (total time: 1.5s): SELECT 1';

const event = (signal, more) => ({ kind: 'event', event: { signal, ...more } });
const webhookFailure = (more) => ({ kind: 'webhook-failure', webhook: 'm.example.com', ...more });
const MODEL = request(0, { items: [step('a step', 0, 600)] });

/** What is read, and the entries that say it, by form. */
const SAYINGS = [
  [
    { kind: 'trace', trace: { incomplete: false, root: { name: 'Update', children: [{ name: 'a step' }] } } },
    Object.fromEntries(DIALECTS.map((dialect) => [dialect, printEntry(asShownBy(MODEL, dialect), dialect)])),
  ],
  [{ kind: 'access', access: { source: 'audit', durationMs: 605 } }, { audit: own(auditLine(served(0)).text.trim()) }],
  [
    { kind: 'access', access: { source: 'httplog', durationMs: 1200 } },
    {
      ...ofStructuredKlog('I', 'HTTP', HTTP),
      1.18: klog('I', 'verb="GET" URI="/api/v1/pods" latency=1.2s resp=200 UserAgent="a" srcIP="192.0.2.7:5":'),
      1.17: klog('I', 'GET /api/v1/pods: (1.2s) 200 [a 192.0.2.7:5]'),
    },
  ],
  [
    webhookFailure({ failedOpen: false, reason: 'context deadline exceeded', error: CALL }),
    ofKlog('W', `Failed calling webhook, failing closed m.example.com: ${CALL}`),
  ],
  [
    webhookFailure({ failedOpen: true, reason: 'context canceled' }),
    ofKlog('W', 'Context canceled when calling webhook m.example.com'),
  ],
  [
    { kind: 'list-failure', error: GET },
    {
      ...ofKlog('E', `pkg/cache/reflector.go:229: Failed to watch *v1.Pod: ${LIST}`),
      ...ofStructuredKlog('E', 'Failed to watch', { err: LIST, type: '*v1.Pod' }),
    },
  ],
  [event('dial-failed', { culprit: '192.0.2.1:2379' }), ofKlog('W', DIAL)],
  [
    event('lease-unread', { culprit: '192.0.2.1:6443' }),
    {
      ...ofKlog('E', `error retrieving resource lock kube-system/kube-scheduler: ${GET}`),
      ...ofStructuredKlog('E', 'Error retrieving lease lock', { err: GET, lock: 'kube-system/kube-scheduler' }),
    },
  ],
  [{ kind: 'version', version: 'v1.34.3' }, ofKlog('I', 'Version: v1.34.3')],
  [
    { kind: 'blocks-on' },
    { ...ofKlog('I', 'FLAG: --v="2"'), ...ofStructuredKlog('I', 'Update CurrentCL', { plName: 'exempt' }) },
  ],
  [
    event('slow-sql', { tookMs: 1500 }),
    {
      ...ofLogrus(SLOW_SQL),
      'logrus with fields': logrus('Slow SQL: SELECT 1', ' duration=1.5s'),
      'JSON with fields': logrusJson('Slow SQL: SELECT 1', { duration: '1.5s' }),
    },
  ],
  [event('sql-failed'), ofLogrus('error in txn: exec (try: 500): database is locked')],
  [{ kind: 'etcd-write', key: '/registry/pods/shop/web' }, ofZap('request stats', TXN)],
  [
    event('slow-fsync', { tookMs: 1500 }),
    {
      ...ofZap('slow fdatasync', { took: '1.5s', 'expected-duration': '1s' }),
      capnslog: capnslog('wal: sync duration of 1.5s, expected less than 1s'),
    },
  ],
  [
    event('slow-read', { tookMs: 1500 }),
    {
      ...ofZap('apply request took too long', { took: '1.5s', request: 'key:"/registry/health" ' }),
      capnslog: capnslog('etcdserver: read-only range request "key:\\"/a\\" " took too long (1.5s) to execute'),
    },
  ],
  [
    event('late-heartbeat'),
    {
      ...ofZap('leader failed to send out heartbeat on time; took too long', { to: '3c4d' }),
      capnslog: capnslog('etcdserver: failed to send out heartbeat on time (exceeded the 100ms timeout for 9ms)'),
    },
  ],
  [event('leader-lost'), { ...ofZap(LOST), capnslog: capnslog(`raft: ${LOST}`), 3.4: raft(LOST) }],
  [event('leader-elected'), { ...ofZap(ELECTED), capnslog: capnslog(`raft: ${ELECTED}`), 3.4: raft(ELECTED) }],
  [
    event('no-space'),
    {
      ...ofZap('message exceeded backend quota; database space exceeded', { quota: 1 }),
      capnslog: capnslog('etcdserver: failed to apply request, error is etcdserver: mvcc: database space exceeded'),
    },
  ],
];

export const RECORDS = SAYINGS.flatMap(([expected, forms]) =>
  Object.entries(forms).map(([form, entry]) => ({
    name: `${expected.event?.signal ?? expected.kind} as ${form}`,
    entry,
    expected,
  })),
);

/** Each row's own sample, as its program's default logger prints it. */
export const SAMPLES = SIGNALS.map((signal) => {
  const [message, fields] = signal.sample;
  const asKlog = fields ? ofStructuredKlog('E', message, fields)['structured klog'] : klog('E', message);
  const entry = ETCD_SIGNALS.includes(signal) ? zap(message, fields) : asKlog;
  return { name: message, entry, expected: event(signal.id, message.includes('1.5s') ? { tookMs: 1500 } : {}) };
});

/** A line that gives no record. */
export const ORDINARY = klog('I', '"Starting controller" name="quota"');
