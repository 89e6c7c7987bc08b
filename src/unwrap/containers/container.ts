import type { Position } from '../../common/problem.ts';
import type { Content } from '../../model/line.ts';
import type { Unwrapper } from '../unwrapper.ts';

/** A form in which a record is not a line. It holds lines until they prove to be a record, and passes them on if not. */
export interface Container {
  /** Until it is, a line that begins another container ends this one. */
  readonly isCertain: boolean;
  /** After `ended` another container may follow. `ended-before` also leaves this line to the caller. */
  addLine(text: string, position: Position): 'open' | 'ended' | 'ended-before' | 'mistaken';
  /** Passes on all that it holds. */
  flush(): void;
}

/** Lines that may yet prove to be part of a record. */
export class HeldLines {
  lines: { text: string; position: Position }[] = [];
  characters = 0;

  add(text: string, position: Position): void {
    this.lines.push({ text, position });
    this.characters += text.length + 1;
  }

  clear(): void {
    this.lines = [];
    this.characters = 0;
  }

  /** Passes them on as the record that they are, or else as ordinary lines. */
  passTo(unwrapper: Unwrapper, record?: Content): void {
    const { lines } = this;
    this.clear();
    if (record && lines[0]) unwrapper.addRecord(record, lines[0].position);
    else for (const { text, position } of lines) unwrapper.addLine(text, position);
  }
}
