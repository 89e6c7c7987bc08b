// What `follow` learns of the backend through otel-collector.yaml.
import { describe, expect, test } from 'vitest';
import { printBlock } from '../support/go-printer.js';
import { request } from '../support/models.js';
import { eventually, spansOfLines } from '../support/otlp.js';
import { EXAMPLE, klogtrace, scratch } from '../support/processes.js';
import { FAULTS, startFaultyBackend } from './faulty-backend.js';
import { startFollower, untilItHolds } from './follower.js';
import { manifestsFor } from './kustomize.js';
import { createNode, startPod } from './pod.js';
import { needs } from './programs.js';
import { createCollector } from './servers.js';

needs('collector', 'kubectl');

const convert = async (path) => spansOfLines((await klogtrace(['convert', path])).stdout);
const startCollector = async (backend) => (await createCollector(backend)).start();

/** Each starts a follower with its way to the backend, and gives the path that it follows. */
const ROUTES = {
  async 'the DaemonSet'(backend) {
    const node = createNode();
    return [await startPod(manifestsFor([], { backend }), node), `${node}/var/log/pods`];
  },
  async 'a Collector, by gRPC'(backend) {
    const { grpc } = await startCollector(backend);
    return [await startFollower([EXAMPLE, '--protocol=grpc', `--endpoint=${grpc}`]), EXAMPLE];
  },
  async 'a Collector and a gateway'(backend) {
    const gateway = await startCollector(backend);
    const { http } = await startCollector(gateway.http);
    return [await startFollower([EXAMPLE, `--endpoint=${http}`]), EXAMPLE];
  },
};

describe.each(Object.keys(ROUTES))('through %s', (route) => {
  test.each(Object.keys(FAULTS))("a backend's %s fails /readyz, and every span arrives later", async (name) => {
    const [fault, reason] = FAULTS[name];
    const backend = await startFaultyBackend(fault);
    const [follower, path] = await ROUTES[route](backend.url);
    await untilItHolds(follower, reason);

    backend.fault = undefined;
    const spans = await convert(path);
    await backend.untilItHas(spans);
    await eventually(async () => expect(await follower.metric('spans_sent_total')).toBe(spans.length));
    expect(await follower.readiness()).toBe('200 ok\n');
  });
});

test("a backend that never answers is reported by the Collector, within follow's own timeout", async () => {
  const backend = await startFaultyBackend(() => 'handled');
  const [follower] = await ROUTES['the DaemonSet'](backend.url);
  await untilItHolds(follower, /HTTP 503.*deadline exceeded/);
});

// The table in docs/reference/delivery.md. If one of these fails with a newer Collector, its row can go.
describe('the Collector cannot pass on', () => {
  // ExportTraceServiceResponse { partial_success { rejected_spans: 1 } }
  const ONE_REJECTED = Buffer.from([0x0a, 0x02, 0x08, 0x01]);
  const LOGIN_PAGE = [200, '<html>Sign in</html>', { 'content-type': 'text/html' }];

  async function followTwoSpans(answer) {
    const collector = await startCollector((await startFaultyBackend(answer)).url);
    const cwd = scratch({ 'api.log': printBlock(request(0, { items: [] })) + printBlock(request(1, { items: [] })) });
    return { collector, follower: await startFollower(['api.log', `--endpoint=${collector.http}`], cwd) };
  }
  const untilBothCount = (follower, name) => eventually(async () => expect(await follower.metric(name)).toBe(2));

  test.each([
    ['a login page', () => LOGIN_PAGE],
    ['a redirect to one', ({ url }) => (url === '/login' ? LOGIN_PAGE : [302, '', { location: '/login' }])],
  ])('%s', async (_, answer) => {
    await untilBothCount((await followTwoSpans(answer)).follower, 'spans_sent_total');
  });

  test('a partial rejection, which it logs', async () => {
    const headers = { 'content-type': 'application/x-protobuf' };
    const { collector, follower } = await followTwoSpans(() => [200, ONE_REJECTED, headers]);
    await untilBothCount(follower, 'spans_sent_total');
    expect(collector.process.stderr).toMatch(/Partial success.*"dropped_spans": 1/);
  });

  test('that a 400 is for every request', async () => {
    await untilBothCount((await followTwoSpans(() => [400])).follower, 'spans_rejected_total');
  });
});

test('a 413 that the Collector passes on as a 500 still halves the request', async () => {
  const backend = await startFaultyBackend(() => {
    backend.fault = undefined;
    return [413];
  });
  const follower = await startFollower([EXAMPLE, `--endpoint=${(await startCollector(backend.url)).http}`]);
  await backend.untilItHas(await convert(EXAMPLE));
  expect(await follower.metric('retries_total')).toBe(0);
});
