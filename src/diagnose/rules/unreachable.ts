import type { Cause } from '../../model/findings.ts';
import type { Show } from '../shown-names.ts';
import { holdsMost, is, operationsThat, type Rule, type Ruling, ranking, type Test } from './scene.ts';

const whileDialsFail: Test = ({ id }, _operation, { undialled }) =>
  (id === 'etcd' || id === 'unknown') && undialled !== undefined;

export const unreachable: Rule = (scene) => {
  const saysSo = is('unreachable');
  const test: Test = (...given) => saysSo(...given) || whileDialsFail(...given);
  if (!holdsMost(scene, test)) return undefined;
  const [first] = ranking(scene, test, ({ id, culprit }, _, { undialled }) =>
    id === 'unreachable' ? culprit : undialled,
  );
  // One member of three can be down while the others serve, slowly for another reason.
  const basis = holdsMost(scene, saysSo) ? 'measured' : 'inferred';
  const sorts = operationsThat(scene, test).map(({ traits }) => traits.sort);
  const rule = sorts.includes('client-list') ? noApiServer : sorts.every((sort) => sort === 'other') ? noPeer : noEtcd;
  return first && rule(first.name, basis, scene.setting.show);
};

export function noEtcd(culprit: string, basis: Cause['basis'], show: Show): Ruling {
  const address = show(culprit);
  return {
    cause: { id: 'unreachable', culprit, basis },
    headline: `etcd could not be reached at ${address}`,
    because: `The API server's connections to ${address} failed.`,
    next: `Check that etcd was running and listening at ${address}, and why it stopped.`,
  };
}

export function noApiServer(culprit: string, basis: Cause['basis'], show: Show): Ruling {
  const address = show(culprit);
  return {
    cause: { id: 'unreachable', culprit, basis },
    headline: `the API server could not be reached at ${address}`,
    because: "The lists failed on their connections, so their time says nothing of the server's speed.",
    next: `Check that the API server was up, and the way from this pod to ${address}: DNS, any proxy, kube-proxy, the CNI and firewalls.`,
  };
}

function noPeer(culprit: string, basis: Cause['basis'], show: Show): Ruling {
  const address = show(culprit);
  return {
    cause: { id: 'unreachable', culprit, basis },
    headline: `${address} could not be reached`,
    next: `Check that something was listening at ${address}, and the network to it.`,
  };
}
