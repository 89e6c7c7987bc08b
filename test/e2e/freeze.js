import { readdirSync, readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { eventually } from '../support/otlp.js';

const STOPPED = 'T';
/** Well over the 500 ms from which a request counts as slow, even if it is made late. */
const FROZEN_MS = 1200;

function threadStates(pid) {
  const threads = `/proc/${pid}/task`;
  return readdirSync(threads).map((id) => /^State:\s+(\w)/m.exec(readFileSync(`${threads}/${id}/status`, 'utf8'))[1]);
}

/**
 * Resolves once the program is frozen, and thaws it `FROZEN_MS` later. Sending SIGSTOP is not enough: on a busy
 * machine its threads run on for some milliseconds, in which etcd can answer a request.
 */
export async function freeze({ child }) {
  child.kill('SIGSTOP');
  await eventually(() => expect(new Set(threadStates(child.pid))).toEqual(new Set([STOPPED])));
  setTimeout(() => child.kill('SIGCONT'), FROZEN_MS);
}
