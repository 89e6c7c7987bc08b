import type { LogParser } from '../../read/log-parser.ts';
import type { Section } from '../../unwrap/sections.ts';
import type { Cursor, Place } from './cursor.ts';
import type { DiskFile } from './disk-file.ts';

/** A run of one file's bytes that went to the parser. `from` and `to` count as the parser does, across files. */
interface ByteRange extends Place {
  cursor: Cursor;
  from: number;
  to: number;
}

/** Bytes of a log's files that continue each other, and the parser that they go to. */
export class Stream {
  readonly parser: LogParser;
  #ranges: ByteRange[] = [];

  constructor(parser: LogParser, section: Section | undefined) {
    this.parser = parser;
    parser.resumeIn(section);
  }

  /** Undefined until something has been written. */
  get lastRead(): Cursor | undefined {
    return this.#ranges.at(-1)?.cursor;
  }

  /** The cursor has already moved past the chunk. */
  write(chunk: Buffer, cursor: Cursor, { path, start, head }: DiskFile): void {
    let range = this.#ranges.at(-1);
    if (range?.cursor !== cursor) {
      const offset = cursor.offset - chunk.length;
      const from = range?.to ?? 0;
      range = { cursor, from, to: from, offset, line: cursor.line };
      this.#ranges.push(range);
      this.parser.beginFile(path, offset === start ? undefined : { line: cursor.line, head });
    }
    this.parser.write(chunk);
    range.to += chunk.length;
    cursor.line = this.parser.cursor.line;
  }

  /** Where a restart must begin in this file, to give the records that the parser has yet to give. */
  resumePlaceIn(cursor: Cursor): Place {
    const point = this.parser.resumePoint;
    this.#ranges = this.#ranges.filter(({ to }, index, all) => to > point.offset || index === all.length - 1);
    const range = this.#ranges.find((open) => open.cursor === cursor && open.to > point.offset);
    const { offset, line } = range ?? cursor;
    const passed = range ? point.offset - range.from : 0;
    return passed > 0 ? { offset: offset + passed, line: point.line } : { offset, line };
  }
}
