import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { ListenOptions } from 'node:net';
import { Counter, Gauge, Registry } from 'prom-client';
import { printable } from '../common/text.ts';
import type { ClusterMetrics } from './judging/cluster-metrics.ts';
import { type Count, METRICS, type Status, TROUBLES } from './status.ts';

/** Serves /healthz, /readyz and /metrics. */
export async function startMonitor(status: Status, cluster: ClusterMetrics, address: ListenOptions): Promise<Server> {
  const server = createServer(async (request, response) => {
    const answer = (code: number, body: string, type = 'text/plain; charset=utf-8'): void => {
      response.writeHead(code, { 'content-type': type, 'x-content-type-options': 'nosniff' }).end(body);
    };
    const [path] = (request.url ?? '').split('?');
    const { troubles } = status;
    if (path === '/metrics')
      answer(
        200,
        await Registry.merge([registryOf(status), cluster.registry]).metrics(),
        Registry.PROMETHEUS_CONTENT_TYPE,
      );
    else if (path === '/readyz' && troubles.length > 0) answer(503, `${troubles.map(printable).join('\n')}\n`);
    else if (path === '/readyz' || path === '/healthz') answer(200, 'ok\n');
    else answer(404, 'Try /healthz, /readyz or /metrics.\n');
  });
  await once(server.listen(address), 'listening');
  return server;
}

function registryOf(status: Status): Registry {
  const registry = new Registry();
  for (const [count, [name, help]] of Object.entries(METRICS)) {
    const Metric = name.endsWith('_total') ? Counter : Gauge;
    new Metric({ name, help, registers: [registry] }).inc(status.counts[count as Count]);
  }
  const help = '1 while this fails /readyz.';
  const troubles = new Gauge({ name: 'klogtrace_trouble', help, labelNames: ['of'], registers: [registry] });
  for (const trouble of TROUBLES) troubles.set({ of: trouble }, Number(status.has(trouble)));
  return registry;
}
