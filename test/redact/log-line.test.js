import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { diagnose } from '../../src/index.ts';
import { createLineCleaner, lineWithoutSecrets } from '../../src/redact/log-line.ts';
import { ROOT, scratch } from '../support/processes.js';

const KLOG = 'E0710 03:29:25.421000       1 a.go:1]';
const audit = (more) => JSON.stringify({ kind: 'Event', auditID: 'a', verb: 'create', ...more });

test.each([
  audit({ requestObject: { data: { a: 'hunter2' } } }),
  audit({ responseObject: { spec: { containers: [{ env: [{ name: 'A', value: 'hunter2' }] }] } } }),
  audit({ user: { username: 'a', extra: { accessKeyId: ['hunter2'] } } }),
  audit({ requestURI: '/api/v1/namespaces/a/pods/b/exec?command=mysql&command=-phunter2' }),
  audit({ responseStatus: { message: 'failed to call webhook: Post "https://a:hunter2@b/hunter2?timeout=1s": EOF' } }),
  audit({ annotations: { 'patch.webhook.admission.k8s.io/round_0_index_0': '[{"value":"hunter2"}]' } }),
  audit({ requestObject: { spec: { a: 'hunter2', b: 'the rest is cut' } } }).slice(0, -9),
  '{"level":"info","msg":"logging in","db":{"password":"hunter2"}}',
  '{"msg":"recognized and used environment variable","variable-name":"ETCD_A","variable-value":"hunter2"}',
  '2021-02-10 12:30:00.000000 I | pkg/flags: recognized and used environment variable ETCD_A=hunter2',
  'ETCD_A=hunter2',
  `${KLOG} FLAG: --etcd-servers="[mysql://kine:hunter2@tcp(db:3306)/k3s]"`,
  `${KLOG} curl -H "Authorization: Bearer hunter2.x9"`,
  `${KLOG} Request Body: {"spec":{"a":"hunter2"}}`,
  '00000010  68 75 6e 74 65 72 32 00  00 00 00 00 00 00 00 00  |hunter2.........|',
  `${KLOG} cannot sync &Pod{Env:[]EnvVar{EnvVar{Name:A,Value:hunter2,ValueFrom:nil,},},}: EOF`,
  String.raw`${KLOG} "Failed" patch="{\"env\":[{\"name\":\"A\",\"value\":\"hunter2\"}]}"`,
])('a bundle does not get the secret in %s', (line) => {
  for (const prefix of ['', '2026-07-10T03:29:25.421Z ', '2026-07-10T05:29:25.421000000+02:00 stderr F ']) {
    expect(lineWithoutSecrets(prefix + line)).not.toContain('hunter2');
    expect(lineWithoutSecrets(prefix + line).startsWith(prefix)).toBe(true);
  }
});

test.each([
  '{"level":"info", "member-id":18446744073709551615}',
  audit({ annotations: { 'apiserver.latency.k8s.io/authorization': '1s' } }),
  audit({ requestURI: '/api/v1/pods?watch=true&sendInitialEvents=true' }),
  `${KLOG} failed to call webhook: Post "https://a.example?timeout=10s": context deadline exceeded`,
])('it gets this as it is: %s', (line) => expect(lineWithoutSecrets(line)).toBe(line));

const examples = ['chains', 'incidents'].flatMap((set) =>
  readdirSync(join(ROOT, 'examples', set)).map((name) => `${set}/${name}`),
);

test.each(examples)('%s gives the same findings without its secrets', async (name) => {
  const directory = join(ROOT, 'examples', name);
  const findingsAfter = async (change) => {
    const files = readdirSync(directory)
      .filter((file) => file.endsWith('.log'))
      .map((file) => [file, readFileSync(join(directory, file), 'utf8').replace(/.+/g, change)]);
    const copy = scratch(Object.fromEntries(files));
    return JSON.stringify(await diagnose(copy, { onNotice() {} })).replaceAll(copy, '');
  };
  expect(await findingsAfter(lineWithoutSecrets)).toBe(await findingsAfter((line) => line));
});

test.each(['', '2026-12-29T13:00:00Z ', `2026-12-29T13:00:00Z stderr F ${KLOG} `])(
  'a private key goes, on one line or on many after %j',
  (prefix) => {
    const key = ['-----BEGIN RSA PRIVATE KEY-----', 'hunter2+/'.repeat(7), 'hunter2=', '-----END RSA PRIVATE KEY-----'];
    const lines = [...key, 'and then', key.join('\\n'), JSON.stringify({ msg: key.join('\n') }), 'at last'];
    const shown = lines.map((line) => prefix + line).map(createLineCleaner());
    expect(shown.join()).not.toContain('hunter2');
    expect([shown[4], shown[7]]).toEqual([`${prefix}and then`, `${prefix}at last`]);
  },
);
