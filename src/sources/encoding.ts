// Bytes become text here, and only here. Logs are UTF-8, but for those that PowerShell's `>` and `>>` wrote.
import { TextDecoder } from 'node:util';

/** The parser searches UTF-8, and counts its place in the file's own bytes. */
export interface Encoding {
  toUtf8(chunk: Buffer): Buffer;
  /** How many bytes of the file gave this part of the UTF-8. */
  lengthInFile(utf8: Buffer, from: number, to: number): number;
}

export const ENCODING_HEAD_BYTES = 4;
/** UTF-16 that was appended to a UTF-8 file hides every other marker, but has this beside each ASCII letter. */
export const WIDE_LINE_MARKER = '\0';

export const UTF8: Encoding = { toUtf8: (chunk) => chunk, lengthInFile: (_utf8, from, to) => to - from };
// biome-ignore lint/suspicious/noControlCharactersInRegex: a byte order mark, or the zero halves of two ASCII letters
const UTF16_HEAD = /^(?:(?<littleEndian>\xff\xfe|(?:[ -~\r\n]\x00){2})|\xfe\xff|(?:\x00[ -~\r\n]){2})/;
const BYTE_ORDER_MARK = 0xfeff;

/** For one file, by its first bytes. */
export function encodingOf(head: Buffer): Encoding {
  const utf16 = UTF16_HEAD.exec(head.toString('latin1', 0, ENCODING_HEAD_BYTES));
  if (!utf16) return UTF8;
  const decoder = new TextDecoder(utf16.groups?.littleEndian ? 'utf-16le' : 'utf-16be', { ignoreBOM: true });
  return {
    toUtf8: (chunk) => Buffer.from(decoder.decode(chunk, { stream: true })),
    lengthInFile: (utf8, from, to) => 2 * utf8.toString('utf8', from, to).length,
  };
}

/** A line's text, without a byte order mark. */
export function decodeLine(utf8: Buffer, from = 0, to = utf8.length): string {
  const decoded = utf8.toString('utf8', from, to);
  const text = decoded.charCodeAt(0) === BYTE_ORDER_MARK ? decoded.slice(1) : decoded;
  return text.startsWith('\0') || text.endsWith('\0') ? text.replaceAll('\0', '') : text;
}
