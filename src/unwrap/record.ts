import { memoise } from '../common/collections.ts';
import { isObject, type JsonObject, scalarText } from '../common/json.ts';
import { type Origin, originOfPath } from '../kubernetes/pod-paths.ts';
import type { Content } from '../model/line.ts';
import type { Signs } from './wrapper.ts';

type Role = keyof Origin | 'message' | 'stamp' | 'writer' | 'caller' | 'partial' | 'logStream' | 'zone' | 'path';

/** What the keys of a JSON, logfmt or CSV record mean: lower case, without punctuation, the most trusted first. */
const KEYS: Record<Role, string> = {
  message: 'log textpayload message msg line logmessage logentry logs body bodystringvalue raw content',
  stamp: 'ts time timestamp realtimetimestamp timegenerated tsns timeunixnano date',
  writer: 'stream pid containerid',
  caller: 'caller sourcelocationfile',
  partial: 'p logtag',
  service: 'servicename componentname category syslogidentifier',
  logStream: 'logstreamname logstream',
  zone: 'componentlocation',
  path: 'filename logfilepath filepath',
  cluster: 'clustername cluster',
  // The last is GKE's compute.googleapis.com/resource_name.
  host: 'hostname nodename host comresourcename',
  namespace: 'namespacename podnamespace namespace',
  pod: 'podname pod pods',
  podUid: 'podid poduid',
  container: 'containername container',
};
const MEANINGS = new Map<string, KeyMeaning>();
for (const [role, keys] of Object.entries(KEYS) as [Role, string][]) {
  for (const [rank, key] of keys.split(' ').entries()) MEANINGS.set(key, { role, rank });
}
/** No shipper's key is longer. */
const LONGEST_PATH = 200;
/** The lowest wins. A known key's rank is its place in KEYS. */
const RANK = { opaque: -2000, mention: -1000, unknownKey: 50, empty: 100 };
const DEEPEST_LEVEL = 4;
const DOCKER_PIECE_BYTES = 16_384;
/** Where GKE and Fluent Bit say where a record is from. */
const SHIPPERS_OBJECTS = ['resource', 'kubernetes'];
// kube-apiserver-0a1b2c3d
const STREAM_SUFFIX = /-[\da-f]{8,32}$/;

type KeyMeaning = { role: Role; rank: number };

interface Found {
  value: string;
  rank: number;
  /** The object that has the key. */
  holder: JsonObject;
}

/** Reads a record of any shipper by what its keys are called, at any depth. Undefined when it has no message. */
export function contentOfRecord(record: JsonObject, signs: Signs): Content | undefined {
  const found = new Map<Role, Found>();
  collect(signs.isOpaqueRecord(record) ? asShipped(record) : record, '', 0, found, signs);
  const message = found.get('message');
  if (!message) return undefined;
  const get = (role: Role): string | undefined => found.get(role)?.value;
  const logStream = get('logStream');
  const fromPath = originOfPath(get('path')?.slice(-1024) ?? '');
  const container = get('container');
  const origin: Origin = {
    service: get('service') ?? container ?? logStream?.replace(STREAM_SUFFIX, ''),
    cluster: get('cluster'),
    host: get('host'),
    namespace: get('namespace'),
    pod: get('pod'),
    podUid: get('podUid'),
    container,
    ...fromPath,
  };
  return {
    text: message.value,
    // A GKE entry that names no machine has only its zone to tell replicas apart.
    writer: logStream ?? (found.has('zone') ? `${origin.service}/${get('zone')}` : get('writer')),
    origin,
    // A spreadsheet's time column can be called anything.
    stamps: found.has('stamp') ? [get('stamp')] : Object.values(record),
    caller: get('caller'),
    isPartial: get('partial') === 'P' || isDockerPiece(record),
    record: message.holder,
    isOpaque: message.rank === RANK.opaque,
  };
}

/** Sets an opaque record apart from what a shipper has added to it, whose keys alone say who wrote it. */
function asShipped(record: JsonObject): JsonObject {
  const added = Object.entries(record).filter(([key]) => isKnownKey(key) || SHIPPERS_OBJECTS.includes(key));
  return { shipper: Object.fromEntries(added), record };
}

export function isKnownKey(key: string): boolean {
  return (meaningOfKey(key) ?? meaningOfPath(key)) !== null;
}

/** Docker cuts a long line into full pieces, and only the last ends in a newline. */
function isDockerPiece({ log, stream, _p, logtag }: JsonObject): boolean {
  if (typeof log !== 'string' || !stream || _p || logtag || log.endsWith('\n')) return false;
  return Math.abs(Buffer.byteLength(log) - DOCKER_PIECE_BYTES) < 8;
}

function collect(holder: JsonObject, holderKey: string, level: number, found: Map<Role, Found>, signs: Signs): void {
  for (const key of Object.keys(holder)) {
    const raw = holder[key];
    if (signs.isOpaqueRecord(raw)) found.set('message', { value: '', rank: RANK.opaque, holder: raw });
    else if (isObject(raw) && level < DEEPEST_LEVEL) collect(raw, key, level + 1, found, signs);
    const value = textOf(raw);
    if (value === undefined) continue;
    const path = holderKey === '' ? key : `${holderKey}.${key}`;
    const meaning = path.length > LONGEST_PATH ? null : (meaningOfKey(key) ?? meaningOfPath(path));
    // What we look for is the message under whatever key it stands. So is any log line, if no known key has one.
    const isMention = typeof raw === 'string' && signs.either.test(value);
    const role = isMention ? 'message' : (meaning?.role ?? (signs.logLineStart.test(value) ? 'message' : undefined));
    if (!role || (value === '' && role !== 'message')) continue;
    const rank = (meaning?.rank ?? RANK.unknownKey) + (value === '' ? RANK.empty : 0) + (isMention ? RANK.mention : 0);
    if (rank < (found.get(role)?.rank ?? Infinity)) found.set(role, { value, rank, holder });
  }
}

/** The last parts of a nested or dotted name decide: `kubernetes.pod.name` and `labels.pod_name` are both `podname`. */
const meaningOfPath = memoise((path): KeyMeaning | null => {
  const parts = path.split('.').slice(-2);
  return lookUp(parts.join('')) ?? lookUp(parts.at(-1)?.replace(/ ?[[(].*/s, '') ?? '') ?? null;
});
const meaningOfKey = memoise((key) => lookUp(key) ?? null);

function lookUp(name: string): KeyMeaning | undefined {
  return MEANINGS.get(name.toLowerCase().replace(/[^a-z]/g, ''));
}

function textOf(value: unknown): string | undefined {
  if (typeof value === 'string') return value;
  if (typeof value === 'number') return scalarText(value);
  // journalctl gives a message with colours or invalid UTF-8 as an array of bytes.
  const isBytes = Array.isArray(value) && value.length > 0 && value.every(Number.isInteger);
  return isBytes ? Buffer.from(value).toString() : undefined;
}
