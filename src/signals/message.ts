// One view of a line's message and fields, whichever library wrote it.

import { isObject, type JsonObject, parseJson } from '../common/json.ts';
import { closingQuote } from '../common/text.ts';
import { readPairs } from '../unwrap/logfmt.ts';

export interface Message {
  /** As printed, without its fields. */
  own: string;
  /** What a signal's pattern is tried on: the same with its error after it, if that is a field. */
  text: string;
  fields: JsonObject;
}

/** From 1.31 many errors are logged under this message, which says nothing itself. */
const UNHANDLED = 'Unhandled Error';
// capnslog's level and package: W | etcdserver:
const CAPNSLOG = /^[CEWNID] \| (?:[\w/]+: )?/;
const LONGEST_READ = 4000;

export function messageOf(printed: string, record: JsonObject | undefined): Message {
  const { text, fields } = split(printed, record);
  const { err, error = err, ...rest } = fields;
  if (typeof error !== 'string') return { own: text, text: text.slice(0, LONGEST_READ), fields };
  if (text === UNHANDLED) return { own: error, text: error.slice(0, LONGEST_READ), fields: rest };
  return { own: text, text: `${text}: ${error}`.slice(0, LONGEST_READ), fields };
}

function split(printed: string, record: JsonObject | undefined): Omit<Message, 'own'> {
  // Structured klog: "Message" key="value"
  const end = printed.startsWith('"') ? closingQuote(printed, 0) : -1;
  if (end !== -1) return { text: printed.slice(1, end), fields: readPairs(printed, end + 2).record };
  // zap's console: message<TAB>{"key":"value"}
  const tab = printed.search(/\s\{"/);
  const fields = tab === -1 || record?.msg === printed ? undefined : parseJson(printed.slice(tab + 1));
  if (isObject(fields)) return { text: printed.slice(0, tab).trimEnd(), fields };
  return { text: printed.replace(CAPNSLOG, '').trimEnd(), fields: record ?? {} };
}
