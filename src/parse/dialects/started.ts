// Kubernetes 1.8 to 1.18, with fields from 1.16. END is printed only when the time after the last step is long.
//   Trace[1]: "name" k:v (started: 2019-03-14 08:02:11.2188 +0300 MSK m=+91.07) (total time: 1.2s):
//   Trace[1]: [cumulative] [step] message k:v
//   Trace[1]: [total] [tail] END

import { NANOS_PER_MILLI, parseDuration, parseTimestamp } from '../../common/time.ts';
import { meaningOf } from '../../kubernetes/operations.ts';
import { widthOf } from '../../model/line.ts';
import { type BlockContent, type Dialect, type Entry, NO_FIELDS, withoutHeader } from '../block.ts';
import { joinPieces } from '../continuation.ts';
import { isShortened, KEY, parseCutFields, parseFields, parseNamed, parseStepFields } from '../fields.ts';
import { DURATION, endTotal, parseTimedLine } from '../timed-line.ts';

const START = String.raw` ?\(started:? ?(?<start>\d{4}-[\d :.+-]{15,40})`;
const HEADER_TAIL = new RegExp(String.raw`${START}[^()]{0,60}\) ?\(total ?time: ?(?<total>${DURATION})\)`);
const CUT_AFTER_START = new RegExp(START);
const STARTED = '(started:';
const START_DATE = /\(started:? (?<date>\d{4}-\d\d-\d\d)/;
// A step's name has no quotes and runs into its fields. "name: text" and a URL are still the name.
const FIRST_FIELD = new RegExp(` (?=${KEY}:(?! |//))`);

export const started: Dialect = {
  name: 'started',
  recognises({ header, entries }) {
    if (header && hasStartedHeader(header)) return true;
    const [headerText = ''] = header?.pieces ?? [];
    if (headerText.includes('(total time: ') && / \(\d\d-\w{3}-/.test(headerText.slice(-100))) return false;
    // The header is lost or cut, so the steps have to tell.
    const messages = entries.map(({ pieces: [text = ''] }) => parseTimedLine(text)?.message ?? '');
    return messages.some((message) => !'END'.startsWith(message.slice(0, 3)));
  },
  read({ header, entries, isTied }) {
    const block = readOldBlock(header, entries);
    if (isTied) block.items.sort((a, b) => (a.elapsed ?? 0) - (b.elapsed ?? 0));
    if (block.total === undefined || lacksEnd(block, block.total)) block.incomplete = true;
    return block;
  },
};

// Kubernetes before 1.8 has the same steps. Only END has the total, and only their order joins the lines.
//   Trace "name" (started 2016-06-07 10:14:02.418230117 +0000 UTC):
export const unnumbered: Dialect = {
  name: 'unnumbered',
  recognises: ({ number }) => number === '',
  read({ header, entries }) {
    const block = readOldBlock(header, entries);
    return { ...block, incomplete: block.incomplete || block.duration === undefined };
  },
};

/** The library hides only what adds up to less than the block's threshold. With more unexplained, it printed END. */
function lacksEnd({ name = '', duration, items }: BlockContent, total: number): boolean {
  const explained = items.at(-1)?.elapsed;
  if (duration !== undefined) return false;
  const { thresholdMs = Infinity } = meaningOf({ kind: 'block', name });
  return explained === undefined || total - explained > thresholdMs * NANOS_PER_MILLI;
}

export function hasStartedHeader({ pieces }: Entry): boolean {
  const text = pieces.length === 1 ? (pieces[0] ?? '') : pieces.join('');
  // A field of a modern header could say so too.
  return text.includes(STARTED) && !/\(\d\d-\w{3}-\d{4} /.test(text.slice(text.lastIndexOf(STARTED)));
}

function readOldBlock(header: Entry | undefined, entries: Entry[]): BlockContent {
  const block = header ? readHeader(header) : withoutHeader();
  // A wrapped header shows how wide the screen was.
  const wholeLines = header?.pieces.slice(0, -1).slice(0, 2) ?? [];
  const screenWidths = wholeLines.map((piece, index) => (header && index === 0 ? widthOf(header.line) : piece.length));
  for (const entry of entries) {
    const total = endTotal(entry);
    if (total !== undefined) block.duration = total;
    else if (!addStep(entry, screenWidths, block)) {
      block.unused.push(entry);
      block.incomplete = true;
    }
  }
  return block;
}

function readHeader({ pieces }: Entry): BlockContent {
  const whole = joinPieces(pieces, HEADER_TAIL);
  const { text, tail } = whole.tail ? whole : joinPieces(pieces, CUT_AFTER_START);
  const printed = parseTimestamp(tail?.start ?? '');
  // Without its offset the time was cut, perhaps among its digits.
  const start = printed?.offsetMs === undefined ? undefined : printed;
  const total = parseDuration(tail?.total ?? '');
  const { name, fields } = parseNamed(text, tail ? parseFields : parseCutFields);
  const incomplete = !start || name === undefined || isShortened(text);
  const startDateMs = start
    ? undefined
    : parseTimestamp(`${START_DATE.exec(pieces[0] ?? '')?.groups?.date}T00:00:00`)?.ms;
  return { name, fields, start, startDateMs, total: total && Math.max(0, total), incomplete, items: [], unused: [] };
}

function addStep(entry: Entry, screenWidths: number[], block: BlockContent): boolean {
  // These steps have no tail to show that they go on, but a wrapped one fills the screen as the header did,
  // or stops at a space.
  const isWrapped =
    screenWidths.includes(widthOf(entry.line)) ||
    (screenWidths.length > 0 && /\S $/.test(entry.pieces[0]?.slice(-2) ?? ''));
  const step = parseTimedLine(entry.pieces.slice(0, isWrapped ? 2 : 1).join(''));
  if (!step || 'END'.startsWith(step.message)) return false;
  const { message, duration, elapsed } = step;
  const fieldsAt = message.search(FIRST_FIELD);
  const name = fieldsAt > 0 ? message.slice(0, fieldsAt) : message;
  const fields = fieldsAt > 0 ? parseStepFields(message.slice(fieldsAt + 1)) : NO_FIELDS;
  block.items.push({ kind: 'step', name, fields, duration, elapsed, children: [] });
  return true;
}
