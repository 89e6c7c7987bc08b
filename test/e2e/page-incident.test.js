// The page's main test. Playwright drives only its own build of Firefox, so this one uses Puppeteer.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import puppeteer from 'puppeteer-core';
import { expect, onTestFinished, test } from 'vitest';
import { klogtrace, ROOT, scratch } from '../support/processes.js';
import { needs, program } from './programs.js';

needs('chromium', 'firefox');

/** A port of loopback on which nothing listens, so that neither browser reaches its makers. */
const NO_PROXY = { host: '127.0.0.1', port: 9 };
const BROWSERS = {
  chromium: { browser: 'chrome', args: ['--no-sandbox', `--proxy-server=${NO_PROXY.host}:${NO_PROXY.port}`] },
  firefox: {
    browser: 'firefox',
    extraPrefsFirefox: {
      'network.proxy.type': 1,
      'network.proxy.socks': NO_PROXY.host,
      'network.proxy.socks_port': NO_PROXY.port,
    },
  },
};

test.for(Object.keys(BROWSERS))(
  '%s tells an outage of quick failures from a file, and shows its evidence',
  async (name) => {
    const cwd = scratch();
    await klogtrace(['report', join(ROOT, 'examples/chains/etcd-full'), '--html', 'page.html'], { cwd });
    const browser = await puppeteer.launch({ ...BROWSERS[name], executablePath: program(name) });
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    const problems = [];
    page.on('pageerror', ({ message }) => problems.push(message));
    await page.setViewport({ width: 1360, height: 900 });
    await page.goto(pathToFileURL(join(cwd, 'page.html')).href);
    await page.waitForSelector('.chain-bar');
    const textsOf = (selector) => page.$$eval(selector, (nodes) => nodes.map(({ textContent }) => textContent));
    const textOf = async (selector) => (await textsOf(selector)).join('\n');
    const coloursOf = (selector) =>
      page.$eval(selector, (canvas) => {
        const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
        return [...new Set(new Uint32Array(data.buffer))].map((pixel) => pixel.toString(16));
      });
    const RED = 'ff2a2ac9';

    expect(await textOf('h1')).toMatch(/^etcd's database was full from 13:34:33/);
    expect(await textsOf('.lane:has(.chain-bar) .lane-name')).toEqual([
      'etcd',
      'kube-controller-manager.log',
      'kube-scheduler.log',
    ]);
    expect(await coloursOf('.traffic canvas')).toContain(RED);
    expect([await textOf('[role=status]'), await textOf('#traffic .total')]).toEqual([
      '137 of 137 requests',
      expect.stringMatching(/^616 requests/),
    ]);

    await page.click('.lane:nth-last-child(2) .chain-bar');
    expect(await textOf('.evidence .quotes')).toMatch(/kube-scheduler\.log:\d+failed to renew lease/);
    expect(new Set(await textsOf('.request .name'))).toEqual(new Set(['Update leases/kube-scheduler']));
    expect(await textOf('.detail p.error')).toContain('database space exceeded');
    expect(await textOf('.part-of')).toContain("Incident 1: etcd's database was full");
    await page.click('[aria-label="Zoom in"]');
    expect(await textOf('#traffic .total')).toMatch(/^417 requests from 13:34:31.000 to 13:34:55.000/);

    await page.click('.traffic input');
    expect(await textOf('.legend')).toContain('system:kube-controller-manager');
    expect(await coloursOf('.traffic canvas')).not.toContain(RED);

    await page.click('.chip');
    await page.type('[type=search]', '5xx scan-operator');
    expect(await textOf('[role=status]')).toBe('23 of 137 requests');
    await page.keyboard.press('Enter');
    await page.keyboard.press('Escape');
    expect([await page.$eval('.detail', ({ hidden }) => hidden), problems]).toEqual([true, []]);
  },
);
