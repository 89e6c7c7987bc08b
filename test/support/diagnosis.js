// Diagnoses the logs that plane.js writes.
import { Analysis } from '../../src/analyze.ts';
import { START_MS } from './models.js';

/** Each log is a text, or lines in any order and nesting. */
export async function reportOn(logs, settings = {}) {
  const textOf = (lines) =>
    lines
      .flat(Infinity)
      .sort((a, b) => a.second - b.second)
      .map(({ text }) => text)
      .join('');
  const sources = Object.entries(logs).map(([name, log]) => ({
    log: { name },
    files: [{ name, open: () => [Buffer.from(typeof log === 'string' ? log : textOf(log))] }],
  }));
  const onProblem = ({ message }) => {
    throw new Error(message);
  };
  return new Analysis({ onProblem, onNotice() {}, epochMs: () => START_MS + 86_400_000, ...settings }).report(sources);
}

/** What one detector finds alone, with `from`, `to` and `back` in whole seconds. */
export async function detect(detector, logs) {
  const secondOf = (ms) => (ms === undefined ? undefined : Math.round((ms - START_MS) / 1000) || 0);
  return detector((await reportOn(logs)).evidence).map(({ events, operations, first, last, backMs, ...found }) => ({
    ...found,
    from: secondOf(first),
    to: secondOf(last),
    back: secondOf(backMs),
    slow: operations.length,
  }));
}

/** Each incident as `harm: root -> effect -> ...`. */
export async function chainsIn(logs) {
  const { incidents } = (await reportOn(logs)).findings;
  return incidents.map(({ harm, conditions }) => `${harm}: ${conditions.map(({ id }) => id).join(' -> ')}`);
}
