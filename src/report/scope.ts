// What the findings are of, and what they cannot be of.

import { spanning } from '../common/periods.ts';
import { counted } from '../common/text.ts';
import { formatMs, formatZone, type Period } from '../common/time.ts';
import type { Findings, LeftApart } from '../model/findings.ts';
import { formatRange } from './format.ts';

const BELOW_THRESHOLD = 'Not in the log: anything under its threshold (500ms for requests)';

/** From the first time in any of the logs to the last. */
export function extentOf(servers: Findings['servers']): Period {
  if (servers.length === 0) return { first: 0, last: 0 };
  return spanning(servers.map(({ start, end }) => ({ first: Date.parse(start), last: Date.parse(end) + 1 })));
}

/** A line for each server, all on the first one's clock. */
export function headingsOf(servers: Findings['servers']): string[] {
  const offsetMs = servers[0]?.offsetMs ?? 0;
  return servers.map(({ name, service, version, blocks, requests, start, end, zoneAssumed }) => {
    const program = [service, version].filter(Boolean).join(' ');
    const zone = [(!zoneAssumed || offsetMs !== 0) && formatZone(offsetMs), zoneAssumed && '(zone assumed UTC)'];
    const when = [formatRange(start, end, offsetMs), ...zone].filter(Boolean).join(' ');
    const counts = [blocks > 0 && counted(blocks, 'block'), requests && counted(requests, 'slow request')];
    return [name, program, counts.filter(Boolean).join(', '), when].filter(Boolean).join('  ');
  });
}

export function caveatsOf(findings: Findings): string[] {
  const { longRunning, incomplete, filtered, unusedLines, servers, clients, audited, leftApart } = findings;
  const hasOnlyBlocks = clients.length > 0 && !servers.some(({ requests }) => requests);
  return [
    longRunning > 0 && `${counted(longRunning, 'block')} of watches and streams left out.`,
    incomplete > 0 && `${counted(incomplete, 'block')} incomplete.`,
    filtered > 0 && `${counted(filtered, 'block')}${audited ? ' or requests' : ''} filtered out.`,
    unusedLines > 0 && `${counted(unusedLines, 'Trace line')} could not be used.`,
    leftApart !== undefined && describeLeftApart(leftApart, servers[0]?.offsetMs ?? 0),
    findings.summarisedWithinMs !== undefined && describeSummary(findings.summarisedWithinMs),
    `${BELOW_THRESHOLD}${hasOnlyBlocks ? ', and queueing before the handler' : ''}.`,
  ].filter((caveat) => caveat !== false);
}

function describeSummary(withinMs: number): string {
  const how = `like operations that began and ended within ${formatMs(withinMs)} are judged by the slowest of them`;
  return `Summarised for its size: ${how}. Totals are exact, but the edges of stalls and incidents may be that far off.`;
}

function describeLeftApart({ pieces, start, end }: LeftApart, offsetMs: number): string {
  const what = `${counted(pieces, 'piece')} of ${formatRange(start, end, offsetMs)}`;
  return `${what} left apart from their requests at a limit. Each request counts once, but may lack some of its steps.`;
}
