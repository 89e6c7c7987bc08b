// A cluster's logs with a name planted wherever a log can have one. Each name has a mark that no other text has.
import fc from 'fast-check';
import { SIGNALS } from '../../src/signals/signals.ts';
import { printBlock, printEntry } from './go-printer.js';
import { nested, request, step } from './models.js';
import { klog, zap } from './plane.js';
import { eventOf, httplogLine, served } from './request-logs.js';
import { SAMPLE, sampled, timeAt } from './snapshots.js';
import { WRAPPERS } from './wrappers.js';

const MARK = 'qzx';
const NETWORK = '198.51.100';
export const PLANTED = /.{0,60}(?:qzx|198.51.100|2001:db8|7733991).{0,30}/i;

/** What Kubernetes allows in an object's name, with words that klogtrace knows among them. */
const SHAPES = ['@', '@-@', '@.@.example', 'kube-@', '@-etcd', 'default-@', 'timeout.@', '@.k8s.io', '7733991', 'v1.@'];
/** A user, a program or a file can be called anything. */
const ODD_SHAPES = [
  '@ @',
  'system:@',
  '@@example.com',
  'É@ü',
  '@/@',
  '@,@:@',
  '(@)',
  '"@"',
  'Get @',
  'https://@.example#@',
];

export const plantings = fc.record({
  shapes: fc.infiniteStream(fc.constantFrom(...SHAPES)),
  oddShapes: fc.infiniteStream(fc.constantFrom(...SHAPES, ...ODD_SHAPES)),
  wrappers: fc.shuffledSubarray(Object.keys(WRAPPERS), { minLength: 6, maxLength: 6 }),
});

/** The files, by their paths, and the names that several of them have. */
export function plant({ shapes, oddShapes, wrappers }) {
  let count = 0;
  const mark = () => MARK + (count++).toString(36);
  const name = () => shapes.next().value.replaceAll('@', mark);
  const odd = () => oddShapes.next().value.replace(/@(?!example)/g, mark);
  const names = { user: mark(), webhook: `${mark()}.example`, namespace: mark(), secret: name() };
  const { user, webhook, namespace, secret } = names;
  const [group, resource] = [`${mark()}.example`, mark()];
  const paths = () => [
    `/api/v1/namespaces/${namespace}/secrets/${secret}`,
    `/apis/${group}/v1/namespaces/${name()}/${resource}/${name()}/${name()}`,
    `/api/v1/nodes/${name()}/${name()}/${name()}`,
    `/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/${name()}`,
    `/${name()}/${name()}`,
    `/healthz/${name()}`,
  ];
  const errors = () => [
    `failed calling webhook "${webhook}": Post "https://${name()}.svc:443/${name()}?timeout=2s": dial tcp ${NETWORK}.7:443: connect: connection refused`,
    `secrets "${secret}" is forbidden: User "${odd()}" cannot get resource "${resource}" in API group "${group}" in the namespace "${namespace}"`,
    `admission webhook "${webhook}" denied the request: ${odd()} may not use ${name()} at /${name()}`,
    `conversion webhook for ${group}/v1, Kind=K${mark()} failed: x509: certificate is valid for ${name()}, ${name()}, not ${name()}`,
    `dial tcp: lookup ${name()} on [2001:db8::1]:53: no such host ${odd()}`,
    `etcdserver: request timed out ${odd()}`,
  ];

  const audit = errors().flatMap((message, kind) =>
    paths().map((path, index) => {
      const model = served(10 * kind + index, { at: 100_000 * kind + 300 * index, etcdMs: index % 2 ? 5 : 700 });
      const event = eventOf(model, {
        ...(index === 1 && { auditID: odd(), impersonatedUser: { username: odd() } }),
        requestURI: `${path}?labelSelector=${name()}`,
        verb: index === 2 ? mark() : 'update',
        user: {
          username: [user, odd(), `system:serviceaccount:${namespace}:${name()}`, `system:node:${name()}`][index % 4],
          groups: [odd()],
        },
        sourceIPs: [`${NETWORK}.${index}`],
        userAgent: index % 2 ? odd() : `${name()}/v1.2.3-${name()} (${name()}) kubernetes/${name()}`,
        objectRef: { resource, namespace, name: name() },
        responseStatus: { metadata: {}, message, code: [500, 500, 503, 200, 401, 429][index] },
      });
      Object.assign(event.annotations, {
        'failed-open.a': name(),
        [`apiserver.latency.k8s.io/${MARK}`]: '5ms',
        [name()]: odd(),
      });
      return `${JSON.stringify(event)}\n`;
    }),
  );

  const blockAt = (index, err) => {
    const everyField = 'accept api-group api-version name namespace protocol resource scope subresource verb key type';
    const fields = Object.fromEntries([...everyField.split(' '), mark()].map((key) => [key, name()]));
    const call = { configuration: name(), webhook, resource: `${group}/v1, Resource=${resource}`, UID: name() };
    const items = [
      nested('Call mutating webhook', 1, 300, [step('Request completed', 1, 300)], call),
      nested('GuaranteedUpdate etcd3', 300, 600, [step('Txn call failed', 300, 600, { err })], {
        key: `/${group}/${resource}/${name()}`,
        type: `*${mark()}.K${mark()}`,
      }),
      step(`Fetched ${name()}`, 600, 1900, { [mark()]: name() }),
    ];
    const usual = {
      count: mark(),
      url: paths()[index % 6],
      'user-agent': odd(),
      client: `${NETWORK}.9`,
      'audit-id': name(),
    };
    return request(100 + index, { ms: 2000, items, fields: { ...(index % 2 && fields), ...usual } });
  };
  const ofOthers = (index, blockName) => ({
    ...request(index, { name: blockName, items: [step(name(), 0, 600)] }),
    fields: [],
  });
  const blocks = [
    ...errors().map((err, index) => printBlock(blockAt(index, err))),
    printBlock(ofOthers(200, `Update ${paths()[0]}`), 'B'),
    printBlock(ofOthers(300, `Reflector ${name()}/a.go:12 ListAndWatch`), 'B'),
    printBlock(ofOthers(400, `Sync ${name()} for ${name()}/${name()}`)),
    `Trace[77]: ---"${odd()}\n`,
    httplogLine({ ...served(500, { status: 500 }), path: paths()[1] })
      .text.replace('app/v1', name())
      .replace('workload-low', name()),
  ];

  const inSample = (text) =>
    `${text} ${odd()}`
      .replace(/a\.example|shop\.example|cp-1|metrics\.k8s\.io/g, name)
      .replaceAll('192.0.2', NETWORK)
      .replace('kube-system/kube-scheduler', () => `${name()}/${name()}`)
      .replace(/1a2b|3c4d/g, '7733991a');
  const signals = SIGNALS.flatMap(({ sample: [message, fields] }, index) => {
    const own = Object.entries({ reason: '', path: '/', ...fields }).map(([key, value]) => [
      key,
      typeof value === 'string' ? inSample(value) : value,
    ]);
    return [
      zap(1000 + 100 * index, inSample(message), Object.fromEntries(own)),
      zap(1001 + 100 * index, message, fields),
      klog(1002 + 100 * index, inSample(message)),
    ];
  });
  const range = {
    detail: `{range_begin:/${name()}/secrets/${namespace}/${secret}; range_end:${name()}; ${mark()}:1; }`,
    duration: '700ms',
    start: timeAt(5),
    steps: [`trace[1] '${name()}' (duration: 700ms)`],
  };

  const wrapped = wrappers.map((wrapper, index) => [
    `${odd()}.log`,
    WRAPPERS[wrapper]
      .wrap([printEntry(blockAt(600 + index, 'EOF'))])
      .replace(/api-a|cp-a|orchard|kube-system|(?<=["/m ])api(?![a-z-])/g, (word) => MARK + word),
  ]);

  const snapshot = [
    {
      format: 1,
      context: odd(),
      configPath: `/${odd()}`,
      platform: { name: 'gke', cluster: name(), region: name(), project: name() },
      pods: [`${name()}/app=${name()}`],
      since: timeAt(-3600),
      end: timeAt(111),
    },
    SAMPLE,
    ...[
      'webhook-failed',
      'webhook-slow',
      'queue-refused',
      'apiservice-unavailable',
      'check-failed',
      'lease-expired',
      'webhook-failed-earlier',
      'leader-elected',
      'node-not-ready',
      'container-restarted',
    ].map((observed) => sampled(observed, { name: name(), count: 20, outOf: 20, detail: odd() })),
    { log: `logs-by-pod/${name()}/${name()}/${name()}.log`, version: `v1.33.1-${mark()}` },
    { unseen: 'control-plane', reason: 'absent', name: name() },
    { unseen: 'pods', reason: 'absent', name: `${name()}/${name()}` },
    { unseen: 'pod-log', reason: 'failed', name: name(), node: name(), detail: odd() },
    { unseen: 'audit-log', reason: 'out-of-reach', node: name(), path: `/${name()}/audit.log` },
    { unseen: 'metrics', reason: 'forbidden', user: odd() },
  ];

  const text = (entries) => entries.map((entry) => entry.text).join('');
  const files = {
    [`${odd()}/audit-${name()}.log`]: `${audit.join('')}{"kind":"Event","apiVersion":"audit.k8s.io/v1","requestURI":"/${name()}\n`,
    [`pods/${mark()}_kube-apiserver-${mark()}_${mark()}/${mark()}/0.log`]:
      text([klog(0, `Version: v1.30.1-${mark()}`)]) + blocks.join(''),
    [`${odd()}/kube-apiserver.log`]: text([
      klog(0, `Version: v1.33.1+${mark()}`),
      ...errors().map((error, index) => klog(index, `Failed calling webhook, failing open ${webhook}: ${error}`)),
    ]),
    [`${odd()}-etcd.log`]: text([zap(6, 'trace[1] range', range), ...signals]),
    [`${odd()}.bin`]: Buffer.from('fd377a585a000000', 'hex'),
    [`${odd()}.log.gz`]: Buffer.from('1f8b0800', 'hex'),
    'cluster-snapshot.jsonl': snapshot.map((entry) => `${JSON.stringify(entry)}\n`).join(''),
    ...Object.fromEntries(wrapped),
  };
  return {
    names,
    files: Object.fromEntries(Object.entries(files).map(([path, content]) => [`${MARK}/${path}`, content])),
    directory: MARK,
  };
}
