// --redact for one run: its key, its map, and the names that the command line itself puts into messages.

import { tmpdir } from 'node:os';
import { resolve } from 'node:path';
import { UsageError } from '../common/errors.ts';
import { escapeRegExp } from '../common/text.ts';
import { openPseudonymMap } from '../export/pseudonym-map.ts';
import { Pseudonyms } from '../redact/pseudonyms/pseudonyms.ts';
import type { Sort } from '../redact/pseudonyms/sorts.ts';
import type { Flags } from './command.ts';
import { filterMessages } from './messages.ts';

export function startRedacting(flags: Flags): Pseudonyms {
  const { redactMap, output, html } = flags;
  if (redactMap === '-') throw new UsageError('--redact-map needs the name of a file, so that only you can read it.');
  if (redactMap !== undefined && [output, html].some((path) => path && resolve(path) === resolve(redactMap)))
    throw new UsageError('--redact-map names the file that is to be shared. Keep it in another.');
  const onPseudonym = redactMap === undefined ? undefined : openPseudonymMap(redactMap);
  const pseudonyms = new Pseudonyms(process.env.KLOGTRACE_REDACT_KEY, onPseudonym);
  const sorts = typedNamesIn(flags);
  const spellings = [...sorts.keys()].sort((a, b) => b.length - a.length);
  const anyName = spellings.map(escapeRegExp).join('|');
  const typed = new RegExp(String.raw`(?<![\w.-])(?:${anyName})(?![\w-])`, 'g');
  filterMessages((message) => message.replace(typed, (name) => pseudonyms.show(sorts.get(name) ?? 'file', name)));
  return pseudonyms;
}

/** Those that no log has, so that no other redaction meets them. A PATH is redacted with its files. */
function typedNamesIn({ output, html, stateDir, endpoint, proxy, jaeger }: Flags): Map<string, Sort> {
  const { OTEL_EXPORTER_OTLP_ENDPOINT: base, OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: ofTraces } = process.env;
  const files = [output, html, stateDir, tmpdir()].flatMap((path) =>
    path && path !== '-' ? [path, resolve(path)] : [],
  );
  const hosts = [endpoint, proxy, jaeger, base, ofTraces].flatMap(
    (url = '') => /^(?:\w+:\/\/)?(?:[^/]*@)?([^:/]+)/.exec(url)?.[1] ?? [],
  );
  return new Map([
    ...files.map((path): [string, Sort] => [path, 'file']),
    ...hosts.map((host): [string, Sort] => [host, 'address']),
  ]);
}
