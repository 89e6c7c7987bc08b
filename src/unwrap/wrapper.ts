import type { Content } from '../model/line.ts';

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
export interface SignPatterns {
  /** Text that only such a record has, and that its lines begin with. */
  mention: string;
  /** All that stands before the quoted name in one of its lines, if it has such. */
  label: string;
  /** How a line ends when a screen has wrapped it inside that label. */
  brokenLabel: string;
}

/** All that unwrapping knows of what it looks for: enough to tell a record's text from the wrappers around it. */
export interface Signs {
  mention: RegExp;
  label: RegExp;
  /** Either of those: anywhere, and at the start of the text. */
  either: RegExp;
  start: RegExp;
  /** The text ends inside a label. */
  brokenLabel: RegExp;
  /** The text ends in a quote that is the record's own. */
  ownQuote: RegExp;
  /** Only CSV doubles a record's quotes. */
  doubledQuote: RegExp;
}

export function compileSigns(kinds: Partial<SignPatterns>[]): Signs {
  const anyOf = (sign: keyof SignPatterns): string => `(?:${kinds.flatMap((kind) => kind[sign] ?? []).join('|')})`;
  return {
    mention: new RegExp(anyOf('mention')),
    label: new RegExp(anyOf('label')),
    either: new RegExp(`${anyOf('mention')}|${anyOf('label')}`),
    start: new RegExp(`^(?:${anyOf('mention')}|${anyOf('label')})`),
    brokenLabel: new RegExp(`${anyOf('brokenLabel')}$`),
    ownQuote: new RegExp(`${anyOf('label')}"$`),
    doubledQuote: new RegExp(String.raw`${anyOf('label')}""[^\s",]|[:,{]""${anyOf('mention')}`),
  };
}
