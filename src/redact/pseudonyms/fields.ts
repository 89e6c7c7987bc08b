// The fields of a span. One whose key is not known here is withheld with that key, and so is a value that does not fit it.

import type { Fields, Printed } from '../../kubernetes/operations.ts';
import { CONVERTED } from '../../kubernetes/resources.ts';
import type { Trace } from '../../model/trace.ts';
import { type Show, type Sort, sortOfObjectsIn } from './sorts.ts';

const SORTS = new Map(
  Object.entries<Sort>({
    'api-group': 'group',
    'api-version': 'apiVersion',
    'audit-id': 'auditId',
    'desired-api-version': 'text',
    'impersonated-user': 'user',
    'user-agent': 'userAgent',
    [CONVERTED]: 'resource',
    apf_fs: 'object',
    apf_pl: 'object',
    client: 'address',
    configuration: 'webhook',
    err: 'text',
    error: 'text',
    group: 'group',
    ID: 'objectInNamespace',
    method: 'verb',
    namespace: 'namespace',
    operation: 'verb',
    resource: 'resource',
    subresource: 'subresource',
    type: 'resource',
    UID: 'id',
    url: 'path',
    user: 'user',
    verb: 'verb',
    webhook: 'webhook',
  }),
);

const AMOUNT_KEY =
  /^(?:appliedIndex|count|Depth|event-count|len|limit|number_of_response|object-count|readStateIndex|req_size|resource-version|resourceVersion|response_count|response_revision|revision|size|status|latency\.(?:etcd|impersonation|mutating_webhook|validating_webhook|response_write|(?:decode|serialize|transform)_response_object)_ms)$/;
const AMOUNT = /^-?\d{1,20}(?:\.\d{1,9})?$/;
const SWITCH = /^(?:true|false)$/;
const MEDIA_TYPES =
  /^(?:(?:application\/(?:json|yaml|cbor|vnd\.kubernetes\.protobuf)|\*\/\*|as=(?:Table|PartialObjectMetadata(?:List)?)|g=meta\.k8s\.io|v=v1(?:beta1)?|stream=watch)(?:[,;] ?|$))+$/;
/** Their values are few, and the same in every cluster. */
const CHOICES = new Map(
  Object.entries({
    accept: MEDIA_TYPES,
    mediaType: MEDIA_TYPES,
    protocol: /^HTTP\/\d\.\d$/,
    scope: /^(?:resource|namespace|cluster)$/,
    resourceVersionMatch: /^(?:Exact|NotOlderThan)$/,
    firstWrite: SWITCH,
    measured: SWITCH,
    read_only: SWITCH,
  }),
);
const LISTS = /^(?:List(?!\(recursive=false)|cacher\.(?:GetList|Watch))/;

/** What a field's value depends on in the trace that it is in. */
type Setting = Pick<Trace, 'dialect' | 'request'>;

export function fieldsOf(node: Printed, trace: Setting, show: Show): Fields {
  const shown = new Map<string, string>();
  for (const [key, value] of node.fields) {
    const kept = shownValue(key, value, node, trace, show);
    if (kept !== undefined) shown.set(key, kept);
  }
  return shown;
}

function shownValue(key: string, value: string, node: Printed, trace: Setting, show: Show): string | undefined {
  switch (key) {
    case 'name':
      return show(sortOfObjectsIn(trace.request?.resource), value);
    case 'failed-open':
      return value.replace(/[^,]+/g, (webhook) => show('webhook', webhook));
    case 'key':
      return show(trace.dialect === 'etcd' ? 'etcdKey' : LISTS.test(node.name) ? 'listKey' : 'key', value);
    // The end of a list is its key, with the character after `/` in place of that.
    case 'range_begin':
      return show(node.fields.get('range_end') === `${value}0` ? 'etcdListKey' : 'etcdKey', value);
    case 'range_end':
      return value.endsWith('0') ? `${show('etcdListKey', value.slice(0, -1))}0` : show('etcdKey', value);
  }
  const sort = SORTS.get(key);
  if (sort) return show(sort, value);
  const shape = AMOUNT_KEY.test(key) ? AMOUNT : CHOICES.get(key);
  return shape?.test(value) ? value : undefined;
}
