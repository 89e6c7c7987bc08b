import { describe, expect, test } from 'vitest';
import { clientThrottling, heavyLists, requestStorm, retryLoop } from '../../../src/diagnose/detectors/clients.ts';
import { detect } from '../../support/diagnosis.js';
import { at, print } from '../../support/incident.js';
import { step } from '../../support/models.js';
import { audited, klog, series } from '../../support/plane.js';

const asking = (user, perSecond, seconds, more) =>
  series(0.575, perSecond * seconds, 1 / perSecond, (second) => audited(second, { user, ...more }));

/** Two bursts of `seconds` each, with a pause between. */
const twice = (perSecond, seconds, pause, more) =>
  [0.58, 0.58 + seconds + pause].map((from) =>
    series(from, perSecond * seconds, 1 / perSecond, (second) => audited(second, more)),
  );

describe('heavyLists', () => {
  const list = (index, client, spentOn) =>
    at(index, 100 * index, 900, client, {
      name: 'List',
      fields: { verb: 'LIST', url: '/api/v1/pods', resource: 'pods' },
      items: [step(spentOn, 0, 900)],
    });
  const logOf = (clients, spentOn) => ({
    'api.log': print(...[...clients].map((client, index) => list(index, client, spentOn))),
  });

  test('names the client whose lists hold the store', async () => {
    expect(await detect(heavyLists, logOf('aaab', 'Listing from storage done'))).toMatchObject([
      { subject: 'a', count: 3, basis: 'inferred', clues: ['many-lists'] },
    ]);
  });

  test.each(['abcd', 'aaabb'])("is not everyone's lists waiting for it: %s", async (clients) => {
    expect(await detect(heavyLists, logOf(clients, 'Listing from storage done'))).toEqual([]);
  });

  test('is measured where the time went to the response', async () => {
    expect(await detect(heavyLists, logOf('a', 'Writing http response done'))).toMatchObject([
      { subject: 'a', basis: 'measured', clues: ['large-responses'] },
    ]);
  });
});

describe('requestStorm', () => {
  test('gives its rate and its share', async () => {
    expect(await detect(requestStorm, { 'audit.log': [asking('ci', 90, 8), asking('bob', 10, 8)] })).toMatchObject([
      { subject: 'ci', count: 720, perSecond: expect.closeTo(90, 0), share: expect.closeTo(0.9, 1), harm: 'none' },
    ]);
  });

  test.each([
    [1, 1],
    [3, 0],
  ])('from two short bursts, %i s apart', async (pause, count) => {
    expect(await detect(requestStorm, { 'audit.log': twice(40, 3, pause) })).toHaveLength(count);
  });

  test.each([
    ["a new leader's burst", asking('kcm', 100, 2)],
    ['a client within its usual limits', asking('ci', 20, 8)],
    ['one of several that are as busy', [...'abc'].map((user) => asking(user, 40, 8))],
  ])('is not %s', async (_name, log) => {
    expect(await detect(requestStorm, { 'audit.log': log })).toEqual([]);
  });
});

describe('retryLoop', () => {
  test.each([401, 403, 409])('on %i', async (status) => {
    expect(await detect(retryLoop, { 'audit.log': asking('operator', 10, 5, { status }) })).toMatchObject([
      { status, count: 50, action: 'write configmaps' },
    ]);
  });

  test.each([
    [1, 1],
    [3, 0],
  ])('from two short bursts, %i s apart', async (pause, count) => {
    expect(await detect(retryLoop, { 'audit.log': twice(10, 2, pause, { status: 409 }) })).toHaveLength(count);
  });

  test.each([
    ['a client that backs off', asking('operator', 1, 30, { status: 409 })],
    ['a few quick retries', asking('operator', 5, 3.6, { status: 409 })],
    ["a starting server's refusals", asking('operator', 100, 1, { status: 403 })],
    ['a search for what is not there', asking('operator', 10, 5, { status: 404 })],
  ])('is not %s', async (_name, log) => {
    expect(await detect(retryLoop, { 'audit.log': log })).toEqual([]);
  });
});

test.each([
  ['8.2s', [{ subject: 'operator', worstMs: 8200, harm: 'delays' }]],
  ['1.2s', []],
])('clientThrottling, for a wait of %s', async (took, expected) => {
  const log = [
    klog(10, `Waited for ${took} due to client-side throttling, not priority and fairness, request: GET:/api`),
  ];
  expect(await detect(clientThrottling, { 'operator.log': log })).toMatchObject(expected);
});
