// A dropped field's value stands in other places too: a name in its URL, in etcd's key and in an error.

import { DROPPED } from '../common/text.ts';
import { webhookOf } from '../kubernetes/operations.ts';
import { parseApiPath } from '../kubernetes/requests.ts';
import { namesInKey, storageKeyOf, withoutPrefix } from '../kubernetes/resources.ts';
import { nodesOf, type Trace, type TraceNode } from '../model/trace.ts';

type Value = [key: string, value: string | undefined];

/** The fields that hold what another does. */
const COVERED_BY = new Map(
  Object.entries({ 'impersonated-user': 'user', 'failed-open': 'webhook', range_begin: 'key', range_end: 'key' }),
);
/** Their values are the same words and numbers in every cluster. */
const NEVER_A_NAME = /^(?:verb|status|protocol|scope|accept|operation|api-version|measured|len|count|size|limit)$|_ms$/;
/** Of any other field, such a value is an amount or a switch. */
const NUMBER_OR_SWITCH = /^(?:[\d.]{1,6}|true|false|<nil>)$/;
const ALWAYS_A_NAME = ['name', 'namespace', 'user'];
/** How Kubernetes's errors give a name, also where no field does. */
const IN_ERRORS = new Map(
  Object.entries({
    name: /(?<=[a-z] \\?")[^"\\]{1,253}(?=\\?" (?:already exists|not found|is forbidden|is invalid))/g,
    webhook: /(?<=webhook \\?")[^"\\]{1,253}/g,
    user: /(?<=[Uu]ser \\?")[^"\\]{1,253}/g,
    namespace: /(?<=namespace \\?")[^"\\]{1,253}/g,
  }),
);
const LISTS = /^List(?!\(recursive=false)/;
/** A list's next page begins at the last key and a zero byte, which may be escaped. */
const AFTER_KEY = /[\0\\].*/s;
/** `%3D` before a name is punctuation. */
const ENDS_IN_WORD = /(?<!%[\dA-F])[\p{L}\d]$/u;
const BEGINS_WITH_WORD = /^[\p{L}\d]/u;

/** The key under which a field is dropped, beside its own. */
export function coveringKeyOf(key: string): string {
  return COVERED_BY.get(key) ?? key;
}

export function canHoldName(key: string): boolean {
  return !NEVER_A_NAME.test(key);
}

/** Each name that these traces give for one of the keys, with that key. */
export function namesUnder(keys: ReadonlySet<string>, traces: Trace[]): [key: string, name: string][] {
  return traces.flatMap(valuesIn).flatMap(([field, value]): [string, string][] => {
    const key = keys.has(field) ? field : coveringKeyOf(field);
    if (!value || !keys.has(key) || !canHoldName(key)) return [];
    return NUMBER_OR_SWITCH.test(value) && !ALWAYS_A_NAME.includes(key) ? [] : [[key, value]];
  });
}

/** Its fields, and what its URL, its storage keys and its errors say under the same keys. */
function valuesIn({ root, request, dialect }: Trace): Value[] {
  const { namespace, name, resource } = parseApiPath(request?.path);
  const ofNodes = nodesOf(root).flatMap((node): Value[] => [
    ...node.fields,
    ['webhook', namedWebhookOf(node)],
    ...(dialect === 'etcd' ? valuesInEtcdKeys(node) : valuesInKey(storageKeyOf(node), LISTS.test(node.name))),
    // A create's URL has no name.
    ['name', request?.method === 'POST' ? node.fields.get('key')?.split('/').at(-1) : undefined],
    ...(node.fields.get('failed-open')?.split(',') ?? []).map((webhook): Value => ['webhook', webhook]),
    ...[...IN_ERRORS].flatMap(([key, pattern]) => (node.error?.match(pattern) ?? []).map((each): Value => [key, each])),
  ]);
  return [...Object.entries({ namespace, name, resource, url: request?.path }), ...ofNodes];
}

function valuesInKey(key: string | undefined, isList: boolean): Value[] {
  return key ? Object.entries(namesInKey(key.replace(AFTER_KEY, ''), isList && !AFTER_KEY.test(key))) : [];
}

/** A list of `/pods/shop/` ends at `/pods/shop0`, where the namespace is no word by itself. */
function valuesInEtcdKeys({ fields }: TraceNode): Value[] {
  const isList = Boolean(fields.get('range_end'));
  return ['key', 'range_begin', 'range_end'].flatMap((field) =>
    valuesInKey(withoutPrefix(fields.get(field) ?? ''), isList),
  );
}

function namedWebhookOf(node: TraceNode): string | undefined {
  const webhook = webhookOf(node);
  return webhook === node.name ? undefined : webhook;
}

/** Takes out each name that stands as a word by itself. */
export function createNameRemover(names: string[]): (text: string) => string {
  const spellings = new Set(names.flatMap((name) => [name, name.replace(/[:@/]/g, encodeURIComponent)]));
  // A name may be part of another.
  const longestFirst = [...spellings].sort((a, b) => b.length - a.length);
  return (text) => longestFirst.reduce(withoutName, text);
}

function withoutName(text: string, name: string): string {
  return text.replaceAll(name, (_name, at: number) => {
    const isInWord =
      (BEGINS_WITH_WORD.test(name) && ENDS_IN_WORD.test(text.slice(Math.max(0, at - 3), at))) ||
      BEGINS_WITH_WORD.test(text.slice(at + name.length, at + name.length + 2));
    const isInMark = text.startsWith(DROPPED, at - 1);
    return isInWord || isInMark ? name : DROPPED;
  });
}
