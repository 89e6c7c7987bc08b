import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { parse } from 'yaml';
import { eventually } from '../support/otlp.js';
import { freePorts, scratch, start } from '../support/processes.js';
import { BASE } from './kustomize.js';
import { program } from './programs.js';

/** The shipped rules, as a rule file. */
export const RULE_FILE = parse(readFileSync(join(BASE, 'components/monitoring/rules.yaml'), 'utf8')).spec;
export const [CONDITION_RULES, HEALTH_RULES] = RULE_FILE.groups.map(({ rules }) => rules);
export const RULES = [...CONDITION_RULES, ...HEALTH_RULES];

/** A Prometheus that scrapes and evaluates every second. */
export async function startPrometheus(rules, scrapeConfigs = []) {
  const [port] = await freePorts(1);
  const config = {
    global: { scrape_interval: '1s', evaluation_interval: '1s' },
    rule_files: ['rules.yaml'],
    scrape_configs: scrapeConfigs,
  };
  const cwd = scratch({
    'config.yaml': JSON.stringify(config),
    'rules.yaml': JSON.stringify({ groups: [{ name: 'all', rules }] }),
  });
  const flags = ['--config.file=config.yaml', '--storage.tsdb.path=data', `--web.listen-address=127.0.0.1:${port}`];
  const server = start(program('prometheus'), flags, { cwd });
  const get = (path) => fetch(`http://127.0.0.1:${port}${path}`);
  await eventually(async () => expect((await get('/-/ready').catch(() => ({}))).status, server.stderr).toBe(200));
  async function api(path) {
    const { data, error } = await (await get(`/api/v1/${path}`)).json();
    expect(error).toBeUndefined();
    return data;
  }
  return {
    /** Those that fire, and those that wait out their `for`. */
    alerts: async () => (await api('alerts')).alerts,
    query: async (text) => (await api(`query?${new URLSearchParams({ query: text })}`)).result,
  };
}
