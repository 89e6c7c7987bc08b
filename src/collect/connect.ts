// From a kubeconfig to a cluster that answers, or to the reason why none does.

import * as v from 'valibot';
import { errorCode, UsageError } from '../common/errors.ts';
import { parseJson } from '../common/json.ts';
import { formatMs } from '../common/time.ts';
import type { SnapshotHeader } from '../model/snapshot.ts';
import type { Show } from '../redact/pseudonyms/sorts.ts';
import { listSome } from '../report/format.ts';
import { logInCheck } from '../report/wording/commands.ts';
import { CallError } from './call-error.ts';
import { Kubectl, type KubectlSettings } from './kubectl.ts';
import { platformOf } from './platform.ts';

export interface Target extends Pick<KubectlSettings, 'timeoutMs' | 'signal'> {
  context: string | undefined;
  configPath: string | undefined;
  /** For the names and the words in an error. */
  show: Show;
}

export interface Connection extends Pick<SnapshotHeader, 'context' | 'configPath' | 'platform'> {
  kubectl: Kubectl;
}

const CONFIG = v.object({
  'current-context': v.string(),
  clusters: v.tuple([v.object({ name: v.string(), cluster: v.object({ server: v.string() }) })]),
});
const VERSION = v.object({ gitVersion: v.string() });
const CLIENT = v.object({ clientVersion: VERSION });
/** Before this, `get --raw` drops the path of a server's address, and so behind Rancher it asks another cluster. */
const KEEPS_ROOT_FROM_MINOR = 34;
const ON_THE_NODE = 'If it is down, run this on a control-plane node: klogtrace report /var/log/pods';

export async function connect({ context: named, configPath, timeoutMs, signal, show }: Target): Promise<Connection> {
  const kubectlFor = (context: string | undefined, root = ''): Kubectl => {
    const flags = Object.entries({ kubeconfig: configPath, context }).filter(([, value]) => value !== undefined);
    return new Kubectl({ flags: flags.map(([name, value]) => `--${name}=${value}`), root, timeoutMs, signal });
  };
  const config = await readConfig(kubectlFor(named), kubectlFor(undefined), named, show);
  // From here on it is named, since another terminal may change the current one.
  const context = config['current-context'];
  const [{ name: cluster, cluster: address }] = config.clusters;
  const kubectl = kubectlFor(context, await rootToAdd(kubectlFor(undefined), address.server));
  const { gitVersion } = await kubectl.json('/version', VERSION).catch((error: unknown) => {
    const target = { context: show('cluster', context), configPath: configPath && show('file', configPath) };
    const why = error instanceof CallError && whyNoAnswer(error, target, timeoutMs, show);
    if (why) throw new Error(why);
    // A server that is overloaded, or strict, may still give the rest.
    return { gitVersion: '' };
  });
  return {
    kubectl,
    context,
    configPath,
    platform: platformOf({ context, cluster, server: address.server, gitVersion }),
  };
}

/** Without a context, kubectl would try localhost:8080. */
async function readConfig(
  chosen: Kubectl,
  any: Kubectl,
  named: string | undefined,
  show: Show,
): Promise<v.InferOutput<typeof CONFIG>> {
  try {
    return v.parse(CONFIG, parseJson(await chosen.run('config', 'view', '--minify', '--output=json')));
  } catch (error) {
    if (errorCode(error) === 'ENOENT')
      throw new Error(
        'kubectl is not on PATH. Install it (https://kubernetes.io/docs/tasks/tools/), or name log files.',
      );
    if (!/cannot locate context|current-context must exist|context was not found/.test(String(error)))
      throw new Error(`kubectl cannot read the kubeconfig: ${wordsOf(error, show)}`);
    const names = (await any.run('config', 'get-contexts', '--output=name').catch(() => ''))
      .split('\n')
      .filter(Boolean)
      .map((name) => show('cluster', name));
    if (names.length === 0)
      throw new UsageError('No kubeconfig with a context was found. Name one with --kubeconfig or KUBECONFIG.');
    const mistake = named === undefined ? 'no current context' : `no context "${show('cluster', named)}"`;
    throw new UsageError(`The kubeconfig has ${mistake}. It has ${listSome(names, 10)}. Give one to --context.`);
  }
}

async function rootToAdd(kubectl: Kubectl, server: string): Promise<string> {
  const root = server.replace(/^(?:\w+:\/\/)?[^/]*/, '').replace(/\/$/, '');
  if (root === '') return '';
  const { clientVersion } = v.parse(CLIENT, parseJson(await kubectl.run('version', '--client', '--output=json')));
  const [, major, minor] = /(\d+)\.(\d+)/.exec(clientVersion.gitVersion) ?? [];
  return major === '1' && Number(minor) < KEEPS_ROOT_FROM_MINOR ? root : '';
}

function whyNoAnswer(
  error: CallError,
  target: Omit<Connection, 'kubectl'>,
  timeoutMs: number,
  show: Show,
): string | undefined {
  const { context } = target;
  const words = wordsOf(error, show);
  switch (error.reason) {
    case 'logged-out':
      return /executable \S+ not found/.test(words)
        ? `the login plugin of ${context} is not installed. kubectl says: ${words}`
        : `the login to ${context} has expired, or was refused. Log in again, and check with: ${logInCheck(target)}. kubectl says: ${words}`;
    case 'unreachable':
      return words.includes('x509:')
        ? `the certificate of the API server of ${context} is not accepted. If it has expired, renew it; else check the kubeconfig. kubectl says: ${words}`
        : `the API server of ${context} cannot be reached. Check any VPN or proxy. ${ON_THE_NODE}. kubectl says: ${words}`;
    case 'timeout':
      return words === ''
        ? `the API server of ${context} did not answer in ${formatMs(timeoutMs)}. Check any VPN or proxy, or raise --request-timeout. ${ON_THE_NODE}`
        : `${context} did not answer in ${formatMs(timeoutMs)}. If it waits for a login, finish that with: ${logInCheck(target)}. kubectl says: ${words}`;
    case 'interrupted':
      return 'interrupted before anything was collected.';
    default:
      return undefined;
  }
}

function wordsOf(error: unknown, show: Show): string {
  return show('text', error instanceof Error ? error.message : String(error)).replace(/\s+/g, ' ');
}
