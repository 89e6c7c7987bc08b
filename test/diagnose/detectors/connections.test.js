import { describe, expect, test } from 'vitest';
import { certificateInvalid, unreachable } from '../../../src/diagnose/detectors/connections.ts';
import { detect } from '../../support/diagnosis.js';
import { audited, failedDial, klog, REFUSED, series, zap } from '../../support/plane.js';

const failedList = (second, error) =>
  klog(second, `failed to list *v1.Pod: Get "https://192.0.2.1:6443/api/v1/pods": ${error}`);

describe('unreachable', () => {
  test.each([
    ['kube-apiserver.log', '192.0.2.5:9999', 1],
    ['kube-apiserver.log', '192.0.2.5:4317', 0],
    ['some.log', '192.0.2.5:2379', 1],
    ['some.log', '192.0.2.5:9999', 0],
  ])("in %s, a dial to %s is etcd's %i times", async (name, subject, count) => {
    expect(await detect(unreachable, { [name]: [failedDial(0, subject)] })).toMatchObject(
      Array(count).fill({ id: 'etcd-unreachable', subject, reason: 'refused' }),
    );
  });

  test.each([
    ['kube-scheduler.log', false],
    ['shop.log', true],
  ])('beside an audit log of that time, %s is a bystander: %s', async (name, isBystander) => {
    const logs = { [name]: [failedList(5, REFUSED('192.0.2.1:6443'))], 'audit.log': series(0, 10, 1, audited) };
    expect(await detect(unreachable, logs)).toMatchObject([{ id: 'apiserver-unreachable', isBystander }]);
  });
});

describe('certificateInvalid', () => {
  const EXPIRED = 'x509: certificate has expired or is not yet valid';
  const refusal = (second) => klog(second, `"Unable to authenticate the request" err="${EXPIRED}"`);

  test.each([
    ['kube-apiserver.log', failedDial(0, '192.0.2.5:2379', EXPIRED), '192.0.2.5:2379'],
    ['kubelet.log', failedList(0, EXPIRED), '192.0.2.1:6443'],
  ])('says whose it is, from %s', async (name, line, subject) => {
    expect(await detect(certificateInvalid, { [name]: [line] })).toMatchObject([{ subject, reason: 'expired' }]);
  });

  test.each([
    [EXPIRED, [{ reason: 'expired', clues: ['at-etcd'] }]],
    ['EOF', []],
  ])('from connections that etcd rejected with %s', async (error, expected) => {
    const log = series(0, 3, 1, (second) => zap(second, 'rejected connection on client endpoint', { error }));
    expect(await detect(certificateInvalid, { 'etcd.log': log })).toMatchObject(expected);
  });

  test.each([
    [3, [{ clues: ['client-certificate'] }]],
    [2, []],
  ])("from %i refusals of a client's", async (count, expected) => {
    expect(await detect(certificateInvalid, { 'api.log': series(0, count, 1, refusal) })).toMatchObject(expected);
  });
});
