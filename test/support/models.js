import fc from 'fast-check';

export const SEED = 20_260_101;
export const START_MS = Date.UTC(2024, 6, 10, 3, 29, 25, 421);

const MS = 1e6;

/** An API request as 1.28 logs it: a nested etcd call with one step. Each `index` gives a different block. */
export function request(
  index,
  { startMs = START_MS + 1000 * index, ms = 600, fields = {}, items, name = 'Update' } = {},
) {
  const auditId = `${(index + 1).toString(16).padStart(8, '0')}-aada-46a4-a4c2-ecb95242b28a`;
  const all = {
    accept: 'application/vnd.kubernetes.protobuf, */*',
    'audit-id': auditId,
    client: '192.0.2.94',
    protocol: 'HTTP/2.0',
    resource: 'leases',
    scope: 'resource',
    url: `/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/node-${index % 500}`,
    'user-agent': 'kubelet/v1.28.4 (linux/amd64) kubernetes/5d1e0ab',
    verb: 'PUT',
    ...fields,
  };
  const storage = {
    'audit-id': auditId,
    key: `/leases/kube-node-lease/node-${index % 500}`,
    type: '*coordination.Lease',
  };
  return {
    number: String(1_000_000_000 + ((index * 7919) % 1e9)),
    name,
    fields: Object.entries(all),
    startMs,
    startNanos: 0,
    duration: ms * MS + 123_456,
    items: items ?? [nested('GuaranteedUpdate etcd3', 1, ms, [step('Txn call completed', 2, ms)], storage)],
  };
}

export function step(name, startMs, endMs, fields = {}) {
  return { kind: 'step', name, fields: Object.entries(fields), start: startMs * MS, end: endMs * MS, items: [] };
}

export function nested(name, startMs, endMs, items = [], fields = {}) {
  return { ...step(name, startMs, endMs, fields), kind: 'nested', items };
}

const names = fc.constantFrom(
  'Get',
  'Objects listed',
  'List(recursive=true) etcd3',
  'Écrit "là" [1]',
  'done (3 items)',
);
const values = fc.constantFrom(
  '',
  'pods',
  '::1',
  'application/json, */*',
  '/v1, Resource=pods',
  '{"encoder":"{\\"name\\":\\"json\\"}"}',
  'kubectl/v1.28 (linux/amd64) <b>&日本語',
  'object-"ns"/"x" 12ms (00:00:00.000)] more',
);
const errors = fc.constantFrom(
  '<nil>',
  'Get "https://192.0.2.1:443/api": i/o timeout',
  'denied: missing labels team:a,owner:b,err:c in &Pod{Name:x,Namespace:y}',
  'denied: \n\npolicy labels: no\n> rule 1\n  12 [a, b] 5ms (01:02:03.004)\nend',
);
const plainFields = fc.uniqueArray(fc.tuple(fc.constantFrom('key', 'type', 'user-agent', 'a.b_c'), values), {
  selector: ([key]) => key,
  maxLength: 3,
});
const nanos = (mostMs) => fc.integer({ min: 0, max: mostMs * 1000 }).map((micros) => micros * 1000 + 7);

function shapes(depth, withErrors) {
  const error = withErrors ? fc.option(errors, { freq: 2 }) : fc.constant(null);
  const common = { name: names, fields: plainFields, gap: nanos(40) };
  const stepShape = fc.record({ ...common, length: nanos(70_000), error });
  if (depth === 0) return fc.array(stepShape, { maxLength: 3 });
  const nestedShape = fc.record({ ...common, children: shapes(depth - 1, withErrors), closing: fc.option(nanos(900)) });
  return fc.array(fc.oneof(stepShape, nestedShape), { maxLength: 4 });
}

/** Lays shapes one after another, with hidden time between them. */
function layOut(list, from) {
  let at = from;
  const items = list.map(({ name, fields, gap, length, error, children, closing }) => {
    const start = at + gap;
    if (!children) {
      at = start + length;
      return { kind: 'step', name, fields: error ? [...fields, ['err', error]] : fields, start, end: at, items: [] };
    }
    const last = closing === null ? [] : [{ name: 'Request completed', fields: [], gap: 0, length: closing }];
    const inside = layOut([...children, ...last], start);
    at = inside.end;
    return { kind: 'nested', name, fields, start, end: at, items: inside.items };
  });
  return { items, end: at };
}

/** Random traces that `dialect` can print in full. */
export function modelsFor(dialect) {
  const model = fc
    .record({
      name: names,
      fields: plainFields,
      // Any time of day, or just before a new year.
      startMs: fc.oneof(
        fc.integer({ min: Date.UTC(2016, 0), max: Date.UTC(2030, 0) }),
        fc.constant(Date.UTC(2021, 11, 31, 23, 59, 58, 904)),
      ),
      startNanos: fc.integer({ min: 0, max: 900 }).map((micros) => micros * 1000),
      list: shapes(dialect === 'F' ? 2 : 0, 'DEF'.includes(dialect)),
      tail: nanos(300),
    })
    .map(({ list, tail, ...rest }) => {
      const { items, end } = layOut(list, 0);
      return { ...rest, items, duration: end + tail };
    });
  return fc
    .array(model, { minLength: 1, maxLength: 3 })
    .map((models) =>
      models.map((each, index) => ({ ...each, number: String(77 + index), startMs: each.startMs + index })),
    );
}

export const chunkSizes = fc.array(fc.oneof(fc.integer({ min: 1, max: 8 }), fc.integer({ min: 1, max: 3000 })), {
  minLength: 1,
});

export function inChunks(bytes, sizes) {
  const buffer = Buffer.from(bytes);
  const chunks = [];
  for (let at = 0, index = 0; at < buffer.length; index++) {
    chunks.push(buffer.subarray(at, at + sizes[index % sizes.length]));
    at += chunks.at(-1).length;
  }
  return chunks;
}
