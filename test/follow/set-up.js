import { appendFileSync } from 'node:fs';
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
/** Any span fills it. */
export const TINY_SPOOL = { spoolBytes: 1 };

/** A follower of one log, which has not looked yet. */
export function setUp(content = '', name = 'api.log', settings = {}) {
  const directory = scratch({ [`logs/${name}`]: content });
  const harness = new Harness(directory, undefined, settings);
  return {
    directory,
    harness,
    live: join(directory, 'logs', name),
    statePath: join(harness.stateDirectory, 'state.json'),
  };
}

/** A follower of several logs, by their names. */
export function follow(files, settings = { join: true }) {
  const directory = scratch(Object.fromEntries(Object.entries(files).map(([name, text]) => [`logs/${name}`, text])));
  const harness = new Harness(directory, undefined, settings);
  const append = (name, text) => appendFileSync(join(directory, 'logs', name), text);
  return { directory, harness, append };
}

export const rootsOf = ({ delivered }) => delivered.filter((span) => !span.parentSpanContext);
export const namesOf = (spans) => spans.map(({ name }) => name);
