import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CONDITIONS } from '../src/model/incident.ts';
import { conditionRules } from '../src/monitoring/condition-rules.ts';
import { monitoringFiles } from '../src/monitoring/files.ts';
import { HEALTH_RULES } from '../src/monitoring/health-rules.ts';
import { URGENCIES } from '../src/monitoring/urgency.ts';
import { describeAlert } from '../src/report/wording/alert.ts';
import { call } from './support/call.js';
import { ROOT } from './support/processes.js';

const read = (path) => readFileSync(join(ROOT, path), 'utf8');

test('the rules and the dashboard are those of the source. If not, run: npm run monitoring', () => {
  for (const [name, text] of Object.entries(monitoringFiles()))
    expect(read(`examples/kubernetes/components/monitoring/${name}`).replaceAll('\r\n', '\n'), name).toBe(text);
});

test('no alert about the cluster rests on a counter, which a backlog raises too', () => {
  const metrics = conditionRules().flatMap(({ expr }) => expr.match(/klogtrace_\w+/g));
  expect(new Set(metrics)).toEqual(new Set(['klogtrace_condition', 'klogtrace_condition_info']));
});

test.each(['chains/etcd-full', 'incidents/authorization', 'incidents/flood', 'incidents/frozen', 'incidents/webhook'])(
  "the alert gives the report's advice for %s",
  async (example) => {
    const { incidents } = JSON.parse((await call(['report', `examples/${example}`, '--json'], { cwd: ROOT })).stdout);
    const { conditions, next } = incidents.find(({ rank }) => rank === 1);
    expect([describeAlert(conditions[0].id, conditions[0].subject).next]).toEqual(next);
  },
);

test("each alert's words are whole without a time, a figure or a reason", () => {
  for (const id of Object.keys(CONDITIONS).filter((id) => URGENCIES[id].length > 0)) {
    const { title, next } = describeAlert(id, 'x');
    expect(next, id).toMatch(/^[A-Z].*\.$/);
    expect(`${title}. ${next}`, id).not.toMatch(/that time|undefined|,\.|quoted/);
  }
});

test('the docs list each alert about klogtrace itself, and name none that does not exist', () => {
  const docs = read('docs/reference/monitoring.md');
  const named = [...new Set(docs.match(/Klogtrace\w+/g))];
  expect(named).toEqual(expect.arrayContaining(HEALTH_RULES.map(({ alert }) => alert)));
  expect([...conditionRules(), ...HEALTH_RULES].map(({ alert }) => alert)).toEqual(expect.arrayContaining(named));
});
