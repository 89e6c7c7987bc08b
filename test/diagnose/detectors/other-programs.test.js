import { expect, test } from 'vitest';
import { backendSlow, operationSlow } from '../../../src/diagnose/detectors/other-programs.ts';
import { detect } from '../../support/diagnosis.js';
import { at, print } from '../../support/incident.js';
import { step } from '../../support/models.js';

test.each([
  ['/apis/custom.metrics.k8s.io/v1beta1/namespaces/a/pods/*/load', 1],
  ['/api/v1/pods', 0],
])('backendSlow, for the storage of %s', async (url, count) => {
  const fields = { url, resource: 'pods', verb: 'LIST' };
  const list = at(0, 0, 900, 'x', { name: 'List', fields, items: [step('Listing from storage done', 0, 900)] });
  expect(await detect(backendSlow, { 'a.log': print(list) })).toHaveLength(count);
});

test.each([
  [4000, [{ subject: 'iptables restore', slow: 1 }]],
  [140, []],
])('operationSlow, for a block of %i ms', async (ms, expected) => {
  const block = { ...at(0, 0, ms, 'x', { name: 'iptables restore', items: [] }), fields: [] };
  expect(await detect(operationSlow, { 'proxy.log': print(block) })).toMatchObject(expected);
});
