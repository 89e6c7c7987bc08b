// What the tests of collect and --context share.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect } from 'vitest';
import { klogtrace, ROOT, run, scratch, startCli } from '../support/processes.js';
import { program } from './programs.js';
import { kubeconfigOf, startCluster } from './servers.js';

/** Before any example. */
export const ALL_TIME = ['--since', '2026-01-01'];
export const BRIEFLY = ['--sample-for', '1s'];
const POLICY = { apiVersion: 'audit.k8s.io/v1', kind: 'Policy', rules: [{ level: 'Metadata' }] };

export const example = (path) => readFileSync(join(ROOT, 'examples', path), 'utf8');
export const namesIn = (bundle) => execFileSync('tar', ['-tzf', bundle], { encoding: 'utf8' }).trim().split('\n');
export const textOf = (bundle) => gunzipSync(readFileSync(bundle)).toString();

/** What a chain of findings comes to, without the names of its files. */
export const storyOf = ({ incidents }) =>
  incidents.map(({ start, end, harm, cause, impact, conditions }) => ({
    ...{ start, end, harm, cause, impact },
    chain: conditions.map(({ id }) => id),
  }));

export async function reportOf(args, options) {
  const { code, stdout, stderr } = await klogtrace(['report', '--json', ...args], options);
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}

/** A real cluster with no pods, and a user who has only a kubeconfig for it. */
export async function startReachableCluster(moreFlags) {
  const cwd = scratch({ 'policy.json': JSON.stringify(POLICY) });
  const cluster = await startCluster(undefined, {
    'authorization-mode': 'RBAC',
    'disable-admission-plugins': 'ServiceAccount',
    'audit-policy-file': join(cwd, 'policy.json'),
    'audit-log-path': join(cwd, 'own-audit.log'),
    ...moreFlags,
  });
  const optionsFor = (contexts, kubectl = program('kubectl')) => ({
    cwd,
    env: {
      KUBECONFIG: kubeconfigOf(cluster, contexts),
      PATH: dirname(kubectl) + delimiter + process.env.PATH,
      HOME: cwd,
    },
  });
  const options = optionsFor();
  return {
    ...cluster,
    options,
    optionsFor,
    path: (name) => join(cwd, name),
    klogtrace: (...args) => klogtrace(args.flat(), options),
    startKlogtrace: (...args) => startCli(args.flat(), options),
    report: (...args) => reportOf(args.flat(), options),
    async kubectl(...args) {
      const { code, stderr } = await run(program('kubectl'), [...cluster.kubectlFlags, ...args]);
      expect(code, stderr).toBe(0);
    },
    /** What the API server has been asked by this user. */
    requestsOf(user) {
      const events = readFileSync(join(cwd, 'own-audit.log'), 'utf8').trim().split('\n').map(JSON.parse);
      return events.filter(({ stage, user: { username } }) => stage === 'ResponseComplete' && username === user);
    },
  };
}
