import { join } from 'node:path';
import { printBlock } from '../support/go-printer.js';
import { request } from '../support/models.js';
import { scratch } from '../support/processes.js';
import { Harness } from './harness.js';

export const block = (index) => printBlock(request(index));
export const blocks = (from, count) => Array.from({ length: count }, (_, index) => block(from + index)).join('');
export const withoutEnd = (index) => block(index).replace(/.*END\n/, '');
export const DOWN = () => ({ kind: 'retry', cause: 'down' });
export const UP = () => undefined;

/** A follower of one log, which has not looked yet. */
export function setUp(content = '', name = 'api.log') {
  const directory = scratch({ [`logs/${name}`]: content });
  const harness = new Harness(directory);
  return {
    directory,
    harness,
    live: join(directory, 'logs', name),
    statePath: join(harness.stateDirectory, 'state.json'),
  };
}
