import { printable } from '../common/text.ts';
import type { Findings, SnapshotFindings } from '../model/findings.ts';
import { renderIncidents } from './incident-text.ts';
import { caveatsOf, headingsOf } from './scope.ts';
import { tabulate } from './tables.ts';
import { joinParagraphs, renderTable, wrap } from './terminal.ts';
import { said } from './wording/phrases.ts';

const MOST_ROWS = 8;
const MOST_EXAMPLES = 3;
const MOST_SERVERS = 4;

/** `width` columns wide, where it can be. */
export function renderText(findings: Findings, width: number, hasDetails = false): string {
  const [slowest] = findings.harm === 'none' ? [] : findings.slowest;
  const hints = said([
    !hasDetails && tabulate(findings, 'terminal', () => 1).length > 0 && '--details has the tables.',
    slowest && `--trace ${slowest.number || slowest.traceId} draws the slowest.`,
  ]);
  return joinParagraphs([
    ...renderIncidents(findings, width),
    ...(hasDetails ? renderDetails(findings, width) : []),
    hints.length > 0 ? wrap(hints.join(' '), width, '') : [],
    ...(findings.snapshot ? renderSnapshot(findings.snapshot, width) : []),
  ]);
}

function renderSnapshot({ notes, unseen }: SnapshotFindings, width: number): string[][] {
  const item = (text: string): string[] => wrap(`- ${text}`, width, '  ');
  // A command stays on one line, to be pasted.
  const gaps = unseen.flatMap(({ what, why, command }) =>
    said([...item(`${what}. ${why}`), command && `    ${printable(command)}`]),
  );
  return [
    notes.length > 0 ? ['THE CLUSTER ALSO SAYS', ...notes.flatMap(item)] : [],
    gaps.length > 0 ? ['NOT SEEN', ...gaps] : [],
  ];
}

function renderDetails(findings: Findings, width: number): string[][] {
  const { servers } = findings;
  const heading = headingsOf(servers.slice(0, MOST_SERVERS)).map(printable);
  if (servers.length > MOST_SERVERS) heading.push(`and ${servers.length - MOST_SERVERS} more logs`);
  const tables = tabulate(findings, 'terminal', (id) => (id === 'slowest' ? MOST_EXAMPLES : MOST_ROWS));
  const cut = tables.some(({ omitted }) => omitted > 0) ? ['--json has every row.'] : [];
  return [
    heading,
    ...tables.map((table) => renderTable(table, width)),
    wrap([...cut, ...caveatsOf(findings)].join(' '), width, ''),
  ];
}
