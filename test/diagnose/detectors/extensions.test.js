import { describe, expect, test } from 'vitest';
import {
  apiServiceUnavailable,
  conversionFailing,
  conversionSlow,
  webhookFailing,
  webhookSlow,
} from '../../../src/diagnose/detectors/extensions.ts';
import { detect } from '../../support/diagnosis.js';
import { at, print } from '../../support/incident.js';
import { nested, step } from '../../support/models.js';
import { audited, failedWebhook, klog, REFUSED, series } from '../../support/plane.js';
import { block, callTo } from '../../support/scenes.js';

const DEAD = REFUSED('192.0.2.9:443');
const calling = (name, fields) => (index) =>
  at(index, 100 * index, 900, 'helm', { items: [nested(name, 0, 900, [step('Request completed', 0, 900)], fields)] });
const admitted = (webhook) => calling('Call validating webhook', { webhook });

describe('webhookSlow', () => {
  test.each([
    [
      'aab',
      [
        { subject: 'a', slow: 2 },
        { subject: 'b', slow: 1 },
      ],
    ],
    ['abc', [{ subject: undefined, names: ['a', 'b', 'c'] }]],
  ])('names only a webhook that has most of the time: %s', async (names, expected) => {
    const log = print(...[...names].map((name, index) => admitted(name)(index)));
    expect(await detect(webhookSlow, { 'api.log': log })).toMatchObject(
      expected.map((each) => ({ ...each, basis: 'measured' })),
    );
  });

  test('leaves out one with little of the time', async () => {
    const times = Object.entries({ a: 3000, b: 2900, c: 2800, d: 600 });
    const log = times.map(([name, ms]) => block(0, ms, { items: [callTo(name, 0, ms)] }));
    expect(await detect(webhookSlow, { 'api.log': log })).toMatchObject([{ names: ['a', 'b', 'c'] }]);
  });

  test.each([
    ['context deadline exceeded', 1],
    [DEAD, 0],
  ])('without blocks, "%s" shows it %i times', async (error, count) => {
    expect(await detect(webhookSlow, { 'api.log': [failedWebhook(0, 'a', error, 'open')] })).toHaveLength(count);
  });
});

describe('webhookFailing', () => {
  test.each([
    [DEAD, 'refused'],
    ['tls: failed to verify certificate: x509: certificate signed by unknown authority', 'unknown-authority'],
    ['x509: certificate has expired or is not yet valid', 'expired'],
    ['no endpoints available for service "a"', 'no-endpoints'],
  ])('reads "%s"', async (error, reason) => {
    const log = series(0, 3, 5, (second) => failedWebhook(second, 'a.example', error));
    expect(await detect(webhookFailing, { 'api.log': log })).toMatchObject([
      { subject: 'a.example', reason, count: 3, from: 0, to: 10, harm: 'failures' },
    ]);
  });

  test('keeps webhooks apart, and one that fails open refuses nothing', async () => {
    const log = [failedWebhook(0, 'a', DEAD, 'open'), failedWebhook(1, 'b', DEAD)];
    expect(await detect(webhookFailing, { 'api.log': log })).toMatchObject([
      { subject: 'a', harm: 'none' },
      { subject: 'b', harm: 'failures' },
    ]);
  });

  test('is shown by the audit log alone', async () => {
    const message = `Internal error occurred: failed calling webhook "a": ${DEAD}`;
    expect(await detect(webhookFailing, { 'audit.log': [audited(0, { status: 500, message })] })).toMatchObject([
      { subject: 'a' },
    ]);
  });

  test('is not a call that its client gave up on', async () => {
    expect(await detect(webhookFailing, { 'api.log': [failedWebhook(0, 'a', 'context canceled')] })).toEqual([]);
  });
});

test('conversionSlow names the CRD, and is not admission', async () => {
  const converted = calling('Call conversion webhook', { 'custom-resource-definition': 'widgets.shop.example' });
  expect(await detect(conversionSlow, { 'api.log': print(converted(0), admitted('a')(90)) })).toMatchObject([
    { subject: 'widgets.shop.example', slow: 1 },
  ]);
});

describe('conversionFailing', () => {
  const error = `conversion webhook for shop.example/v1, Kind=Widget failed: Post "https://c": ${DEAD}`;

  test.each([
    ['api.log', `cacher (widgets.shop.example): unexpected ListAndWatch error: ${error}`, 'widgets.shop.example'],
    ['operator.log', `failed to list *v1.Widget: ${error}`, 'Widget.shop.example'],
  ])('names the resource as well as %s can', async (name, text, subject) => {
    expect(await detect(conversionFailing, { [name]: [klog(0, text)] })).toMatchObject([
      { subject, reason: 'refused' },
    ]);
  });
});

describe('apiServiceUnavailable', () => {
  const NAME = 'v1beta1.metrics.k8s.io';

  test.each([
    [120, 120],
    [140, undefined],
  ])('that is said to be back at %i s, lasts until %s', async (second, back) => {
    const log = [
      klog(10, `${NAME} failed with: failing or missing response from https://192.0.2.9: ${DEAD}`),
      klog(second, `"changing APIService availability" name="${NAME}" newStatus="True"`),
    ];
    expect(await detect(apiServiceUnavailable, { 'api.log': log })).toMatchObject([
      { subject: NAME, from: 10, back, reason: 'refused' },
    ]);
  });

  test.each([
    ['/apis/metrics.k8s.io/v1beta1/pods', [{ subject: NAME }]],
    ['/api/v1/pods', []],
  ])('from a 503 for %s', async (path, expected) => {
    const log = [audited(0, { status: 503, path })];
    expect(await detect(apiServiceUnavailable, { 'audit.log': log })).toMatchObject(expected);
  });

  test("is shown by a controller's failed discovery", async () => {
    const log = [klog(0, 'unable to retrieve the complete list of server APIs: metrics.k8s.io/v1beta1: stale')];
    expect(await detect(apiServiceUnavailable, { 'kcm.log': log })).toMatchObject([
      { subject: NAME, clues: ['discovery-incomplete'] },
    ]);
  });
});
