import type { ClockTime } from '../common/time.ts';
import type { Fields, Printed } from '../kubernetes/operations.ts';
import type { Line } from '../model/line.ts';
import type { BlockTrace } from '../model/trace.ts';
import type { KlogHeader } from './klog.ts';

/** A piece of text that was once a line. A paste that lost its newlines has many in one. */
export interface Segment {
  /** The block's number; empty in the oldest dialect; undefined when this is not a Trace line. */
  number?: string;
  /** The text after the klog header and the `Trace[n]:`. */
  text: string;
  klog?: string;
}

export const NO_FIELDS: Fields = new Map();

export interface Named {
  name?: string;
  fields: Fields;
}

/** A step or nested trace as printed. Durations are in nanoseconds. */
export interface PrintedItem extends Printed {
  kind: 'step' | 'nested';
  duration: number;
  /** Milliseconds since midnight: a step's end, a nested trace's start. */
  clock?: number;
  /** From the block's start to the step's end, where a dialect prints that instead of a clock. */
  elapsed?: number;
  children: PrintedItem[];
}

/** A block as printed. Whatever damage can take is optional. */
export interface PrintedBlock extends Named {
  dialect: BlockTrace['dialect'];
  /** Empty in the oldest dialect. */
  number: string;
  start?: ClockTime;
  /** The midnight of the start's date, where a header that was shortened still has that. */
  startDateMs?: number;
  /** The header's total, which the modern dialect cuts to milliseconds. */
  total?: number;
  /** The END line's total. */
  duration?: number;
  klog?: KlogHeader;
  items: PrintedItem[];
  incomplete: boolean;
  /** The header's line, or else the first there is. */
  line: Line;
  /** How many lines gave all this. */
  lineCount: number;
}

/** One of a block's lines, after its `Trace[n]:`, with the unprefixed lines that followed it. */
export interface Entry {
  pieces: string[];
  /** How wide those lines after the first were on a screen. */
  widths?: number[];
  /** Spaces after the prefix, which show depth unless a paste squeezed them. */
  indent: number;
  line: Line;
  /** The klog header before it. */
  klog?: string;
  /** A wrapper split it, and nothing showed how its pieces go together. */
  mayBeGarbled?: boolean;
  /** Remembered once it has been read as an END line. */
  endTotal: number | undefined;
}

/** The lines of one block in their printed order. */
export interface BlockLines {
  number: string;
  header?: Entry;
  entries: Entry[];
  /** An export gave them the same time, so those between the header and END may be in any order. */
  isTied?: boolean;
  /** They are known to be: a line came after the block had closed. */
  isShuffled?: boolean;
}

/** What a dialect makes of a block's lines. */
export interface BlockContent extends Omit<PrintedBlock, 'dialect' | 'number' | 'klog' | 'line' | 'lineCount'> {
  /** Lines too damaged to give a span. */
  unused: Entry[];
  /** The line that nests past the limit. */
  tooDeep?: Entry;
}

export interface Dialect {
  name: PrintedBlock['dialect'];
  recognises(lines: BlockLines): boolean;
  read(lines: BlockLines): BlockContent;
}

export function withoutHeader(): BlockContent {
  return { fields: NO_FIELDS, incomplete: true, items: [], unused: [] };
}
