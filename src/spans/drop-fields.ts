// Fields are dropped last, once all that rests on them is known: the trees, the ids and the verdict.

import { actionOfHandler, methodOf } from '../kubernetes/requests.ts';
import { nodesOf, type Trace } from '../model/trace.ts';
import { withoutUserAgent } from '../parse/fields.ts';

/** The fields that hold what another does. */
const COVERED_BY = new Map(Object.entries({ 'impersonated-user': 'user', 'failed-open': 'webhook' }));
const ERROR_KEYS = ['err', 'error'];

/** Takes the fields out of a trace, and what is derived from them. `onDropped` is told of each that it had. */
export function dropFields(
  { root, request }: Trace,
  dropped: ReadonlySet<string>,
  onDropped?: (key: string) => void,
): void {
  if (dropped.size === 0) return;
  const nodes = nodesOf(root);
  const errorKeys = new Map(nodes.flatMap(({ fields }) => ERROR_KEYS.map((key) => [fields.get(key), key] as const)));
  for (const node of nodes) {
    // An error that came from another line is dropped under either name.
    const errorKey = errorKeys.get(node.error);
    const droppedAs = ERROR_KEYS.find((key) => dropped.has(key) && key === (errorKey ?? key));
    if (node.error && droppedAs) {
      node.error = '';
      onDropped?.(droppedAs);
    }
    for (const key of dropped) if (node.fields.has(key)) onDropped?.(key);
    // An empty field gives nothing away, and an empty audit-id says that no request is behind a block.
    const isKept = ([key, value]: [string, string]): boolean =>
      value === '' || !(dropped.has(key) || dropped.has(COVERED_BY.get(key) ?? key));
    const isHeader = node.kind === 'block' && request && dropped.has('user-agent');
    node.fields = new Map([...(isHeader ? withoutUserAgent(node.fields) : node.fields)].filter(isKept));
  }
  if (!request) return;
  // A user agent can hold what passed for the verb.
  if (dropped.has('user-agent')) request.method = methodOf(root.fields.get('verb') ?? request.method ?? '');
  if (dropped.has('verb')) request.method = undefined;
  if (dropped.has('url')) {
    request.path = undefined;
    request.resource = root.fields.get('resource') || undefined;
    root.name = actionOfHandler(root.name);
    onDropped?.('url');
  }
  if (dropped.has('resource')) request.resource = undefined;
}
