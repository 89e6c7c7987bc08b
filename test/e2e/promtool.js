// Plays series through Prometheus's own engine, on its clock, so that an hour takes a moment.
import { expect } from 'vitest';
import { run, scratch } from '../support/processes.js';
import { program } from './programs.js';

// A series is a function from the minute to its value, or to undefined where it has none.
export const always = (value) => () => value;
export const during = (first, last, value, otherwise) => (minute) =>
  minute >= first && minute <= last ? value : otherwise;

export async function promtool(args, files) {
  const cwd = scratch(files);
  const { code, stdout, stderr } = await run(program('promtool'), args, { cwd });
  expect(code, (stdout + stderr).slice(0, 3000)).toBe(0);
  return stdout;
}

/** At each step, `expr` gives `samplesAt(minute)`: pairs of labels and a value. */
export async function expectSamples(series, expr, samplesAt, { rules = [], minutes, stepSeconds }) {
  const steps = Array.from({ length: (minutes * 60) / stepSeconds + 1 }, (_, step) => (step * stepSeconds) / 60);
  const story = {
    interval: `${stepSeconds}s`,
    input_series: Object.entries(series).map(([name, valueAt]) => ({
      series: name.replace('{', name.includes('instance=') ? '{job="klogtrace",' : '{job="klogtrace",instance="a",'),
      // A scrape marks a series that has gone, or its last value would stand for five minutes.
      values: steps.map((minute) => valueAt(minute) ?? 'stale').join(' '),
    })),
    promql_expr_test: steps.map((minute) => ({
      expr,
      eval_time: `${minute * 60}s`,
      exp_samples: samplesAt(minute).map(([labels, value]) => ({ labels, value })),
    })),
  };
  const file = JSON.stringify({ rule_files: ['rules.yaml'], evaluation_interval: story.interval, tests: [story] });
  const files = { 'test.yaml': file, 'rules.yaml': JSON.stringify({ groups: [{ name: 'all', rules }] }) };
  expect(await promtool(['test', 'rules', 'test.yaml'], files)).toContain('SUCCESS');
}

/** These fire and no others. Each is its name after `Klogtrace`, its severity, and its first and last minute. */
export function expectAlerts(series, alerts, settings) {
  const firingAt = (minute) =>
    alerts
      .filter(([, , first, last]) => minute >= first && minute <= last)
      .map(([name, severity]) => [`{alertname="Klogtrace${name}",severity="${severity}"}`, 1]);
  return expectSamples(series, 'group by (alertname, severity) (ALERTS{alertstate="firing"})', firingAt, settings);
}
