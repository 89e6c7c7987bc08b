// Turns flags and variables into plain settings, or says what is wrong with them.

import { fstatSync } from 'node:fs';
import { UsageError } from '../common/errors.ts';
import { parsePair, parsePairs } from '../common/pairs.ts';
import { millisOf, NANOS_PER_MILLI, parseDuration, parseTimestamp } from '../common/time.ts';
import type { DestinationOptions } from '../export/options.ts';
import type { Selection } from '../read/selector.ts';
import type { SpanSettings } from '../spans/to-spans.ts';
import { parseZone, type Zone } from '../timing/zone.ts';
import type { Flags } from './command.ts';
import { IS_PLUGIN } from './plugin.ts';

export interface ReadingSettings {
  zone: Zone | undefined;
  selection: Selection;
  droppedFields: ReadonlySet<string>;
  pseudonyms: Flags['pseudonyms'];
}

// 2024-07-10, 2024-07-10 03:30, 2024-07-10T03:30:00.5+02:00
const TIME =
  /^(?<date>\d{4}-\d\d-\d\d)(?:[T ](?<minute>\d\d:\d\d)(?<second>:\d\d(?:\.\d{1,9})?)?(?<offset> ?(?:Z|UTC|[+-]\d\d:?\d\d))?)?$/;
// 64MiB, or 64Mi as in a manifest
const SIZE = /^(?<amount>\d+(?:\.\d+)?) ?(?<unit>[kmg])i?b?$/i;

export function readingSettings(flags: Flags): ReadingSettings {
  const zone = flags.timezone === undefined ? undefined : parseZone(flags.timezone);
  const since = parseTimeFlag('--since', flags.since, zone);
  const until = parseTimeFlag('--until', flags.until, zone);
  if (since && until && since > until) throw new UsageError('--since is later than --until, so nothing could be kept.');
  const minDurationMs = parseDurationFlag('--min-duration', flags.minDuration);
  return {
    zone,
    selection: { since, until, minDurationMs },
    droppedFields: droppedKeys(flags),
    pseudonyms: flags.pseudonyms,
  };
}

/** Any flag of a collection asks for one, of the current context unless it is named. */
export function namesCluster({ paths, context, kubeconfig, pods, sampleFor, requestTimeout, maxSize }: Flags): boolean {
  const isAsked = [context, kubeconfig, pods, sampleFor, requestTimeout, maxSize].some((flag) => flag !== undefined);
  if (isAsked && paths.length > 0)
    throw new UsageError(
      '--context and its flags stand in place of PATHs. To read both, run klogtrace collect, and name its bundle too.',
    );
  // A terminal, or cron's /dev/null.
  return isAsked || (IS_PLUGIN && paths.length === 0 && fstatSync(0).isCharacterDevice());
}

export function refuseIncidentsUnjoined({ incidents, join }: Flags): void {
  if (incidents && join === false)
    throw new UsageError('--incidents needs whole requests, so it cannot go with --no-join. Leave one out.');
}

export function spanSettings(flags: Flags): SpanSettings {
  const service = (name: string | undefined): string[][] => (name ? [['service.name', name]] : []);
  const resource = [
    ...parsePairs(process.env.OTEL_RESOURCE_ATTRIBUTES, 'OTEL_RESOURCE_ATTRIBUTES'),
    ...service(process.env.OTEL_SERVICE_NAME),
    ...(flags.resource ?? []).map((pair) => parsePair(pair, '--resource')),
    ...service(flags.serviceName),
  ];
  return { resource: Object.fromEntries(resource.filter(([, value]) => value)) };
}

export function destinationOptions({ endpoint, protocol, compression, proxy, header = [] }: Flags): DestinationOptions {
  const headers = Object.fromEntries(header.map((pair) => parsePair(pair, '--header')));
  // yargs has checked the choices.
  return { endpoint, protocol, compression, proxy, headers } as DestinationOptions;
}

export function parseDurationFlag(flag: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const ms = millisOf(text);
  if (ms !== undefined) return ms;
  throw new UsageError(`${flag} is "${text}", which is not a duration. Give a unit, as in 500ms, 1.5s or 2m.`);
}

export function parseSizeFlag(flag: string, text: string): number {
  const { amount, unit = '' } = SIZE.exec(text)?.groups ?? {};
  const bytes = Math.round(Number(amount) * 1024 ** ('kmg'.indexOf(unit.toLowerCase()) + 1));
  if (bytes > 0) return bytes;
  throw new UsageError(`${flag} is "${text}". Give a size above zero with its unit, as in 64MiB or 2GiB.`);
}

/** No key has a comma, so one can only be meant as a list. */
function droppedKeys({ dropField = [] }: Flags): Set<string> {
  return new Set(dropField.flatMap((keys) => keys.split(',').map((key) => key.trim())).filter(Boolean));
}

/** A time without a zone is on the log's clock. */
function parseTimeFlag(flag: string, text: string | undefined, zone: Zone | undefined): Date | undefined {
  if (text === undefined) return undefined;
  const age = parseDuration(text);
  if (age !== undefined) return new Date(Date.now() - Math.abs(age) / NANOS_PER_MILLI);
  const { date, minute = '00:00', second = ':00', offset = '' } = TIME.exec(text)?.groups ?? {};
  const time = parseTimestamp(`${date}T${minute}${second}${offset}`);
  if (time) return new Date(time.ms - (time.offsetMs ?? zone?.(time.ms)[0] ?? 0));
  throw new UsageError(`${flag} is "${text}", which is not a time. Try 2024-07-10T03:30:00Z, or an age such as 2h.`);
}
