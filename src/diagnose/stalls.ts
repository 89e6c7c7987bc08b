import { Counts, sum } from '../common/collections.ts';
import { lengthOf } from '../common/periods.ts';
import { isoTime, roundMs } from '../common/time.ts';
import type { Operation } from '../evidence/operation.ts';
import type { Cause, Stall } from '../model/findings.ts';
import type { Show } from './shown-names.ts';
import type { SeenSpell } from './witnesses.ts';

const TOGETHER_MS = 25;
/** In a long chain a few operations end together by chance. Half of the chain, or this many, do not. */
const BEYOND_CHANCE = 8;
const MOST_NAMED = 5;

export function describeStall(spell: SeenSpell, cause: Cause, show: Show): Stall {
  const { operations, isLoad, meanwhile } = spell;
  const together = finishedTogether(operations);
  const what = new Counts();
  const hit = new Counts();
  for (const { client, action, server } of operations) {
    what.add(client ? `${show(client)}: ${action}` : action);
    hit.add(server);
  }
  const servers = hit.list().map(({ name }) => name);
  return {
    server: servers[0] ?? '',
    servers,
    cause,
    start: isoTime(spell.first),
    durationMs: roundMs(lengthOf(spell)),
    blocks: sum(operations, ({ blocks }) => blocks),
    operations: operations.length,
    waitedMs: roundMs(sum(operations, ({ start, end }) => end - start)),
    finishedTogether: together,
    hasSharedCause:
      !isLoad && together.clients > 1 && together.operations >= Math.min(BEYOND_CHANCE, operations.length / 2),
    what: what.list().slice(0, MOST_NAMED),
    etcd: meanwhile.etcd?.logged,
    etcdLogCovers: meanwhile.etcd?.covers,
  };
}

function finishedTogether(operations: Operation[]): Stall['finishedTogether'] {
  const byEnd = operations.toSorted((a, b) => a.end - b.end);
  let first = 0;
  let best = { first, count: 0 };
  for (const [last, { end }] of byEnd.entries()) {
    while (end - (byEnd[first]?.end ?? end) > TOGETHER_MS) first++;
    if (last - first + 1 > best.count) best = { first, count: last - first + 1 };
  }
  const group = byEnd.slice(best.first, best.first + best.count);
  const withinMs = roundMs((group.at(-1)?.end ?? 0) - (group[0]?.end ?? 0));
  return { operations: best.count, clients: new Set(group.flatMap(({ client }) => client ?? [])).size, withinMs };
}
