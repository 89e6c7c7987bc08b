// Markdown in which text stays text. A backslash is not enough for that: GitHub and chat programs find addresses and
// mentions after they have undone it. So whatever is more than a plain word or a figure stands in a code span.

import { printable } from '../../common/text.ts';

// etcd's, kube-scheduler, 5xx, 1,204, 7.16s, 99.8% or 13:34:33
const PLAIN = /^(?:\p{L}+(?:['-]\p{L}+)*|\d[\d,]*(?::\d\d)*(?:\.\d+)?[a-zµ%]{0,3}|)$/u;
/** A sentence's own punctuation, around a word. */
const AROUND = /^(?<before>\(?)(?<word>.*?)(?<after>(?:(?<!.\(.{0,300})\))?[.,:;]?)$/s;
/** Advice ends with its command, after a colon. */
const COMMAND = /(?<=: )((?:kubectl|etcdctl|printf) .*?)(?=\. [A-Z]|\.?$)/;
const LIST_NUMBER = /^(\d+)([.)])(?= |$)/;

/** Sentences that may have names and errors in them. */
export function prose(text: string): string {
  return asWords(printable(text).trim()).replace(LIST_NUMBER, '$1\\$2');
}

/** The same for sentences that may have a command, which stays in one piece to be copied. */
export function advice(text: string): string {
  const parts = printable(text).trim().split(COMMAND);
  return parts.length === 1 ? prose(text) : parts.map((part, at) => (at % 2 === 1 ? code : asWords)(part)).join('');
}

export function code(text: string): string {
  const shown = printable(text);
  const fence = backticksAround(shown, 1);
  const padding = /^[` ]|[` ]$|^$/.test(shown) ? ' ' : '';
  return fence + padding + shown + padding + fence;
}

export function codeBlock(lines: string[]): string {
  const shown = lines.map(printable).join('\n');
  const fence = backticksAround(shown, 3);
  return `${fence}text\n${shown}\n${fence}`;
}

/** Its items are Markdown. */
export function list(items: string[]): string {
  return items.map((item) => `- ${item}`).join('\n');
}

/** Its cells are Markdown. `>` before a title marks a column of numbers. */
export function table(titles: string[], rows: string[][]): string {
  const head = [
    titles.map((title) => title.replace(/^>/, '')),
    titles.map((title) => (title[0] === '>' ? '--:' : '---')),
  ];
  return [...head, ...rows].map((cells) => `| ${cells.map(asCell).join(' | ')} |`).join('\n');
}

function asWords(text: string): string {
  return text.split(' ').map(asWord).join(' ');
}

function asWord(token: string): string {
  const { before = '', word = '', after = '' } = AROUND.exec(token)?.groups ?? {};
  return PLAIN.test(word) ? token : before + code(word) + after;
}

/** Parsers disagree on whether a pipe after two backslashes ends a cell, so a pipe after any is spelt out. */
function asCell(markdown: string): string {
  return markdown.replaceAll('\\|', '\\\\u007c').replaceAll('|', '\\|');
}

function backticksAround(text: string, fewest: number): string {
  const runs = text.match(/`+/g) ?? [];
  return '`'.repeat(runs.reduce((count: number, { length }) => Math.max(count, length + 1), fewest));
}
