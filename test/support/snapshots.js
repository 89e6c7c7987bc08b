// Bundles as `collect` writes them, unpacked. Times are seconds after START_MS, as in the other models.
import { START_MS } from './models.js';
import { scratch } from './processes.js';

export const timeAt = (second) => new Date(START_MS + second * 1000).toISOString();

/** What was so in the sample, which runs from second 100 to 110. */
export const sampled = (observed, more) => ({ observed, start: timeAt(100), end: timeAt(110), ...more });
export const SAMPLE = sampled('sample', { count: 1000 });

/** `logs` has each pod's entries, by its program. */
export function bundleOf(entries, { logs = {}, ...header } = {}) {
  const pathOf = (program) => `logs-by-pod/kube-system/${program}-a/${program}.log`;
  const all = [{ format: 1, context: 'prod', since: timeAt(-3600), end: timeAt(111), ...header }, ...entries];
  const files = Object.entries(logs).map(([program, lines]) => [
    pathOf(program),
    lines.map(({ second, text }) => `${timeAt(second)} ${text}`).join(''),
  ]);
  return scratch({
    'cluster-snapshot.jsonl': all.map((entry) => `${JSON.stringify(entry)}\n`).join(''),
    ...Object.fromEntries(files),
  });
}
