// A day of three API servers and their etcd, across midnight: slow requests now and then, and some stalls.

import { print } from './incident.js';
import { nested, request, START_MS, step } from './models.js';

const [MINUTE, HOUR] = [60_000, 3_600_000];
const CLIENTS = ['kubelet', 'kube-scheduler', 'argocd', 'helm', 'kube-controller-manager'];
const SERVERS = ['api-a.log', 'api-b.log', 'api-c.log'];
const WEBHOOK = { webhook: 'policy.example.com' };

/** In order of time. The third is the worst, and the fourth and fifth are a minute apart. */
const STALLS = [
  { at: 2 * HOUR, ms: 2000, count: 6, servers: SERVERS },
  { at: 9 * HOUR, ms: 3000, count: 8, servers: ['api-b.log'], isWebhook: true },
  { at: 15 * HOUR, ms: 5000, count: 30, servers: SERVERS },
  { at: 21 * HOUR, ms: 1500, count: 9, servers: SERVERS },
  { at: 21 * HOUR + MINUTE, ms: 1800, count: 9, servers: SERVERS },
];

export function dayOfThreeServers() {
  const blocks = [];
  const add = (server, at, ms, items) => {
    const fields = { 'user-agent': `${CLIENTS[blocks.length % CLIENTS.length]}/v1` };
    blocks.push({ server, end: at + ms, model: request(blocks.length, { startMs: START_MS + at, ms, fields, items }) });
  };
  for (let index = 0; index < 200; index++)
    add(SERVERS[index % 3], index * 7.2 * MINUTE + 20_000, 520 + ((index * 37) % 400));
  for (const { at, ms, count, servers, isWebhook } of STALLS) {
    for (let index = 0; index < count; index++) {
      const late = Math.round((index / count) * (ms - 600));
      const took = ms - late;
      const call = nested('Call mutating webhook', 1, took, [step('Request completed', 1, took)], WEBHOOK);
      const failure = step('Write to database call failed', 1, took, { err: 'etcdserver: request timed out' });
      const items = isWebhook ? [call] : took > 4500 ? [failure] : undefined;
      add(servers[index % servers.length], at + late, took, items);
    }
  }
  blocks.sort((a, b) => a.end - b.end);
  const logOf = (name) => print(...blocks.filter(({ server }) => server === name).map(({ model }) => model));
  const warn = ({ at, ms }) => {
    const ts = new Date(START_MS + at + ms - 5).toISOString();
    const warning = { level: 'warn', ts, caller: 'wal/wal.go:805', msg: 'slow fdatasync', took: `${ms - 20}ms` };
    return `${JSON.stringify({ ...warning, 'expected-duration': '1s' })}\n`;
  };
  const etcdLog = STALLS.filter(({ isWebhook }) => !isWebhook).map(warn);
  return { ...Object.fromEntries(SERVERS.map((name) => [name, logOf(name)])), 'etcd.log': etcdLog.join('') };
}
