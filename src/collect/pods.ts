// Whose logs to take. A pod's object has its environment, so only what is named here is kept of it, and in memory.

import * as v from 'valibot';
import { UsageError } from '../common/errors.ts';
import { CONTROL_PLANE } from '../kubernetes/programs.ts';
import { causeOf } from './call-error.ts';
import type { Collection } from './collection.ts';

/** These go into paths. */
const NAME = v.pipe(v.string(), v.regex(/^\w[\w.-]*$/));
const TIME = v.nullish(v.string());
const WORDS = v.nullish(v.array(v.string()), []);
const EXIT = v.object({ exitCode: v.number(), reason: v.optional(v.string()), startedAt: TIME, finishedAt: TIME });
const CONTAINER = v.object({
  name: NAME,
  image: v.optional(v.string(), ''),
  command: WORDS,
  args: WORDS,
  volumeMounts: v.optional(
    v.array(v.object({ name: v.string(), mountPath: v.string(), subPath: v.optional(v.string(), '') })),
    [],
  ),
});
const STATUS = v.object({
  name: v.string(),
  restartCount: v.number(),
  state: v.optional(
    v.object({ waiting: v.optional(v.object({})), running: v.optional(v.object({ startedAt: TIME })) }),
  ),
  lastState: v.optional(v.object({ terminated: v.optional(EXIT) })),
});
const POD = v.object({
  metadata: v.object({
    name: NAME,
    namespace: NAME,
    uid: NAME,
    labels: v.optional(v.record(v.string(), v.string()), {}),
    annotations: v.optional(v.object({ 'kubernetes.io/config.mirror': v.fallback(v.optional(NAME), undefined) })),
  }),
  spec: v.object({
    nodeName: v.optional(NAME),
    containers: v.array(CONTAINER),
    volumes: v.optional(
      v.array(v.object({ name: v.string(), hostPath: v.optional(v.object({ path: v.string() })) })),
      [],
    ),
  }),
  status: v.optional(v.object({ containerStatuses: v.optional(v.array(STATUS), []) }), {}),
});
const PODS = v.object({ items: v.array(POD) });

type Pod = v.InferOutput<typeof POD>;

export interface Container extends v.InferOutput<typeof CONTAINER> {
  pod: Pod;
  node: string;
  status: v.InferOutput<typeof STATUS> | undefined;
  /** Which of the control plane's it is. */
  program?: string;
}

/** What --pods asks for. */
export interface PodChoice {
  text: string;
  namespace: string;
  selector: string;
  namePrefix: string;
}

/** Each label's value is a program's name, or one of ALIASES. */
const LAYOUTS = [
  // kubeadm, kind and RKE2
  { namespace: 'kube-system', label: 'component', values: CONTROL_PLANE },
  // kOps. Its etcd for events is another cluster, whose members would be taken for the main one's.
  { namespace: 'kube-system', label: 'k8s-app', values: [...CONTROL_PLANE, 'etcd-manager-main'] },
  { namespace: 'openshift-kube-apiserver', label: 'app', values: ['openshift-kube-apiserver'] },
  { namespace: 'openshift-etcd', label: 'app', values: ['etcd'] },
  { namespace: 'openshift-kube-scheduler', label: 'app', values: ['openshift-kube-scheduler'] },
  { namespace: 'openshift-kube-controller-manager', label: 'app', values: ['kube-controller-manager'] },
];
const ALIASES = /^openshift-|-manager-main$/;
const MOST_CHOSEN_PODS = 50;

/** `NAMESPACE`, `NAMESPACE/START-OF-NAME` or `NAMESPACE/LABEL=VALUE` */
export function parsePodChoice(text: string): PodChoice {
  const { namespace, rest = '' } = /^(?<namespace>[a-z\d][a-z\d-]*)(?:\/(?<rest>.+))?$/.exec(text)?.groups ?? {};
  if (!namespace) throw new UsageError(`--pods is "${text}". Give NAMESPACE, NAMESPACE/NAME or NAMESPACE/LABEL=VALUE.`);
  const isSelector = /[=!(/]/.test(rest);
  return { text, namespace, selector: isSelector ? rest : '', namePrefix: isSelector ? '' : rest };
}

/** `isHidden` when the platform is known to show none. */
export async function findControlPlane(collection: Collection, isHidden: boolean): Promise<Container[]> {
  const { gaps } = collection;
  const found: Container[] = [];
  const failures: { namespace: string; error: unknown }[] = [];
  for (const { namespace, label, values } of LAYOUTS) {
    try {
      for (const pod of await listPods(collection, namespace, `${label} in (${values})`)) {
        const program = pod.metadata.labels[label]?.replace(ALIASES, '');
        const containers = containersOf(pod);
        const main = containers.find(({ name }) => name === program) ?? containers[0];
        if (main) found.push({ ...main, program });
      }
    } catch (error) {
      failures.push({ namespace, error });
      // The other lists would fare no better.
      if (causeOf(error).reason !== 'forbidden') break;
    }
  }
  const missing = CONTROL_PLANE.filter((name) => !found.some(({ program }) => program === name));
  // Few who may read kube-system may read namespaces that their cluster does not have.
  const failure = failures.find(
    ({ namespace, error }) => namespace === 'kube-system' || causeOf(error).reason !== 'forbidden',
  );
  if (failure && missing.length > 0 && !isHidden) gaps.push({ unseen: 'pods', ...causeOf(failure.error) });
  else if (found.length === 0) gaps.push({ unseen: 'control-plane', reason: 'absent' });
  else for (const name of missing) gaps.push({ unseen: 'control-plane', reason: 'absent', name });
  return found;
}

export async function findChosen(collection: Collection, choice: PodChoice): Promise<Container[]> {
  const part = { unseen: 'pods', name: choice.text } as const;
  const listed = await collection.attempt(part, () => listPods(collection, choice.namespace, choice.selector));
  if (!listed) return [];
  const pods = listed.filter(({ metadata }) => metadata.name.startsWith(choice.namePrefix));
  if (pods.length === 0) collection.gaps.push({ ...part, reason: 'absent' });
  if (pods.length > MOST_CHOSEN_PODS) collection.gaps.push({ ...part, reason: 'too-many' });
  return pods.slice(0, MOST_CHOSEN_PODS).flatMap(containersOf);
}

/** At resourceVersion 0 the API server answers from its cache, even while etcd is down. */
async function listPods({ kubectl }: Collection, namespace: string, labelSelector: string): Promise<Pod[]> {
  const query = new URLSearchParams({ labelSelector, resourceVersion: '0' });
  return (await kubectl.json(`/api/v1/namespaces/${namespace}/pods?${query}`, PODS)).items;
}

/** A pod that is on no node has no log. */
function containersOf(pod: Pod): Container[] {
  const { nodeName: node, containers } = pod.spec;
  const statusOf = (name: string): Container['status'] =>
    pod.status.containerStatuses.find((each) => each.name === name);
  return node ? containers.map((container) => ({ ...container, pod, node, status: statusOf(container.name) })) : [];
}
