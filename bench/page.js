// The page of a busy day: how long it takes to write, how large it is, and how soon it opens.
import { hash } from 'node:crypto';
import { appendFileSync, mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { program } from '../test/e2e/programs.js';
import { auditLine, etcdLines, logOf, served, serverLines } from '../test/support/request-logs.js';
import { CLI, check, compare, launch, median } from './measure.js';

const DAY = { minutes: 1440, perMinute: 1500, slowEvery: 30, users: 500 };
const OUTAGE = { minute: 800, message: 'etcdserver: mvcc: database space exceeded' };

/** Its ids and names are as random as real ones, which no packing shrinks. */
function requestOf(index) {
  const digest = hash('sha256', String(index));
  const share = (at) => Number.parseInt(digest.slice(at, at + 6), 16) / 2 ** 24;
  const isSlow = index % DAY.slowEvery === 0;
  return served(index, {
    id: digest.slice(0, 32).replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-'),
    name: `web-${digest.slice(32, 42)}`,
    at: Math.floor((Math.floor(index / DAY.perMinute) + share(42)) * 60_000),
    etcdMs: isSlow ? Math.round(520 * 4 ** (share(48) ** 4)) : Math.round(80 ** share(48)),
    webhookMs: isSlow ? 20 : 0,
    user: `system:serviceaccount:shop:app-${Math.floor(DAY.users ** share(54))}`,
  });
}

function writeDay(directory) {
  mkdirSync(directory);
  const refused = { responseStatus: { metadata: {}, code: 500, message: OUTAGE.message } };
  for (let minute = 0; minute < DAY.minutes; minute++) {
    const models = Array.from({ length: DAY.perMinute }, (_, index) => requestOf(minute * DAY.perMinute + index));
    const slow = models.filter(({ webhookMs }) => webhookMs > 0);
    const logs = {
      'audit.log': models.map((model) => auditLine(model, minute === OUTAGE.minute ? refused : {})),
      'kube-apiserver.log': slow.map((model) => serverLines(model, 28)),
      'etcd.log': slow.map(etcdLines),
    };
    for (const [name, lines] of Object.entries(logs)) appendFileSync(join(directory, name), logOf(lines));
  }
}

async function report(...args) {
  const result = await launch(process.execPath, [CLI, 'report', ...args], 'ignore').done;
  check('the exit code of report', result.code, 0);
  return result;
}

/** Until it is drawn. */
async function secondsToOpen(browser, path) {
  const page = await browser.newPage();
  await page.addInitScript(() => {
    window.drawn = new Promise((resolve) => {
      const afterFrame = () => requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
      new MutationObserver(() => document.querySelector('main') && afterFrame()).observe(document, {
        childList: true,
        subtree: true,
      });
    });
  });
  await page.goto(pathToFileURL(path).href);
  const ms = await page.evaluate(() => window.drawn);
  await page.close();
  return ms / 1000;
}

export async function benchPage(directory, runs) {
  const [logs, path] = [join(directory, 'day'), join(directory, 'day.html')];
  writeDay(logs);
  await compare('report, a day of 2,160,000 requests, 72,000 of them slow', 1, {
    'with --html': () => report(logs, '--html', path),
    without: () => report(logs),
  });
  const browser = await chromium.launch({ executablePath: program('chromium') });
  const times = [];
  for (let run = 0; run < runs; run++) times.push(await secondsToOpen(browser, path));
  await browser.close();
  console.log(
    `  its page has ${(statSync(path).size / 1e6).toFixed(1)} MB, and opens in ${median(times).toFixed(2)} s`,
  );
}
