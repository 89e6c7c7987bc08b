import { chmodSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { eventually, spansOf } from '../support/otlp.js';
import { EXAMPLE, freePorts, klogtrace, ROOT, scratch, startCli } from '../support/processes.js';
import { auditLine, logOf, served } from '../support/request-logs.js';
import { needs, program } from './programs.js';
import { openPage, startJaeger, startJaegerUi } from './servers.js';

needs('chromium', 'jaeger', 'jaegerUi');

const linksIn = (text) => text.match(/(?<=^ {2})\S+$/gm);
const isListening = (port) =>
  new Promise((resolve) => {
    const socket = connect(port, 'localhost', () => resolve(Boolean(socket.destroy()))).on('error', () =>
      resolve(false),
    );
  });
// With no address named, view would rightly use a developer's own Jaeger.
const [hasLocalJaeger, hasLocalReceiver] = await Promise.all([16_686, 4318].map(isListening));

test("its links show the nested spans in Jaeger's own UI", async () => {
  const jaeger = await startJaeger();
  const ui = await startJaegerUi(jaeger);
  // A log of years ago, which the UI's default search would miss.
  const input = readFileSync(EXAMPLE, 'utf8').replaceAll('-Dec-2026 ', '-Dec-2023 ');
  const { code, stdout } = await klogtrace(['view', '--jaeger', ui, '--endpoint', jaeger.http, '--no-open'], { input });
  expect(code).toBe(0);
  const [search, slowest] = linksIn(stdout).slice(-2);

  const page = await openPage();
  await page.goto(search);
  await page.getByText('20 Traces').waitFor();
  await page.goto(slowest);
  await page.locator('.span-row').first().waitFor();
  expect(await page.locator('.span-row .endpoint-name').allInnerTexts()).toEqual([
    'List configmaps',
    'List(recursive=true) etcd3',
    'SerializeObject',
    'Write call succeeded',
  ]);
  const depths = await page
    .locator('.span-row')
    .evaluateAll((rows) => rows.map((row) => row.querySelectorAll('.SpanTreeOffset--indentGuide').length));
  expect(depths.map((depth) => depth - depths[0])).toEqual([0, 1, 1, 2]);
});

test('an incident is found by its cause, tells its chain, and leads to a failed request', async () => {
  const jaeger = await startJaeger();
  const ui = await startJaegerUi(jaeger);
  const view = async (path) =>
    linksIn(
      (await klogtrace(['view', join(ROOT, path), '--jaeger', ui, '--endpoint', jaeger.http, '--no-open'])).stdout,
    );
  await view('examples/incidents/webhook');
  const [incident] = await view('examples/chains/etcd-full');

  const page = await openPage();
  const tags = JSON.stringify({ 'klogtrace.cause': 'etcd' });
  const always = { start: '1', end: `${Date.UTC(2100)}000`, lookback: 'custom', limit: '20' };
  await page.goto(`${ui}/search?${new URLSearchParams({ service: 'incidents', tags, ...always })}`);
  await page.getByText('1 Trace', { exact: true }).waitFor();
  await page.getByText("etcd's database was full: 137 requests failed").click();
  await page.locator('.span-row').first().waitFor();
  expect(page.url()).toBe(incident);
  expect(await page.locator('.span-row .endpoint-name').allInnerTexts()).toEqual([
    "etcd's database was full: 137 requests failed",
    "etcd's database was full",
    expect.stringContaining('kube-controller-manager lost its lease'),
    expect.stringContaining('kube-scheduler lost its lease'),
  ]);
  // The leases stay lost after their cause has ended, and neither Jaeger may take that for clock skew.
  for (const server of [ui, jaeger.ui]) {
    const { data } = await (await fetch(incident.replace(`${ui}/trace/`, `${server}/api/traces/`))).json();
    expect(data[0].spans.map(({ warnings }) => warnings)).toEqual([null, null, null, null]);
  }

  await page.locator('.ReferencesButton-MultiParent').click();
  const [request] = await Promise.all([page.waitForEvent('popup'), page.getByText('(another trace)').first().click()]);
  await request.locator('.span-row .SpanBarRow--errorIcon').waitFor();
  await request.getByText('etcdserver: mvcc: database space exceeded').first().waitFor({ state: 'attached' });
});

test("its search leaves out another log's traces of the same time", async () => {
  const jaeger = await startJaeger();
  const ui = await startJaegerUi(jaeger);
  const view = async (indexes) => {
    const input = logOf(indexes.map((index) => auditLine(served(index, { at: 100 * index }))));
    const { stdout } = await klogtrace(['view', '--jaeger', ui, '--endpoint', jaeger.http, '--no-open'], { input });
    return linksIn(stdout).find((link) => link.includes('/search?'));
  };
  const search = await view([0, 2, 4]);
  await view([1, 3, 5, 6]);
  const page = await openPage();
  await page.goto(search);
  await page.getByText('3 Traces').waitFor();
  const listed = await page.locator('a[href^="/trace/0"]').evaluateAll((all) => all.map(({ href }) => href.slice(-32)));
  expect(new Set(listed)).toEqual(new Set([0, 2, 4].map((index) => served(index).id.replaceAll('-', ''))));
});

test('a named address that does not answer is an error, not a fallback', async () => {
  const [dead, jaeger] = [`http://127.0.0.1:${(await freePorts(1))[0]}`, await startJaeger()];
  expect(await klogtrace(['view', EXAMPLE, '--jaeger', dead, '--no-open'])).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringContaining(`no Jaeger at ${dead}`),
  });
  expect(await klogtrace(['view', EXAMPLE, '--jaeger', jaeger.ui, '--endpoint', dead, '--no-open'])).toMatchObject({
    code: 1,
    stdout: '',
  });
});

test.skipIf(hasLocalJaeger || hasLocalReceiver)(
  'beside a Jaeger that takes no OTLP there, it gives the page',
  async () => {
    await startJaeger({ uiPort: 16_686 });
    const { code, stdout, stderr } = await klogtrace(['view', EXAMPLE, '--no-open'], { env: { TMPDIR: scratch() } });
    expect([code, linksIn(stdout)]).toEqual([0, [expect.stringMatching(/^file:.*report\.html$/)]]);
    expect(stderr).toContain('takes no spans at http://localhost:4318');
  },
);

/** Runs view with only `bin` on PATH, and checks that it shows the spans and leaves nothing behind. */
async function expectOwnJaeger(bin) {
  const temporary = scratch();
  const view = startCli(['view', EXAMPLE, '--no-open'], { env: { PATH: bin, TMPDIR: temporary } });
  await eventually(() => expect(view.stderr).toContain('Ctrl-C'));
  const api = linksIn(view.stdout).at(-1).replace('/trace/', '/api/v3/traces/');
  expect(api).toMatch(/^http:\/\/127\.0\.0\.1:/);
  expect(spansOf((await (await fetch(api)).json()).result)).toHaveLength(4);
  expect((await view.stop('SIGINT')).code).toBe(0);
  await expect(fetch(api)).rejects.toThrow();
  expect(readdirSync(temporary)).toEqual([]);
}

test.skipIf(hasLocalJaeger)('it starts the jaeger on PATH, and stops it on Ctrl-C', async () => {
  const bin = scratch();
  symlinkSync(program('jaeger'), join(bin, 'jaeger'));
  await expectOwnJaeger(bin);
});

test.skipIf(hasLocalJaeger)('the first Ctrl-C on a pipe gives the links, and the second stops Jaeger', async () => {
  const bin = scratch();
  symlinkSync(program('jaeger'), join(bin, 'jaeger'));
  const view = startCli(['view', '--no-open'], { env: { PATH: bin }, detached: true });
  onTestFinished(() => view.stop('SIGTERM'));
  // A terminal signals the whole group.
  const pressCtrlC = () => process.kill(-view.child.pid, 'SIGINT');
  view.child.stdin.write(readFileSync(EXAMPLE));
  await eventually(() => expect(view.stderr).toContain('still reading'));
  pressCtrlC();
  await eventually(() => expect(view.stderr).toContain('Press Ctrl-C'));
  const api = linksIn(view.stdout).at(-1).replace('/trace/', '/api/v3/traces/');
  expect((await fetch(api)).status).toBe(200);
  await eventually(() => expect(view.child.exitCode ?? pressCtrlC()).toBe(130));
  await eventually(() => expect(fetch(api)).rejects.toThrow());
});

test.skipIf(hasLocalJaeger)('it starts one through Docker, and removes the container', async () => {
  // No container engine runs in CI. This stands in for one, and runs the real Jaeger on the ports to be published.
  const [query] = await freePorts(1);
  const bin = scratch({
    docker: `#!/bin/sh
echo "$@" >> "$0.calls"
[ "$1" = run ] || exit 0
exec ${program('jaeger')} --config "yaml:{receivers: {otlp: {protocols: {http: {endpoint: '\${8%:4318}'}}}},
  exporters: {jaeger_storage_exporter: {trace_storage: m}},
  extensions: {jaeger_storage: {backends: {m: {memory: {max_traces: 999}}}},
    jaeger_query: {storage: {traces: m}, http: {endpoint: '\${6%:16686}'}, grpc: {endpoint: '127.0.0.1:${query}'}}},
  service: {extensions: [jaeger_storage, jaeger_query], telemetry: {metrics: {level: none}},
    pipelines: {traces: {receivers: [otlp], exporters: [jaeger_storage_exporter]}}}}"
`,
  });
  chmodSync(join(bin, 'docker'), 0o755);
  await expectOwnJaeger(bin);
  expect(readFileSync(join(bin, 'docker.calls'), 'utf8')).toMatch(/^info\nrun --rm --name (\S+) .*\nrm --force \1\n$/);
});

test.skipIf(hasLocalJaeger)('with only Node, it opens the HTML report and says how to get Jaeger', async () => {
  const bin = scratch({ browser: '#!/bin/sh\necho "$1" > "$0.opened"\n' });
  chmodSync(join(bin, 'browser'), 0o755);
  // xdg-open needs the usual tools, but must find neither jaeger nor docker.
  for (const tool of ['which', 'sed', 'grep', 'cut', 'uname', 'cat'])
    symlinkSync(join('/usr/bin', tool), join(bin, tool));
  const env = {
    PATH: bin,
    TMPDIR: scratch(),
    BROWSER: join(bin, 'browser'),
    DISPLAY: '',
    WAYLAND_DISPLAY: '',
    XDG_CURRENT_DESKTOP: 'X-Generic',
  };
  const { code, stdout, stderr } = await klogtrace(['view', EXAMPLE], { env });
  expect(code).toBe(0);
  expect(stderr).toMatch(/jaeger. on PATH[\s\S]*Docker/);
  const [link] = linksIn(stdout);
  await eventually(() => expect(link).toContain(readFileSync(join(bin, 'browser.opened'), 'utf8').trim()));
  const page = await openPage();
  await page.goto(link);
  expect(await page.getByRole('status').innerText()).toBe('183 of 183 requests');
});
