import { parseJson } from '../common/json.ts';
import type { Line } from '../model/line.ts';
import type { Segment } from './block.ts';
import { KLOG_HEADER } from './klog.ts';
import type { RecordKind } from './record-kind.ts';
import { DURATION } from './timed-line.ts';

/** `Trace`, or what a wrap or a cut left of it, but not `True` or `Transport`. */
const START_OF_TRACE = { text: 'Tr', notBefore: /^(?:[b-z]|a[abd-z])/ };

export const traceBlocks: RecordKind = {
  // Every Trace line has one, even when wrapped inside that word. The third is for the oldest dialect's steps,
  // and the last for a form that is yet to come.
  markers: [START_OF_TRACE, '] T\n', 's] [', 'trace.go'],
  mention: String.raw`Trace\\?\[\d`,
  label: String.raw`Trace\[\d{1,20}\]: +(?:---|\[)?|Trace (?=")`,
  brokenLabel: String.raw`\d\] (?:T|Tr|Tra|Trac)|Trace(?:\[\d{0,20}(?:\](?:: {0,12})?)?)?`,
};

/** Text that shows a numbered Trace line, of Kubernetes or of etcd, even one that Markdown has escaped. */
export const NUMBERED_TRACE = /[Tt]race\\?\[\d/;

// zap and klog's JSON give the folder too, and GKE does not.
const TRACE_CALLER = /^(?:trace(?:util)?\/)?trace\.go(?::\d{1,6})?$/;
const CUT_TRACE_RECORD = /"caller": ?"trace(?:util)?\/trace\.go|"step_count": ?\d/;

const LINE_START = new RegExp(
  String.raw`(${KLOG_HEADER}) ?|Trace\[(\d{1,20})\]:|Trace (?=")|(?=\[${DURATION}\] \[${DURATION}\] )`,
  'g',
);
const USUAL_START = new RegExp(String.raw`^(?:(${KLOG_HEADER}) )?(?:Trace\[(\d{1,20})\]:)?`);
/** Text with neither has no Trace line in it, and no klog header. */
const MAY_HAVE_START = /Trace|:\d{1,6}\]/;
const WHOLE_LINE_END = /(?:\d\)\]*|s\):|[A-Z\d]\):| END)\s{0,200}$/;
const LONGEST_PREFIX = 512;
const TIMED_LINE_START = /^\s{0,8}\[-?\d/;

/** Whether a line that is no block's looks like one, or was logged by the trace library of Kubernetes or of etcd. */
export function shouldGiveSpan({ text, klog }: Segment, line: Line): boolean {
  if (NUMBERED_TRACE.test(text)) return true;
  if (text.trim() === '') return false;
  if (klog) return klog.includes(' trace.go:');
  const { caller = '', text: message = '' } = line.content ?? {};
  // One message can be a whole block, with the later lines of its errors.
  return (TRACE_CALLER.test(caller) && !NUMBERED_TRACE.test(message)) || CUT_TRACE_RECORD.test(text);
}

export function splitSegments(line: string): Segment[] {
  // Nearly every line is one Trace line or one of klog's, and the search for more would cost as much as reading it.
  const [start = '', klog, number] = USUAL_START.exec(line) ?? [];
  const text = line.slice(start.length);
  const mayHaveMore = number ? text.includes('Trace') || text.includes('.go:') : !klog || MAY_HAVE_START.test(text);
  return text === '' || mayHaveMore ? splitAtLineStarts(line) : [{ number, text, klog }];
}

function splitAtLineStarts(line: string): Segment[] {
  const segments: Segment[] = [];
  let number: string | undefined;
  let klog: string | undefined;
  let from = 0;

  LINE_START.lastIndex = 0;
  for (let match = LINE_START.exec(line); match; match = LINE_START.exec(line)) {
    // Named groups would cost an object for each line of each block.
    const [token, foundKlog, foundNumber] = match;
    const after = match.index + token.length;
    if (token === '') LINE_START.lastIndex++;
    if (!beginsLine(match)) continue;
    const text = line.slice(from, match.index);
    const leadsToTrace = number === undefined && foundKlog === undefined;
    if (number !== undefined || (text !== '' && !(leadsToTrace && klog))) segments.push({ number, text, klog });
    klog = foundKlog ?? (leadsToTrace ? klog : undefined);
    number = foundKlog === undefined ? (foundNumber ?? '') : undefined;
    from = after;
  }
  segments.push({ number, text: line.slice(from), klog });
  return segments;

  /** A field can quote a klog header or a Trace, so inside a Trace line one counts only where that line can end. */
  function beginsLine(match: RegExpExecArray): boolean {
    const [token, foundKlog, foundNumber] = match;
    const at = match.index;
    if (token === '') return number === '' || (number === undefined && klog === undefined);
    if (token === 'Trace ' && !line.slice(at, at + 4096).includes('(started ') && !klog?.includes('trace.go'))
      return false;
    if (number === undefined || foundNumber === number) return true;
    if (foundKlog && line.startsWith('Trace', at + token.length)) return true;
    return TIMED_LINE_START.test(line.slice(from, from + 16)) || endsWhole(line.slice(Math.max(from, at - 256), at));
  }
}

/** What stands before a Trace line and its klog header, which no wrapper has explained. */
export function prefixOf(line: string): string {
  const at = line.slice(0, LONGEST_PREFIX).search(LINE_START);
  return line.slice(0, Math.max(at, 0));
}

/** Whether text ends as a header, a modern step or an END does. */
export function endsWhole(text: string): boolean {
  return WHOLE_LINE_END.test(text.slice(-256));
}

/** Whether a line that lacks its newline shows that nothing else is missing: it is whole JSON, or it ends a block. */
export function needsOnlyNewline(line: string): boolean {
  const json = line.search(/\[?\{"/);
  const isInBlockLine = json > 0 && line.lastIndexOf('Trace[', json) !== -1;
  if (json !== -1 && !isInBlockLine) return parseJson(line.slice(json)) !== undefined;
  const hasOpenQuote = line.replaceAll('\\"', '').split('"').length % 2 === 0;
  return (line.includes('] END') && !hasOpenQuote) || /^[\]}]$/.test(line.trim());
}
