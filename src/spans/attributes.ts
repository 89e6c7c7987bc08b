import type { Attributes } from '@opentelemetry/api';
import type { Trace, TraceNode } from '../model/trace.ts';

const INTEGER_FIELDS = new Set(['len', 'count', 'size', 'limit']);
// Longer numbers would lose digits in JSON.
const INTEGER = /^-?\d{1,15}$/;
/** The fields of a whole request that go by OpenTelemetry's names, and those that are numbers. */
const REQUEST_NAMES = new Map(Object.entries({ user: 'user.name', status: 'http.response.status_code' }));
const REQUEST_NUMBER = /^status$|_ms$/;

/** The field that each of our other attributes is made of. */
const SOURCE_FIELDS = new Map(
  Object.entries({
    'http.request.method': 'verb',
    'url.path': 'url',
    'user_agent.original': 'user-agent',
    'client.address': 'client',
    'user.name': 'user',
    'http.response.status_code': 'status',
  }),
);

/** Whether we make an attribute of this name, which no log prints. */
export function isDerivedAttribute(name: string): boolean {
  return name.startsWith('klogtrace.') || SOURCE_FIELDS.has(name);
}

/** A report shows fields and no attributes, so there a dropped attribute takes its field with it. */
export function withSourceFields(dropped: ReadonlySet<string>): Set<string> {
  return new Set([...dropped].map((name) => SOURCE_FIELDS.get(name) ?? name));
}

export function attributesOf(node: TraceNode, trace: Trace): Attributes {
  const attributes: Attributes = {};
  for (const [key, value] of node.fields) {
    if (value === '') continue;
    // A field must pass neither for one of our own marks nor for the object's prototype.
    const name = key === '__proto__' || key.startsWith('klogtrace.') ? `field.${key}` : key;
    if (node.kind === 'request')
      attributes[REQUEST_NAMES.get(key) ?? name] = REQUEST_NUMBER.test(key) ? Number(value) : value;
    else attributes[name] = INTEGER_FIELDS.has(key) && INTEGER.test(value) ? Number(value) : value;
  }
  if (node === trace.root && trace.request) {
    const { method, path } = trace.request;
    const userAgent = node.fields.get('user-agent');
    const client = node.fields.get('client');
    if (method) attributes['http.request.method'] = method;
    if (path) attributes['url.path'] = path;
    if (userAgent) attributes['user_agent.original'] = userAgent;
    if (client) attributes['client.address'] = client;
  }
  attributes['klogtrace.kind'] = node.kind;
  if (node.kind === 'block' && trace.number) attributes['klogtrace.number'] = trace.number;
  if (node.kind === 'block' && trace.incomplete) attributes['klogtrace.incomplete'] = true;
  if (node.estimated) attributes['klogtrace.estimated'] = true;
  return attributes;
}
