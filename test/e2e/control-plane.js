// One node of a control plane as kubeadm lays it out, and the etcd members of two others.
import { expect } from 'vitest';
import { eventually } from '../support/otlp.js';
import { start } from '../support/processes.js';
import { NODE_NAME, podLogOf } from './pod.js';
import { program } from './programs.js';
import { createEtcdMembers, flags, kubeconfigOf, startApiServer } from './servers.js';

/** Only this node's programs log to `node`. Resolves once the scheduler and the controller manager lead. */
export async function startControlPlane(node) {
  const [own, ...others] = await createEtcdMembers([NODE_NAME, 'node-b', 'node-c']);
  const startMember = ({ args }) => start(program('etcd'), args);
  const untilQuorum = () =>
    eventually(async () => expect((await fetch(`${own.url}/health`).catch(() => ({}))).status).toBe(200));
  let running = others.map(startMember);
  startMember(own).child.stderr.on('data', podLogOf(node, 'etcd'));
  await untilQuorum();

  const server = await startApiServer(own.url, podLogOf(node, 'kube-apiserver'));
  const kubeconfig = kubeconfigOf(server);
  const leaders = [
    ['kube-scheduler', program('scheduler'), {}],
    // Its lease is all that matters here, and each controller costs time to start.
    ['kube-controller-manager', program('controllerManager'), { controllers: 'ttl-controller' }],
  ].map(([name, binary, more]) => {
    const leader = start(binary, flags({ kubeconfig, 'secure-port': 0, ...more }));
    leader.child.stderr.on('data', podLogOf(node, name));
    return leader;
  });
  for (const leader of leaders) await eventually(() => expect(leader.stderr).toMatch(/successfully acquired lease/i));

  return {
    call: server.call,
    leaders,
    killOtherMembers: () => Promise.all(running.map((member) => member.stop())),
    async restartOtherMembers() {
      running = others.map(startMember);
      await untilQuorum();
    },
  };
}
