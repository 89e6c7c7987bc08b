import { actionOfHandler } from '../kubernetes/requests.ts';
import type { Trace, TraceNode } from '../model/trace.ts';

export interface DropSettings {
  droppedFields: ReadonlySet<string>;
  /** Told of each of those that a block has. */
  onDropped?(key: string): void;
}

/** Takes the fields out of a trace, and what is derived from them. */
export function dropFields({ root, request }: Trace, settings: DropSettings): void {
  const { droppedFields: dropped, onDropped } = settings;
  dropFromNode(root, settings);
  if (!request) return;
  if (dropped.has('verb')) request.method = undefined;
  if (dropped.has('url')) {
    request.path = undefined;
    request.resource = root.fields.get('resource') || undefined;
    root.name = actionOfHandler(root.name);
    onDropped?.('url');
  }
  if (dropped.has('resource')) request.resource = undefined;
}

function dropFromNode(node: TraceNode, settings: DropSettings): void {
  const { droppedFields: dropped, onDropped } = settings;
  // A block's error is its own or one of its steps'.
  const holders = [node, ...node.children];
  const errorKey = holders
    .flatMap(({ fields }) => [...fields])
    .find(([key, text]) => text === node.error && /^err/.test(key));
  if (errorKey && dropped.has(errorKey[0])) node.error = '';
  for (const key of dropped) if (node.fields.has(key)) onDropped?.(key);
  // An empty field gives nothing away, and an empty audit-id says that no request is behind a block.
  node.fields = new Map([...node.fields].filter(([key, value]) => !dropped.has(key) || value === ''));
  for (const child of node.children) dropFromNode(child, settings);
}
