// Marks what failed, once a request's pieces are known.

import { clamp, NANOS_PER_MILLI } from '../common/time.ts';
import { meaningOf, webhookOf } from '../kubernetes/operations.ts';
import type { Access } from '../model/access.ts';
import { nodesOf, startMsOf, type Trace, type TraceNode } from '../model/trace.ts';
import { cutOffAt, unrecoveredWrite } from '../timing/tree.ts';
import { isHandler, type Piece, treeOf } from './piece.ts';

export function markFailures(top: Piece): void {
  const pieces = treeOf(top);
  for (const piece of pieces) {
    for (const { call, line, atMs } of piece.failedCalls) {
      call.error = line.error;
      if (call.estimated) endCall(piece.trace, call, atMs - startMsOf(piece.trace), false);
      const handler = isHandler(piece) ? piece : piece.parent;
      if (handler && isHandler(handler) && !line.failedOpen) handler.trace.root.error ??= line.error;
    }
  }
  for (const { access, children } of pieces) {
    if (access && access.failedWebhooks.length > 0)
      markNamedCalls(
        access,
        children.flatMap((child) => treeOf(child)),
      );
  }
  for (const { trace, children } of pieces.filter((piece) => isHandler(piece) && piece.children.length > 0)) {
    const calls = children.toSorted((a, b) => a.period.last - b.period.last);
    trace.root.error ??= unrecoveredWrite([...calls.map((call) => call.trace.root), trace.root]);
  }
}

/** An audit event names the webhooks that failed, also where their lines are not in the log. */
function markNamedCalls({ failedWebhooks, fields }: Access, blocks: Piece[]): void {
  const spans = blocks.flatMap(({ trace }) => nodesOf(trace.root).map((node) => ({ trace, node })));
  for (const webhook of failedWebhooks) {
    const [call, another] = spans.filter(({ node }) => webhookOf(node) === webhook && node.children.length === 0);
    if (!call || another || call.node.error !== undefined) continue;
    const { trace, node } = call;
    const closedError = fields.get('err');
    node.error = closedError?.includes(`"${webhook}"`) ? closedError : 'failed open';
    // That is the longest of the calls that ran side by side, which is likely the one that failed.
    const longestMs = Number(fields.get('latency.validating_webhook_ms'));
    if (node.estimated && meaningOf(node).isParallel && longestMs)
      endCall(trace, node, node.start / NANOS_PER_MILLI + longestMs, true);
  }
}

/** `endMs` counts from the block's start. */
function endCall({ root }: Trace, call: TraceNode, endMs: number, isEstimated: boolean): void {
  call.end = clamp(Math.round(endMs * 1000) * 1000, call.start, root.end);
  call.estimated = isEstimated;
  cutOffAt(call, call.end);
  for (const outer of nodesOf(root)) {
    if (nodesOf(outer).includes(call)) outer.end = Math.max(outer.end, call.end);
  }
}
