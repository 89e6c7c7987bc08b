// Kubernetes 1.19 and later:
//   Trace[1]: "name" k:v,k:v (02-Jan-2006 15:04:05.000) (total time: 812ms):
//   Trace[1]: ["nested" k:v 811ms (15:04:05.001)
//   Trace[1]:  ---"step" k:v 790ms (15:04:05.811)]
//   Trace[1]: [812.4ms] [812.4ms] END

import { LIMITS } from '../../common/limits.ts';
import { type ClockTime, clockMs, dateMs, digitsAt, MONTHS, NANOS_PER_MILLI } from '../../common/time.ts';
import { type BlockContent, type Dialect, type Entry, type PrintedItem, withoutHeader } from '../block.ts';
import { joinPieces, type Tail } from '../continuation.ts';
import { isShortened, parseCutFields, parseFields, parseNamed, parseStepFields } from '../fields.ts';
import { endTotal, parseTimedLine } from '../timed-line.ts';
import { type ItemLine, inPrintedOrder } from './item-order.ts';

const CLOCK = String.raw`\d\d:\d\d:\d\d\.\d{3}`;
const DATE = String.raw`\((?<day>\d\d)-(?<month>\w{3})-(?<year>\d{4})`;
const START = String.raw`${DATE} (?<clock>${CLOCK})\)`;
const TOTAL = String.raw`\(total time: (?<total>\d{1,11})ms\)`;
const HEADER_TAIL = new RegExp(` ${START} ${TOTAL}`);
const CUT_AFTER_START = new RegExp(` ${START}`);
const CUT_AFTER_DATE = new RegExp(` ${DATE}`);
const CUT_BEFORE_TOTAL = new RegExp(TOTAL);
const ITEM_TAIL = new RegExp(
  String.raw` (?<duration>-?\d{1,11})ms \((?<clock>${CLOCK})\)(?<closes>\]*)(?:[ \x60|]*|\t.*)$`,
);
// `|||` marks a step that ran beside others. It is timed like any step.
const ITEM_START = /^(?:---|\|\|\||\[)(?=")/;

export const modern: Dialect = {
  name: 'modern',
  recognises: () => true,
  read({ header, entries, isTied, isShuffled = false }) {
    const block = header ? readHeader(header) : withoutHeader();
    const last = entries.at(-1);
    block.duration = last && endTotal(last);
    const listed = (block.duration === undefined ? entries : entries.slice(0, -1)).map(readItemLine);
    const { lines, isGuess } = isTied ? inPrintedOrder(listed, isShuffled) : { lines: listed, isGuess: false };
    if (block.duration === undefined || isGuess) block.incomplete = true;
    buildTree(lines, block);
    return block;
  },
};

function readHeader({ pieces }: Entry): BlockContent {
  const whole = joinPieces(pieces, HEADER_TAIL);
  const { text, tail } = whole.tail ? whole : joinPieces(pieces, CUT_AFTER_START);
  const totalMs = (tail ?? joinPieces(pieces, CUT_BEFORE_TOTAL).tail)?.total;
  const start = tail && readStart(tail);
  const { name, fields } = parseNamed(text, tail ? parseFields : parseCutFields);
  const incomplete = !whole.tail || !start || name === undefined || isShortened(text);
  const total = totalMs === undefined ? undefined : Number(totalMs) * NANOS_PER_MILLI;
  const startDateMs = start ? undefined : readDate(joinPieces(pieces, CUT_AFTER_DATE).tail ?? {});
  return { name, fields, start, startDateMs, total, incomplete, items: [], unused: [] };
}

function readDate({ day, month = '', year }: Tail): number | undefined {
  return dateMs(Number(year), MONTHS.indexOf(month) + 1, Number(day));
}

function readStart(tail: Tail): ClockTime | undefined {
  const midnight = readDate(tail);
  const sinceMidnight = readClock(tail.clock ?? '');
  return midnight === undefined || sinceMidnight === undefined ? undefined : { ms: midnight + sinceMidnight, nanos: 0 };
}

function readClock(text: string): number | undefined {
  const whole = clockMs(text);
  return whole === undefined ? undefined : whole + digitsAt(text, 9, 3);
}

function readItemLine(entry: Entry): ItemLine {
  const { text, tail } = joinPieces(entry.pieces, ITEM_TAIL);
  const mark = ITEM_START.exec(text)?.[0];
  const opens = mark === '[';
  if (!mark || !tail) return { entry, opens, closes: 0 };
  const closes = tail.closes?.length ?? 0;
  const { name, fields } = parseNamed(text.slice(mark.length), opens ? parseFields : parseStepFields);
  const clock = readClock(tail.clock ?? '');
  if (name === undefined || clock === undefined) return { entry, opens, closes };
  const duration = Number(tail.duration) * NANOS_PER_MILLI;
  const item: PrintedItem = { kind: opens ? 'nested' : 'step', name, fields, duration, clock, children: [] };
  return { entry, opens, closes, item };
}

function buildTree(lines: ItemLine[], block: BlockContent): void {
  // Pastes lose spaces, so brackets give the depth. But a line that was cut has lost its brackets.
  const trustsIndent = lines.some(({ item }) => !item) && lines.some(({ entry }) => entry.indent > 0);
  const open = [block.items];
  for (const { entry, opens, closes, item } of lines) {
    if (trustsIndent) open.length = Math.min(open.length, entry.indent + 1);
    const siblings = open.at(-1) ?? block.items;
    if (item) siblings.push(item);
    else noteUnused(entry, block);
    // What a lost nested trace held goes to its parent.
    if (opens) open.push(item?.children ?? siblings);
    if (open.length - 1 > LIMITS.levels) {
      block.tooDeep = entry;
      return;
    }
    if (closes >= open.length) block.incomplete = true;
    for (let closed = 0; closed < closes && open.length > 1; closed++) open.pop();
  }
  if (open.length > 1) block.incomplete = true;
}

function noteUnused(entry: Entry, block: BlockContent): void {
  block.incomplete = true;
  // An END line that lost only its last letters still has the total.
  const cutEnd = parseTimedLine(entry.pieces[0] ?? '');
  if (cutEnd && block.duration === undefined) block.duration = cutEnd.elapsed;
  else block.unused.push(entry);
}
