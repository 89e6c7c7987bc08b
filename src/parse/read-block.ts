import { limitPassed, type OnProblem, unusedLine } from '../common/problem.ts';
import type { BlockLines, Dialect, Entry, PrintedBlock } from './block.ts';
import { modern } from './dialects/modern.ts';
import { started, unnumbered } from './dialects/started.ts';
import { parseKlogHeader } from './klog.ts';

/** The first that recognises a block reads it. */
const DIALECTS: Dialect[] = [unnumbered, started, modern];

/** Undefined when the block is refused. */
export function readBlock(lines: BlockLines, onProblem: OnProblem): PrintedBlock | undefined {
  const { number, header, entries } = lines;
  const first = header ?? entries[0];
  const dialect = DIALECTS.find((candidate) => candidate.recognises(lines));
  if (!first || !dialect) return undefined;
  const { name, fields, start, startDateMs, total, duration, items, incomplete, unused, tooDeep } = dialect.read(lines);
  if (tooDeep) {
    onProblem(limitPassed(tooDeep.line.position, `Trace[${number}] refused: it nests past the limit of 64 levels`));
    return undefined;
  }
  for (const entry of unused)
    onProblem(unusedLine(entry.line.position, 'this line is cut or garbled', textOf(number, entry)));
  const klog = header?.klog === undefined ? undefined : parseKlogHeader(header.klog);
  const lineCount = entries.length + (header ? 1 : 0) - unused.length;
  if (lineCount === 0) return undefined;
  const { line } = first;
  // A spread would be shorter, but V8 copies its keys one by one.
  return {
    dialect: dialect.name,
    number,
    name,
    fields,
    start,
    startDateMs,
    total,
    duration,
    klog,
    items,
    incomplete: incomplete || header?.mayBeGarbled === true || entries.some((entry) => entry.mayBeGarbled),
    line,
    lineCount,
  };
}

function textOf(number: string, { pieces }: Entry): string {
  return `${number && `Trace[${number}]: `}${pieces[0]}`;
}
