import type { JsonObject } from '../common/json.ts';
import { closingQuote, unescapeQuoted } from '../common/text.ts';
import { contentOfRecord } from './record.ts';
import type { Wrapper } from './wrapper.ts';

// level=info msg="Trace[1]: \"Get\" ..." subsys=klog
const KEY = /(?<key>[A-Za-z_@][\w.@/-]{0,127})=/y;
// {pod="etcd-a", container="etcd"} line
const LABELS_START = /^\{(?:\}|[a-z_]\w{0,127}=")/;

export const logfmtWrapper: Wrapper = {
  name: 'logfmt',
  open(text, signs) {
    const { record, end } = readPairs(text, 0);
    if (end === 0) return undefined;
    // What follows the pairs belongs to no key, so a record there would be lost.
    return signs.mention.test(text.slice(end)) ? undefined : contentOfRecord(record, signs);
  },
};

/** The labels that logcli prints before a line. */
export const labelsWrapper: Wrapper = {
  name: 'labels',
  open(text, signs) {
    if (!LABELS_START.test(text)) return undefined;
    const { record, end } = readPairs(text, 1);
    if (text[end] !== '}') return undefined;
    return contentOfRecord({ ...record, log: text.slice(end + 2) }, signs);
  },
};

export function readPairs(text: string, from: number): { record: JsonObject; end: number } {
  const pairs: [string, string][] = [];
  let end = from;
  for (;;) {
    KEY.lastIndex = end;
    const key = KEY.exec(text)?.groups?.key;
    if (key === undefined) break;
    const start = KEY.lastIndex;
    const isQuoted = text[start] === '"';
    const stop = isQuoted ? closingQuote(text, start) : text.indexOf(' ', start);
    const valueEnd = stop === -1 ? text.length : stop;
    pairs.push([key, isQuoted ? unescapeQuoted(text.slice(start + 1, valueEnd)) : text.slice(start, valueEnd)]);
    end = isQuoted ? valueEnd + 1 : valueEnd;
    while (text[end] === ' ' || text[end] === ',') end++;
  }
  return { record: Object.fromEntries(pairs), end };
}
