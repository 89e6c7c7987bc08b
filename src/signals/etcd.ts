// etcd 3.3 to 3.7, as zap writes it and as the text of capnslog, which 3.4 still has by default.

import type { Signal } from './signal.ts';

// As zap's caller, `mvcc/index.go:214`, or at the start of capnslog's text, `I | mvcc: store.index`.
export const ETCD_PACKAGE =
  /^(?:[IWNEC] \| )?(?:etcdserver|etcdmain|embed|mvcc|rafthttp|raft|wal|v3rpc|membership|fileutil)[/:]/;

const APPLY = 'apply request took too long';
const ALARM = { alarm: 'NOSPACE', from: '1a2b' };

const SLOWNESS: Signal[] = [
  {
    id: 'slow-fsync',
    marker: 'slow fdatasync',
    pattern: /^slow fdatasync/,
    sample: ['slow fdatasync', { took: '1.5s', 'expected-duration': '1s' }],
  },
  {
    id: 'slow-fsync',
    marker: 'sync duration of',
    pattern: /^sync duration of (?<took>[^,\s]+)/,
    sample: ['sync duration of 1.5s, expected less than 1s'],
  },
  {
    id: 'late-heartbeat',
    marker: 'failed to send out heartbeat',
    pattern: /^(?:leader )?failed to send out heartbeat(?: on time \(exceeded the \S+ timeout for (?<took>[^,)\s]+))?/,
    fields: { took: 'exceeded-duration' },
    sample: ['leader failed to send out heartbeat on time; took too long', { 'exceeded-duration': '1.5s' }],
  },
  {
    id: 'slow-read-index',
    marker: 'ReadIndex response took too long',
    pattern: /^waiting for ReadIndex response/,
    sample: ['waiting for ReadIndex response took too long, retrying', { 'retry-timeout': '500ms' }],
  },
  {
    id: 'read-timed-out',
    marker: 'timed out waiting for read index',
    pattern: /^timed out waiting for read index/,
    fields: { took: 'timeout' },
    sample: ['timed out waiting for read index response (local node might have slow network)', { timeout: '1.5s' }],
  },
  {
    id: 'slow-write',
    marker: APPLY,
    pattern: /^apply request took too long/,
    where: { prefix: /^$/ },
    sample: [APPLY, { took: '1.5s', prefix: '', request: 'header:<ID:7 > txn:<>' }],
  },
  {
    id: 'slow-read',
    marker: APPLY,
    pattern: /^apply request took too long/,
    sample: [APPLY, { took: '1.5s', prefix: 'read-only range ', request: 'key:"/registry/health" ' }],
  },
  {
    id: 'slow-write',
    marker: ') to execute',
    pattern: /^request .*took too long \((?<took>[^)]+)\) to execute/,
    sample: ['request "header:<ID:7 > txn:<>" with result "size:16" took too long (1.5s) to execute'],
  },
  {
    id: 'slow-read',
    marker: ') to execute',
    pattern: /^read-only range request .*took too long \((?<took>[^)]+)\) to execute/,
    sample: ['read-only range request "key:\\"/a\\" " with result "size:5" took too long (1.5s) to execute'],
  },
  {
    id: 'slow-call',
    marker: 'request stats',
    pattern: /^request stats/,
    fields: { took: 'time spent' },
    where: { 'response type': /KV\/|LeaseGrant/ },
    sample: ['request stats', { 'time spent': '1.5s', 'response type': '/etcdserverpb.KV/Range' }],
  },
];

const RAFT: Signal[] = [
  {
    id: 'leader-lost',
    marker: 'lost leader',
    pattern: /^raft\.node: (?<member>\w+) lost leader (?<subject>\w+)/,
    sample: ['raft.node: 1a2b lost leader 3c4d at term 7'],
  },
  {
    id: 'leader-elected',
    marker: 'elected leader',
    pattern: /^raft\.node: (?<member>\w+) elected leader (?<subject>\w+)/,
    sample: ['raft.node: 1a2b elected leader 3c4d at term 8'],
  },
  {
    id: 'leader-changed',
    marker: 'changed leader from',
    pattern: /^raft\.node: (?<member>\w+) changed leader from \w+ to (?<subject>\w+)/,
    sample: ['raft.node: 1a2b changed leader from 1a2b to 3c4d at term 8'],
  },
  {
    id: 'became-leader',
    marker: 'became leader at',
    pattern: /^(?<member>\w+) became leader at term/,
    sample: ['1a2b became leader at term 8'],
  },
  {
    id: 'election-started',
    marker: 'is starting a new election',
    pattern: /^(?<member>\w+) is starting a new election/,
    sample: ['1a2b is starting a new election at term 7'],
  },
  {
    id: 'no-quorum',
    marker: 'quorum is not active',
    pattern: /^(?<member>\w+) stepped down to follower/,
    sample: ['1a2b stepped down to follower since quorum is not active'],
  },
  {
    id: 'no-quorum',
    marker: 'failed to publish local member',
    pattern: /^failed to publish local member/,
    sample: ['failed to publish local member to cluster through raft', { error: 'etcdserver: request timed out' }],
  },
  {
    id: 'handover',
    marker: 'to transfer leadership',
    pattern: /^(?<member>\w+) \[term \d+\] starts to transfer leadership/,
    sample: ['1a2b [term 7] starts to transfer leadership to 3c4d'],
  },
  {
    id: 'handover',
    marker: 'received MsgTimeoutNow',
    pattern: /^(?<member>\w+) \[term \d+\] received MsgTimeoutNow/,
    sample: ['1a2b [term 7] received MsgTimeoutNow from 3c4d and starts an election to get leadership.'],
  },
];

const PEERS: Signal[] = [
  {
    // A plain TCP probe is rejected too.
    id: 'handshake-failed',
    marker: 'rejected connection',
    pattern: /^rejected connection.*(?:x509: |remote error: tls: [a-z]+ certificate)/,
    fault: 'certificate',
    sample: ['rejected connection on client endpoint', { error: 'x509: certificate has expired or is not yet valid' }],
  },
  {
    id: 'peer-down',
    marker: 'became inactive',
    pattern: /^peer (?:(?<subject>\w+) )?became inactive/,
    fields: { subject: 'peer-id' },
    sample: ['peer became inactive (message send to peer failed)', { 'peer-id': '3c4d', error: 'unexpected EOF' }],
  },
  {
    id: 'peer-down',
    marker: 'prober detected unhealthy',
    pattern: /^prober detected unhealthy status/,
    fields: { subject: 'remote-peer-id' },
    sample: ['prober detected unhealthy status', { 'remote-peer-id': '3c4d', error: 'connection refused' }],
  },
  {
    id: 'peer-down',
    marker: 'health check for peer',
    pattern: /^health check for peer (?<subject>\w+) could not connect/,
    sample: ['health check for peer 3c4d could not connect: dial tcp 192.0.2.3:2380: i/o timeout'],
  },
  {
    id: 'peer-back',
    marker: 'became active',
    pattern: /^peer (?:(?<subject>\w+) )?became active/,
    fields: { subject: 'peer-id' },
    sample: ['peer became active', { 'peer-id': '3c4d' }],
  },
  {
    id: 'peer-congested',
    marker: 'buffer is full',
    pattern: /^dropped (?:internal )?Raft message since/,
    fields: { subject: 'remote-peer-id' },
    where: { 'remote-peer-active': /true/ },
    sample: [
      'dropped internal Raft message since sending buffer is full',
      { 'remote-peer-id': '3c4d', 'remote-peer-active': true },
    ],
  },
];

const DATABASE: Signal[] = [
  {
    id: 'no-space',
    marker: 'NOSPACE',
    pattern: /^(?:alarm raised|serving \/health false)/,
    where: { alarm: /NOSPACE/ },
    sample: ['alarm raised', ALARM],
  },
  {
    id: 'no-space',
    marker: 'NOSPACE',
    pattern: /^alarm NOSPACE raised/,
    sample: ['alarm NOSPACE raised by peer 1a2b'],
  },
  {
    id: 'no-space',
    marker: 'exceeded backend quota',
    pattern: /^(?:applying raft )?message exceeded backend quota/,
    sample: ['message exceeded backend quota; raising alarm', { 'quota-size': '2.1 GB' }],
  },
  {
    id: 'no-space',
    marker: 'failed to apply request',
    pattern: /^failed to apply request.*(?:no space|database space exceeded)/,
    sample: ['failed to apply request', { request: 'header:<ID:7 > txn:<>', error: 'etcdserver: no space' }],
  },
  {
    id: 'corrupt',
    marker: 'CORRUPT',
    pattern: /^(?:alarm raised|serving \/health false)/,
    where: { alarm: /CORRUPT/ },
    sample: ['alarm raised', { ...ALARM, alarm: 'CORRUPT' }],
  },
  { id: 'corrupt', marker: 'CORRUPT', pattern: /^alarm CORRUPT raised/, sample: ['alarm CORRUPT raised by peer 1a2b'] },
  {
    id: 'corrupt',
    marker: 'hash mismatch',
    pattern: /^(?:found|Detected compaction) hash mismatch/,
    sample: ['Detected compaction hash mismatch'],
  },
  {
    id: 'corrupt',
    marker: 'different hash values',
    pattern: /^found different hash values/,
    sample: ['found different hash values from remote peer', { 'remote-peer-id': '3c4d' }],
  },
  {
    id: 'corrupt',
    marker: 'failed compaction hash check',
    pattern: /^failed compaction hash check/,
    sample: ['failed compaction hash check'],
  },
  {
    id: 'defrag-started',
    marker: 'defragment',
    pattern: /^(?:starting (?:to )?defragment|defragmenting)/,
    sample: ['starting defragment'],
  },
  {
    id: 'defrag-finished',
    marker: 'defragment',
    pattern: /^(?:finished|failed to) defragment|^defragmented/,
    sample: ['finished defragmenting directory', { took: '1.5s' }],
  },
];

const LIFE: Signal[] = [
  {
    id: 'etcd-starting',
    marker: 'starting an etcd server',
    pattern: /^starting an etcd server/,
    fields: { subject: 'name' },
    sample: ['starting an etcd server', { name: 'cp-1' }],
  },
  { id: 'etcd-starting', marker: 'etcd Version:', pattern: /^etcd Version: /, sample: ['etcd Version: 3.4.16'] },
  {
    id: 'etcd-ready',
    marker: 'ready to serve client requests',
    pattern: /^ready to serve client requests/,
    sample: ['ready to serve client requests'],
  },
  {
    // 3.4 has only this one as zap.
    id: 'etcd-ready',
    marker: 'published local member',
    pattern: /^published local member to cluster/,
    sample: ['published local member to cluster through raft', { 'local-member-id': '1a2b' }],
  },
  {
    id: 'etcd-stopping',
    marker: 'shutting down',
    pattern: /^received (?:signal; |\w+ signal, )shutting down/,
    sample: ['received signal; shutting down', { signal: 'terminated' }],
  },
  {
    id: 'etcd-crashed',
    marker: 'Was the raft log corrupted',
    pattern: /^tocommit\(\d+\) is out of range/,
    sample: ['tocommit(9) is out of range [lastIndex(0)]. Was the raft log corrupted, truncated, or lost?'],
  },
  {
    id: 'etcd-crashed',
    marker: 'fatal',
    pattern: /./,
    where: { level: /^fatal$/, caller: ETCD_PACKAGE },
    sample: ['failed to save Raft hard state and entries', { level: 'fatal', error: 'no space left on device' }],
  },
];

export const ETCD_SIGNALS: Signal[] = [...SLOWNESS, ...RAFT, ...PEERS, ...DATABASE, ...LIFE];
