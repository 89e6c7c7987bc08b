import { encodingOf, UTF8 } from './encoding.ts';

/** Enough of a file's first bytes to tell what it is. */
export const SNIFF_BYTES = 512;

const KINDS: [offset: number, magic: string, description: string][] = [
  [0, 'PK\x03\x04', 'a zip archive; unpack it (unzip) and name the directory'],
  [257, 'ustar', 'a tar archive; unpack it (tar -xf) and name the directory'],
  [0, "7z\xbc\xaf'\x1c", 'a 7z archive; unpack it (7z x) and name the directory'],
  [0, '\x28\xb5\x2f\xfd', 'compressed with zstd; pipe it in with zstdcat'],
  [0, '\xfd7zXZ\0', 'compressed with xz; pipe it in with xzcat'],
  [4, '1AY&SY', 'compressed with bzip2; pipe it in with bzcat'],
  [0, '\x04\x22\x4d\x18', 'compressed with lz4; pipe it in with lz4cat'],
  [0, 'LPKSHHRH', 'a binary journal; pipe it in with journalctl --file FILE -o json'],
  [0, '\x7fELF', 'a program, not a log'],
  [0, '%PDF-', 'a PDF, not a log'],
  [0, '\x89PNG', 'a PNG image, not a log'],
  [0, '\xff\xd8\xff', 'a JPEG image, not a log'],
];

/** What a file is and what to do with it, or undefined when it is text. */
export function describeBinary(bytes: Buffer): string | undefined {
  const head = bytes.toString('latin1', 0, 8 * SNIFF_BYTES);
  const known = KINDS.find(([offset, magic]) => head.startsWith(magic, offset));
  if (known) return known[2];
  if (!head.includes('\0') || encodingOf(bytes) !== UTF8) return undefined;
  // A crash can leave a run of zeros in a log.
  const rest = head.replaceAll('\0', '');
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what marks binary data
  const isText = rest.includes('\n') && !/[\x01-\x06\x0e-\x1a]/.test(rest);
  return isText ? undefined : 'a binary file, not a log';
}
