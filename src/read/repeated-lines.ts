// A flood is mostly one line over and over. Once such a line has been read and folded, the rest of that second's are
// counted where they are found, and never decoded.

import { digitsAt, MICROS_PER_MILLI } from '../common/time.ts';
import type { FoldAnother } from './floods.ts';

// 2024-07-10T03:29:26.026697123Z stderr F E0710 03:29:26.021337
const UNTIL_MICROS = /^[^"]{0,256}?[IWEF]\d{4} \d\d:\d\d:\d\d\.(?=\d{6})/;
const KLOG_SECOND = 'E0710 03:29:26.';
const MICROS_DIGITS = 6;
const FRACTION = /(?<=\d\d:\d\d:\d\d)\.\d+/g;
const LONGEST_LINE = 4096;
const MOST_LINES = 1000;

export class RepeatedLines {
  /** By all of a line but the fractions of its times. */
  readonly #known = new Map<string, { micros: number; foldAnother: FoldAnother }>();

  /** Takes a line that gave one folded event, and did nothing else. */
  remember(line: string, foldAnother: FoldAnother): void {
    const microsAt = microsIn(line);
    if (microsAt === undefined) return;
    if (this.#known.size >= MOST_LINES) this.forget();
    this.#known.set(keyOf(line, microsAt), { micros: digitsAt(line, microsAt, MICROS_DIGITS), foldAnother });
  }

  /** False when the line must be read. */
  count(line: string): boolean {
    const microsAt = this.#known.size > 0 ? microsIn(line) : undefined;
    if (microsAt === undefined) return false;
    const known = this.#known.get(keyOf(line, microsAt));
    return known?.foldAnother((digitsAt(line, microsAt, MICROS_DIGITS) - known.micros) / MICROS_PER_MILLI) ?? false;
  }

  forget(): void {
    this.#known.clear();
  }
}

function microsIn(line: string): number | undefined {
  return line.length > LONGEST_LINE ? undefined : UNTIL_MICROS.exec(line)?.[0].length;
}

function keyOf(line: string, microsAt: number): string {
  const head = line.slice(0, microsAt);
  return (microsAt > KLOG_SECOND.length ? head.replace(FRACTION, '') : head) + line.slice(microsAt + MICROS_DIGITS);
}
