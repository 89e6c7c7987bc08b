import { largestFirst } from '../common/collections.ts';
import { formatMs } from '../common/time.ts';
import type { Findings, Stall } from '../model/findings.ts';
import { type Clock, formatCause, listCounts } from './format.ts';
import type { Row } from './page/data.ts';

export interface NumberedStall {
  stall: Stall;
  isLoad: boolean;
  /** In order of time, from 1. */
  number: number;
  key: string;
  title: string;
}

/** Worst first: the one in which requests waited longest, all told. */
export function numberStalls({ stalls, sustainedLoad }: Findings): NumberedStall[] {
  const numbered =
    (isLoad: boolean) =>
    (stall: Stall, index: number): NumberedStall => {
      const number = index + 1;
      const [key, title] = isLoad ? [`load-${number}`, `Load ${number}`] : [`${number}`, `Stall ${number}`];
      return { stall, isLoad, number, key, title };
    };
  const all = [...stalls.map(numbered(false)), ...sustainedLoad.map(numbered(true))];
  return largestFirst(all, ({ stall }) => stall.waitedMs);
}

export const STALL_COLUMNS = ['Start', '>Length', '>Slow', '>Waited', 'Cause', 'Finished together', 'What'];

/** `name` is what the row calls its stall. */
export function stallRow({ stall, isLoad, key }: NumberedStall, name: string, findings: Findings, clock: Clock): Row {
  const { servers, cause } = findings;
  const { operations, withinMs } = stall.finishedTogether;
  const together = !isLoad && operations > 1 ? `${operations} within ${formatMs(Math.max(1, withinMs))}` : '-';
  const silence = servers[0]?.service === 'etcd' ? 'no warning besides' : 'nothing slow';
  const etcd = stall.etcdLogCovers ? `etcd logged: ${listCounts(stall.etcd ?? []) || silence}` : undefined;
  const where = stall.servers.length > 1 ? `${stall.servers.length} servers` : stall.server;
  // The verdict has named that culprit, and a name can be long.
  const why = formatCause(stall.cause.culprit === cause.culprit ? { ...stall.cause, culprit: undefined } : stall.cause);
  const extent = [clock(stall.start), formatMs(stall.durationMs), String(stall.operations), formatMs(stall.waitedMs)];
  return {
    cells: [
      hasSeveralServers(findings) ? `${name} on ${where}` : name,
      ...extent,
      why,
      together,
      listCounts(stall.what),
    ],
    note: etcd,
    links: [{ facts: { stall: key }, count: stall.operations }],
  };
}

/** An API server's log and its audit log are of one server, and then no stall goes by the audit log's name. */
function hasSeveralServers({ servers, stalls, sustainedLoad }: Findings): boolean {
  const own = servers.filter(({ service }) => service !== 'etcd');
  const isNamed = (name: string): boolean =>
    [stalls, sustainedLoad].some((all) => all.some((stall) => stall.servers.includes(name)));
  return (
    own.filter(({ requests }) => requests).length > 1 ||
    own.filter(({ name, blocks }) => blocks > 0 || isNamed(name)).length > 1
  );
}
