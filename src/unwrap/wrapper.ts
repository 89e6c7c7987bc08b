import { isObject, type JsonObject } from '../common/json.ts';
import type { Content } from '../model/line.ts';
import { LOG_LINE } from './log-line.ts';

// I0702 08:15:04.243432       1 trace.go:236]
export const KLOG_START = /^[IWEF]\d{4} \d\d:\d\d:\d\d\.\d{6} +\d+ [\w.-]+:\d+\] /;

export interface Wrapper {
  name: string;
  /** Set where it can only follow certain others. It is tried on `Line.wrappers`. */
  after?: RegExp;
  /** Undefined when `text` is not in this wrapper. One record can hold many others. */
  open(text: string, signs: Signs): Content | Content[] | undefined;
}

/** What a kind of record declares of its text, as sources of regular expressions. */
interface SignPatterns {
  /** Text that only such a record has, and that its lines begin with. */
  mention: string;
  /** All that stands before the quoted name in one of its lines, if it has such. */
  label: string;
  /** How a line ends when a screen has wrapped it inside that label. */
  brokenLabel: string;
  /** For a record that may quote anything, so that nothing in it is a line: how its text usually begins. */
  opaqueStart: string;
  /** Text that any large part of such a record has, and a wrapper around it has only escaped. */
  opaquePart: string;
  /** The keys by which such a record is known when it is indented and has lost its head. */
  opaqueMember: string;
}

export interface DeclaredSigns extends Partial<SignPatterns> {
  /** Whether an object is such a record, or the beginning of one. */
  isOpaqueRecord?(record: JsonObject): boolean;
}

/** All that unwrapping knows of what it looks for: enough to tell a record's text from the wrappers around it. */
export interface Signs {
  mention: RegExp;
  label: RegExp;
  /** Either of those: anywhere, and at the start of the text. */
  either: RegExp;
  start: RegExp;
  /** How a line of any logging library begins, or an opaque record. */
  logLineStart: RegExp;
  /** A little text with no quote in it, before such a line. */
  beforeLogLine: RegExp;
  /** The text ends inside a label. */
  brokenLabel: RegExp;
  /** The text ends in a quote that is the record's own. */
  ownQuote: RegExp;
  /** Only CSV doubles a record's quotes, or a log line's. */
  doubledQuote: RegExp;
  opaqueStart: RegExp;
  opaquePart: RegExp;
  /** The line is such a member. */
  opaqueMember: RegExp;
  isOpaqueRecord(value: unknown): value is JsonObject;
}

const NEVER = '(?!)';
// ,"I0702 08:15:04.243432 1 httplog.go:132] ""HTTP""   or   ,"{""level""
const QUOTED_CELL = String.raw`(?:^|[,;\t] ?)"(?:\{|(?=${LOG_LINE})[^"]{0,2000}[^"\\])""`;

export function compileSigns(kinds: DeclaredSigns[]): Signs {
  const anyOf = (sign: keyof SignPatterns): string =>
    `(?:${kinds.flatMap((kind) => kind[sign] ?? []).join('|') || NEVER})`;
  const logLine = `(?:${LOG_LINE}|${anyOf('opaqueStart')})`;
  return {
    mention: new RegExp(anyOf('mention')),
    label: new RegExp(anyOf('label')),
    either: new RegExp(`${anyOf('mention')}|${anyOf('label')}`),
    start: new RegExp(`^(?:${anyOf('mention')}|${anyOf('label')})`),
    logLineStart: new RegExp(`^${logLine}`),
    beforeLogLine: new RegExp(`^[^"]{0,256}?(?=${logLine})`),
    brokenLabel: new RegExp(`${anyOf('brokenLabel')}$`),
    ownQuote: new RegExp(`${anyOf('label')}"$`),
    doubledQuote: new RegExp(String.raw`${anyOf('label')}""[^\s",]|[:,{]""${anyOf('mention')}|${QUOTED_CELL}`),
    opaqueStart: new RegExp(`^${anyOf('opaqueStart')}`),
    opaquePart: new RegExp(anyOf('opaquePart')),
    opaqueMember: new RegExp(String.raw`^\s+"${anyOf('opaqueMember')}" ?:`),
    isOpaqueRecord: (value): value is JsonObject =>
      isObject(value) && kinds.some((kind) => kind.isOpaqueRecord?.(value)),
  };
}
