import { join } from 'node:path';
import { vi } from 'vitest';
import { runCommandLine } from '../../src/cli/command-line.ts';
import { scratch } from './processes.js';

/** Runs a command line in this process, on `input` as the file in.log. For what needs no signal or pipe. */
export async function call(args, { input, env = {}, cwd = '.' } = {}) {
  const home = process.cwd();
  const listeners = new Map(['exit', 'SIGINT', 'SIGTERM', 'SIGHUP'].map((event) => [event, process.listeners(event)]));
  const paths = input === undefined ? [] : [join(scratch({ 'in.log': input }), 'in.log')];
  const printed = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    vi.spyOn(process[name], 'write').mockImplementation((text) => {
      printed[name] += text;
      return true;
    });
  }
  for (const name of Object.keys(process.env)) if (name.startsWith('OTEL_')) vi.stubEnv(name, undefined);
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  try {
    process.chdir(cwd);
    return { code: await runCommandLine([...args, ...paths]), ...printed };
  } catch (error) {
    if (error.name !== 'UsageError') throw error;
    return { code: 2, stdout: printed.stdout, stderr: printed.stderr + error.message };
  } finally {
    for (const [event, before] of listeners) {
      for (const listener of process.listeners(event).filter((added) => !before.includes(added))) {
        process.off(event, listener);
        if (event === 'exit') listener();
      }
    }
    process.exitCode = undefined;
    process.chdir(home);
    vi.restoreAllMocks();
    vi.unstubAllEnvs();
  }
}
