import { join } from 'node:path';
import { expect } from 'vitest';
import { Inputs } from '../../src/cli/inputs.ts';
import { makeReport } from '../../src/cli/report.ts';
import { printBlock } from './go-printer.js';
import { request, START_MS } from './models.js';
import { scratch } from './processes.js';

export const at = (index, offsetMs, ms, client = 'kubelet', more = {}) =>
  request(index, {
    startMs: START_MS + offsetMs,
    ms,
    ...more,
    fields: { 'user-agent': `${client}/v1`, ...more.fields },
  });
export const print = (...models) => models.map((model) => printBlock(model)).join('');
export const klog = (clock, text) => `W0710 ${clock}       1 dispatcher.go:210] ${text}\n`;
export const STALL = print(
  at(0, 0, 1500, 'helm'),
  at(1, 500, 1004),
  at(2, 900, 610, 'kube-scheduler', {
    fields: { url: '/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/kube-scheduler' },
  }),
);
export const LONE = print(at(3, 30_000, 700));

/** What `report --json` prints for a list of paths, or for files by name and content. */
export async function findingsOf(files, flags = {}) {
  const directory = Array.isArray(files) ? undefined : scratch(files);
  const paths = directory ? Object.keys(files).map((name) => join(directory, name)) : files;
  const inputs = await Inputs.open({ paths, ...flags });
  const json = JSON.stringify((await makeReport(inputs)).findings);
  expect(inputs.exitCode).toBe(0);
  return JSON.parse(directory ? json.replaceAll(`${directory}/`, '') : json);
}
