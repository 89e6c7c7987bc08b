// The lines between an API server's blocks. Their words decide what a search for markers costs, so each sort of line is
// about as common here as in real logs from --v=0 to --v=3, also those that have a marker and must be read.

const RESOURCES = [
  ['apps', 'deployments', 'Deployment'],
  ['batch', 'cronjobs', 'CronJob'],
  ['networking.k8s.io', 'ingresses', 'Ingress'],
  ['policy', 'poddisruptionbudgets', 'PodDisruptionBudget'],
  ['storage.k8s.io', 'volumeattachments', 'VolumeAttachment'],
  ['autoscaling', 'horizontalpodautoscalers', 'HorizontalPodAutoscaler'],
  ['flowcontrol.apiserver.k8s.io', 'flowschemas', 'FlowSchema'],
];

/** How many of 200 lines are of each sort, the level, and the text. */
const SORTS = [
  [30, 'I', ({ group }) => `handler.go:275] Adding GroupVersion ${group} v1 to ResourceManager`],
  [16, 'W', ({ group }) => `genericapiserver.go:744] Skipping API ${group}/v1beta1 because it has no resources.`],
  [14, 'I', ({ group, plural }) => `controller.go:624] quota admission added evaluator for: ${plural}.${group}`],
  [20, 'I', ({ n }) => `storage_rbac.go:226] created clusterrole.rbac.authorization.k8s.io/system:tenant-${n}`],
  [
    22,
    'I',
    ({ group, plural, type }) =>
      `reflector.go:436] "Caches populated" type="*v1.${type}" reflector="storage/cacher.go:/${group}/${plural}"`,
  ],
  [
    16,
    'I',
    ({ group, plural }) =>
      `store.go:1667] "Monitoring resource count at path" resource="${plural}.${group}" path="<storage-prefix>//${plural}"`,
  ],
  [10, 'I', ({ group, plural }) => `cacher.go:471] "cacher initialized" group="${group}" resource="${plural}"`],
  [12, 'I', ({ type }) => `shared_informer.go:311] Waiting for caches to sync for ${type}Controller`],
  [10, 'I', ({ n }) => `alloc.go:330] "allocated clusterIPs" service="shop/web-${n}" clusterIPs={"IPv4":"10.96.0.7"}`],
  [
    8,
    'I',
    () =>
      'healthz.go:311] informer-sync,poststarthook/rbac/bootstrap-roles,poststarthook/apiservice-registration-controller check failed: readyz',
  ],
  [
    8,
    'W',
    ({ n }) => `watcher.go:245] watch chan error: etcdserver: mvcc: required revision ${n} has been compacted [retry]`,
  ],
  [
    8,
    'E',
    ({ group }) =>
      `controller.go:146] "Unhandled Error" err="loading OpenAPI spec for \\"v1.${group}\\" failed with: ResponseCode: 503, Header: map[Content-Type:[text/plain]]" logger="UnhandledError"`,
  ],
  [
    12,
    'I',
    ({ n, id, group, plural }) =>
      `httplog.go:134] "HTTP" verb="GET" URI="/apis/${group}/v1/namespaces/shop/${plural}/web-${n}" latency="${n % 30}.5${n % 997}ms" userAgent="kubelet/v1.28.4 (linux/amd64)" audit-ID="${id}" srcIP="192.0.2.7:41822" apf_pl="workload-low" apf_fs="service-accounts" apf_iseats=1 apf_fseats=0 apf_additionalLatency="0s" apf_execution_time="1.2${n % 997}ms" resp=200`,
  ],
  [
    8,
    'I',
    ({ n }) =>
      `apf_controller.go:493] "Update CurrentCL" plName="workload-high" seatDemandHighWatermark=3 seatDemandAvg=0.0${n} seatDemandStdev=0.1${n} seatDemandSmoothed=4.${n} fairFrac=2.25 currentCL=98 concurrencyDenominator=98 backstop=false`,
  ],
  [
    4,
    'W',
    ({ n }) =>
      `logging.go:55] [core] [Channel #${n} SubChannel #${n + 1}]grpc: addrConn.createTransport failed to connect to {Addr: "127.0.0.1:2379", ServerName: "127.0.0.1:2379", }. Err: connection error: desc = "transport: Error while dialing: dial tcp 127.0.0.1:2379: operation was canceled"`,
  ],
  [
    1,
    'I',
    ({ group }) =>
      `available_controller.go:460] "changing APIService availability" name="v1.${group}" newStatus="True"`,
  ],
  [
    1,
    'W',
    () =>
      'dispatcher.go:214] Failed calling webhook, failing open policy.example.com: failed calling webhook "policy.example.com": Post "https://policy.shop.svc:443/mutate?timeout=10s": no endpoints available for service "policy"',
  ],
];
const DECK = SORTS.flatMap(([count, level, print]) => Array(count).fill({ level, print }));
/** It has no factor in common with the deck's size, so it deals every line and mixes the sorts. */
const STRIDE = 77;

export function auditIdOf(index) {
  return `${((index * 2_654_435_761) % 2 ** 32).toString(16).padStart(8, '0')}-7c1d-4e0b-93f6-5b2d8a41c0e7`;
}

/** `2024-07-10T03:29:25.421337Z` */
export function stampAt(ms) {
  return new Date(ms).toISOString().replace('Z', `${String(Math.floor((ms % 1) * 1000)).padStart(3, '0')}Z`);
}

/** At --v=3 nearly every line is a fast request's. These are short, so there are many of them. */
const HTTPLOG = {
  level: 'I',
  print: ({ n, id, plural }) =>
    `httplog.go:132] "HTTP" verb="GET" URI="/api/v1/${plural}/web-${n % 1000}" latency="${n % 30}.${n % 997}ms" userAgent="kubelet/v1.28.4" audit-ID="${id.slice(0, 18)}" resp=200`,
};

export const httplogLine = (index, atMs) => lineOf(HTTPLOG, index, atMs);
export const mixedLine = (index, atMs) => lineOf(DECK[(index * STRIDE) % DECK.length], index, atMs);

function lineOf({ level, print }, index, atMs) {
  const [group, plural, type] = RESOURCES[index % RESOURCES.length];
  const stamp = stampAt(atMs);
  const header = `${level}${stamp.slice(5, 7)}${stamp.slice(8, 10)} ${stamp.slice(11, 26)}       1`;
  return `${header} ${print({ n: index, id: auditIdOf(index), group, plural, type })}\n`;
}
