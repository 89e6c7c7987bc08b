import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

/** What was injected into each of examples/incidents, and so the right verdict. */
export const INCIDENTS = [
  { name: 'webhook', cause: 'admission-webhook', culprit: 'images.security.example.com' },
  { name: 'conversion', cause: 'conversion-webhook', culprit: 'widgets.apps.example.com' },
  { name: 'etcd-disk', cause: 'etcd', culprit: 'disk' },
  { name: 'flood', cause: 'queueing', culprit: 'system:serviceaccount:batch:sync-operator' },
  { name: 'huge-list', cause: 'client', culprit: 'system:serviceaccount:audit:inventory' },
  { name: 'authentication', cause: 'authentication' },
  { name: 'authorization', cause: 'authorization' },
  { name: 'frozen', cause: 'apiserver' },
  { name: 'healthy', cause: 'none' },
];

export const examplePath = (path) => fileURLToPath(new URL(`../../examples/${path}`, import.meta.url));

/** What the API server's own tracing recorded. An incident with no slow request has no file. */
export function nativeOf(name) {
  const url = new URL(`native/${name}.jsonl`, import.meta.url);
  return existsSync(url) ? readFileSync(url, 'utf8').trim().split('\n').map(JSON.parse) : [];
}

export async function collect(iterable) {
  const all = [];
  for await (const each of iterable) all.push(each);
  return all;
}

/** A trace's nodes, each with the names that lead to it, and its times in epoch nanoseconds. */
export function spansOf(trace, node = trace.root, above = []) {
  const at = (nanos) => BigInt(trace.start.ms) * 1_000_000n + BigInt(Math.round(trace.start.nanos + nanos));
  const path = [...above, node.name];
  const inside = node.children.flatMap((child) => spansOf(trace, child, path));
  return [{ ...node, path, start: at(node.start), end: at(node.end) }, ...inside];
}

export const msBetween = (a, b) => Math.abs(Number(BigInt(a) - BigInt(b))) / 1e6;

/** The larger of the errors at the two ends. */
export const errorMs = (a, b) => Math.max(msBetween(a.start, b.start), msBetween(a.end, b.end));

export function tally(label, outcomes) {
  const right = outcomes.filter(Boolean).length;
  return [label, `${right} of ${outcomes.length}`, `${((100 * right) / outcomes.length).toFixed(1)}%`];
}
