import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { klog } from '../support/incident.js';
import { logsOf, served } from '../support/request-logs.js';
import { follow } from './set-up.js';

const LOGS = logsOf([served(0)]);
const STARTED = klog('03:29:00.000000', 'Version: v1.34.3');
const POD = 'pods/kube-system_kube-apiserver-a_0a1b/kube-apiserver';

async function silenceOf(harness) {
  harness.messages = [];
  await harness.run(20);
  harness.follower.save();
  return [harness.messages.filter((message) => message.includes('with --v=2')).length, harness.counts.silentServers];
}

test.each([
  ['alone', { 'api.log': STARTED }, true, 1],
  ['with an audit log that is not joined', { 'api.log': STARTED, 'audit.log': LOGS['audit.log'] }, false, 1],
  ['with a file that is only called an audit log', { 'api.log': STARTED, 'audit.log': '' }, true, 1],
  ['with audit events under any name', { 'api.log': STARTED, 'b.log': LOGS['audit.log'] }, true, 0],
  [
    'with an audit log that ended weeks before',
    { 'api.log': STARTED.replace('0710', '0730'), 'b.log': LOGS['audit.log'] },
    true,
    1,
  ],
  [
    'though an earlier run logged a block',
    { 'api.log': LOGS['api.log'] + klog('04:00:00.000000', 'Version: v1.34.3') },
    true,
    1,
  ],
  ['once it has logged a block', { 'api.log': STARTED + LOGS['api.log'] }, false, 0],
])('a server that can log no block is warned of at each start, or never: %s', async (_name, files, joins, count) => {
  const { harness } = follow(files, { join: joins });
  expect(await silenceOf(harness)).toEqual([count, count]);
  harness.restart();
  expect(await silenceOf(harness)).toEqual([count, count]);
});

test.each([
  ['it logs a block', ({ append }) => append(`${POD}/0.log`, LOGS['api.log'])],
  ['audit events come', ({ append }) => append('audit.log', LOGS['audit.log'])],
  ['its log is gone', ({ directory }) => rmSync(join(directory, 'logs', POD), { recursive: true })],
  [
    'it starts again with --v=2',
    ({ append }) =>
      append(`${POD}/1.log`, klog('03:30:00.000000', 'FLAG: --v="2"') + klog('03:30:00.100000', 'Version: v1.34.3')),
  ],
])('it is silent no more when %s', async (_name, change) => {
  const world = follow({ [`${POD}/0.log`]: STARTED });
  expect(await silenceOf(world.harness)).toEqual([1, 1]);
  change(world);
  expect(await silenceOf(world.harness)).toEqual([0, 0]);
});
