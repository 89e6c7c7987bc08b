import { UsageError } from '../common/errors.ts';
import { printableJson } from '../common/text.ts';
import { trafficKeyOf } from '../evidence/top/keys.ts';
import type { TrafficKey, TrafficQuery } from '../model/traffic.ts';
import { renderTop } from '../report/top-text.ts';
import type { ExitCode, Flags } from './command.ts';
import { Inputs } from './inputs.ts';
import { print, terminalWidth } from './messages.ts';

export async function run(flags: Flags): Promise<ExitCode> {
  const query = { by: keysIn(flags.by), where: filtersIn(flags.where) };
  const mostRows = flags.limit === undefined ? undefined : parseLimit(flags.limit);
  const inputs = await Inputs.open(flags);
  const top = await inputs.top(query);
  await print(
    flags.json
      ? `${printableJson({ ...top, rows: top.rows.slice(0, mostRows) })}\n`
      : renderTop(top, terminalWidth(), mostRows),
  );
  inputs.summarise(undefined, true);
  return inputs.exitCode;
}

function keysIn(lists: string[] = []): TrafficKey[] {
  return lists.flatMap((list) => list.split(',')).map((key) => trafficKeyOf(key.trim()));
}

function filtersIn(pairs: string[] = []): TrafficQuery['where'] {
  const where: Partial<Record<TrafficKey, string[]>> = {};
  for (const pair of pairs) {
    const at = pair.indexOf('=');
    if (at === -1) throw new UsageError(`--where is "${pair}", which is not KEY=VALUE. Try --where user=alice.`);
    const key = trafficKeyOf(pair.slice(0, at).trim());
    where[key] = [...(where[key] ?? []), pair.slice(at + 1)];
  }
  return where;
}

function parseLimit(text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new UsageError(`--limit is "${text}", which is not a number of rows. Try --limit 50.`);
}
