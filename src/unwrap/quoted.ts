import { closingQuote, unescapeQuoted } from '../common/text.ts';
import type { Wrapper } from './wrapper.ts';

// I0102 15:04:05.000000 1 trace.go:236] controller "msg"="Trace[1]: \"Get\" ..."
const FIRST_TRACE = /Trace\[\d{1,20}\]: /;
const LONGEST_LEAD = 2048;
// What may stand between the quote and the Trace: nothing, or prefixes that end in a klog header or a CRI tag.
const INNER_LEAD = /^$|\.go:\d{1,6}\] $| std(?:err|out) F $/;

/** The last resort: Trace text inside a quoted string, in a record that is cut or of no known form. */
export const quotedWrapper: Wrapper = {
  name: 'quoted',
  open(text) {
    const trace = text.slice(0, LONGEST_LEAD).search(FIRST_TRACE);
    const open = trace > 0 ? text.lastIndexOf('"', trace) : -1;
    if (open === -1 || !/^$|[\s:=[]/.test(text.charAt(open - 1)) || !INNER_LEAD.test(text.slice(open + 1, trace))) {
      return undefined;
    }
    const close = closingQuote(text, open);
    if (close === -1) return { text: unescapeQuoted(text.slice(open + 1)) };
    // An ordinary line with an odd quote, before a Trace on the same line, would end at the Trace's own name.
    if (/\]: +(?:---|\[)?$/.test(text.slice(Math.max(open, close - 80), close))) return undefined;
    const quoted = { text: unescapeQuoted(text.slice(open + 1, close)) };
    return text.includes('race[', close) ? [quoted, { text: text.slice(close + 1) }] : quoted;
  },
};
