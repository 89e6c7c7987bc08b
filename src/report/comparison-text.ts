import { groupBy } from '../common/collections.ts';
import { commonDirectory, formatCount, formatRate } from '../common/text.ts';
import { formatMs } from '../common/time.ts';
import type { Comparison, Difference, RateDifference, RunRow } from '../model/comparison.ts';
import { columnsOf, formatCause } from './format.ts';
import type { Row } from './page/data.ts';
import { joinParagraphs, renderTable, wrap } from './terminal.ts';

export function renderComparison(comparison: Comparison, width: number): string {
  const { verdict, evidence, runs, differences, rateDifferences } = comparison;
  const directory = commonDirectory(runs.map(({ name }) => name.replace(/\/+$/, '')));
  const table = (titles: string[], rows: Row[]): string[] =>
    renderTable({ id: 'runs', columns: columnsOf(titles), rows, omitted: 0 }, width);
  const runTable = table(
    ['Run', '>Failed', '>Slow', '>Slow time', '>Length', '>Per minute', 'Harm', 'Cause'],
    runs.map((run) => runRow(run, run.name.slice(directory.length))),
  );
  const differenceTables = [...groupBy(differences, ({ run }) => run)].map(([run, own]) => [
    ...wrap(`What differs in ${run.slice(directory.length)}, in slow time a minute:`, width, ''),
    ...table(['By', 'Name', '>This run', '>The others'], own.map(differenceRow)),
  ]);
  const rateTables = [...groupBy(rateDifferences, ({ run }) => run)].map(([run, own]) => [
    ...wrap(`Whose rate differs in ${run.slice(directory.length)}, in requests a second:`, width, ''),
    ...table(['User', '>This run', '>The others'], own.map(rateRow)),
  ]);
  const lead = [...wrap(verdict, width, ''), ...evidence.flatMap((line) => wrap(`- ${line}`, width, '  '))];
  return joinParagraphs([lead, runTable, ...differenceTables, ...rateTables]);
}

function runRow(run: RunRow, name: string): Row {
  const { failed, operations, slowMs, durationMs, slowMsPerMinute, harm, cause, canBeJudged } = run;
  const times = [slowMs, durationMs, slowMsPerMinute].map(formatMs);
  // A blind run must not read as a healthy one.
  const outcome = !canBeJudged && cause.id === 'none' ? ['unknown', 'unknown'] : [harm, formatCause(cause)];
  // Beside an audit log in which nothing was slow, etcd's short calls have no slow time.
  return { cells: [name, formatCount(failed), formatCount(slowMs > 0 ? operations : 0), ...times, ...outcome] };
}

function differenceRow({ by, name, msPerMinute, usualMsPerMinute }: Difference): Row {
  return { cells: [by, name, formatMs(msPerMinute), formatMs(usualMsPerMinute)] };
}

function rateRow({ user, perSecond, usualPerSecond }: RateDifference): Row {
  return { cells: [user, formatRate(perSecond), formatRate(usualPerSecond)] };
}
