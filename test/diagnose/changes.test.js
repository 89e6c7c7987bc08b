// What changed before an incident, by its audit log.
import { describe, expect, test } from 'vitest';
import { renderText } from '../../src/report/text.ts';
import { reportOn } from '../support/diagnosis.js';
import { audited, REFUSED, series } from '../support/plane.js';

const DEAD = `Internal error occurred: failed calling webhook "a.example": ${REFUSED('192.0.2.9:443')}`;
const CALM = series(0, 100, 10, (second) => audited(second, { user: 'steady' }));
/** From 900 s to 920 s. */
const OUTAGE = series(900, 21, 1, (second) => audited(second, { status: 500, message: DEAD }));
const asking = (user, from, seconds, perSecond, more) =>
  series(from, seconds * perSecond, 1 / perSecond, (second) => audited(second, { user, ...more }));

async function changesWith(lines, settings) {
  const { findings } = await reportOn({ 'audit.log': [CALM, OUTAGE, lines] }, settings);
  const incident = findings.incidents.find(({ rank }) => rank === 1);
  return { ...incident.changes, cause: incident.cause, text: renderText(findings, 300) };
}

describe('a rise', () => {
  test('just before is a lead, and no cause', async () => {
    const { rises, cause, text } = await changesWith(asking('ci', 880, 15, 5));
    expect(rises).toMatchObject([
      { user: 'ci', perSecond: expect.closeTo(5, 0), action: 'write configmaps', isEffect: false },
    ]);
    expect(cause.id).toBe('admission-webhook');
    expect(text).toMatch(/^LEAD {2}ci sent [\d.]+ requests a second from 03:44:05 to 03:44:20, against/m);
  });

  test('of retries that failed is an effect', async () => {
    const { rises } = await changesWith(asking('argocd', 902, 15, 5, { status: 500, message: DEAD }));
    expect(rises).toMatchObject([{ user: 'argocd', isEffect: true }]);
  });

  test('is found in a user who is never quiet', async () => {
    const { rises } = await changesWith([asking('ci', 600, 380, 2), asking('ci', 885, 10, 20)]);
    expect(rises).toMatchObject([{ perSecond: expect.closeTo(21, -1), usualPerSecond: expect.closeTo(0.75, 0) }]);
  });

  test('that began minutes before has its own start, and is no part of what is usual', async () => {
    expect((await changesWith(asking('ci', 400, 520, 4))).rises).toMatchObject([
      { start: '2024-07-10T03:36:05.000Z', usualPerSecond: expect.closeTo(0, 1) },
    ]);
  });

  test.each([
    ['a burst that ended 45 s before', asking('ci', 840, 15, 5)],
    ['two short bursts, a second apart', series(880.58, 2, 3, (from) => asking('ci', from, 2, 5))],
    ['a burst with only two like it', series(280, 3, 300, (from) => asking('ci', from, 5, 6))],
  ])('is %s', async (_name, lines) => {
    expect((await changesWith(lines)).rises).toMatchObject([{ user: 'ci' }]);
  });

  test('is listed for five users at most', async () => {
    expect((await changesWith([...'abcdef'].map((user) => asking(user, 890, 5, 4)))).rises).toHaveLength(5);
  });

  test.each([
    [10, 1],
    [1, 0],
  ])('against a calm part of %i s, is found %i times', async (seconds, count) => {
    const log = [audited(895 - seconds), asking('ci', 895, 5, 6), OUTAGE];
    expect((await reportOn({ 'audit.log': log })).findings.incidents[0].changes.rises).toHaveLength(count);
  });

  test.each([
    ["an earlier incident's retries", asking('ci', 850, 4, 4, { status: 500, message: 'etcdserver: no leader' })],
    ['a habit', series(10, 15, 62, (from) => asking('ci', from, 5, 6))],
    ['a steady rate', asking('ci', 0, 990, 4)],
    ['a burst of two seconds', asking('ci', 890.6, 2, 20)],
    ['a burst of a dozen requests', asking('ci', 890.58, 4, 3)],
    ['two short bursts, four seconds apart', series(880.58, 2, 6, (from) => asking('ci', from, 2, 5))],
    ['a rate that began over half an hour before', asking('ci', -910, 1760, 2)],
    ['a burst long before', asking('ci', 300, 15, 5)],
  ])('is not %s', async (_name, lines) => {
    expect((await changesWith(lines)).rises).toEqual([]);
  });
});

describe('an edit', () => {
  const HOOKS = '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations';
  const edit = (second, path, more) => audited(second, { verb: 'patch', user: 'dave', path, ...more });

  test('says who changed what and when, the latest first', async () => {
    const { edits, text } = await changesWith([
      edit(500, '/apis/flowcontrol.apiserver.k8s.io/v1/flowschemas', { verb: 'create', status: 201, name: 'batch' }),
      series(800, 2, 60, (second) => edit(second, `${HOOKS}/policy`)),
    ]);
    expect(edits).toMatchObject([
      { resource: 'validatingwebhookconfigurations', name: 'policy', user: 'dave', count: 2, isCulprit: false },
      { verb: 'create', resource: 'flowschemas', name: 'batch', file: 'audit.log' },
    ]);
    expect(text).toContain('At 03:43:45 dave patched validatingwebhookconfigurations/policy, the last of 2 times.\n');
  });

  test('of the culprit is called the likely cause', async () => {
    const { edits, text } = await changesWith([edit(700, `${HOOKS}/a.example`), edit(890, `${HOOKS}/other`)]);
    expect([edits[0].name, text.match(/likely cause/g).length]).toEqual(['a.example', 1]);
  });

  test("of the cause's own kind comes first, and a routine one or a namesake is no culprit", async () => {
    const { edits } = await changesWith([
      series(880, 12, 1, (second) =>
        edit(second, `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/c${second}`),
      ),
      edit(895, '/apis/flowcontrol.apiserver.k8s.io/v1/flowschemas/a.example'),
      series(400, 17, 30, (second) => edit(second, `${HOOKS}/a.example`)),
      edit(840, `${HOOKS}/policy`),
    ]);
    expect(edits.slice(0, 2).map(({ name }) => name)).toEqual(['policy', 'a.example']);
    expect(edits).toHaveLength(10);
    expect(edits.filter(({ isCulprit }) => isCulprit)).toEqual([]);
  });

  test('is listed though it was answered just after the first failure', async () => {
    expect((await changesWith([edit(901.5, `${HOOKS}/policy`)])).edits).toMatchObject([{ name: 'policy' }]);
  });

  test.each([
    ['long before', edit(200, `${HOOKS}/policy`)],
    ['that mended it', edit(919, `${HOOKS}/policy`)],
    ['that was refused', edit(890, `${HOOKS}/policy`, { status: 422 })],
    ['that was a dry run', edit(890, `${HOOKS}/policy?dryRun=All&`)],
    ['of a status', edit(890, '/apis/apiregistration.k8s.io/v1/apiservices/v1.apps/status')],
    ["of the server's own defaults", edit(890, `${HOOKS}/policy`, { user: 'system:apiserver' })],
    ['of anything else', edit(890, '/apis/apps/v1/namespaces/a/deployments/b')],
  ])('%s is not listed', async (_name, line) => {
    expect((await changesWith([line])).edits).toEqual([]);
  });

  test('and a rise have no dropped name, in any output', async () => {
    const logs = { 'audit.log': [CALM, OUTAGE, edit(890, `${HOOKS}/policy`), asking('builder', 880, 15, 5)] };
    const { findings } = await reportOn(logs, { droppedFields: ['user', 'name'] });
    expect(findings.incidents[0].leads).toHaveLength(2);
    expect(JSON.stringify(findings)).not.toMatch(/dave|builder|steady|\/policy|"policy/);
  });
});
