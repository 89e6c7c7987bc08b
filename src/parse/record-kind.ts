import type { Line } from '../model/line.ts';
import type { PrintedTime, Reading } from '../model/record.ts';
import type { DeclaredSigns } from '../unwrap/wrapper.ts';
import type { Segment } from './block.ts';
import type { TrafficCounter } from './requests/traffic.ts';

/** What a kind makes of a line. It may know the time better, too. */
export type LineReading = Reading & { endMs?: number };

/** Text that makes a line worth reading, unless the next few characters fit `notBefore`. A newline may end it. */
export type Marker = string | { text: string; notBefore: RegExp };

/** A line that has not been decoded. It is valid only during the call that gets it. */
export interface RawLine {
  /** A character for each byte. Any part of it that is kept keeps the lines around it in memory too. */
  text: string;
  /** The same text, for keeping parts of. */
  copy(): string;
}

/** A kind of record, and how its lines are found among all the others. */
export interface RecordKind extends DeclaredSigns {
  /** Outside a block, a line with no marker of any kind is skipped unread. */
  markers: Marker[];
  /** Looked for only in a log's first megabytes, where most lines may have one and missing the rest loses nothing. */
  earlyMarkers?: Marker[];
  /** Sees a line before it is decoded, with its wrappers on. True if it is of this kind and needs no reading. */
  skim?(line: RawLine, traffic: TrafficCounter): boolean;
  /** For a kind that is one line. Only a kind with opaque signs gets opaque lines. Undefined when it gives no record. */
  read?(
    segment: Segment,
    line: Line,
    time: PrintedTime | undefined,
    traffic: TrafficCounter,
  ): LineReading | LineReading[] | undefined;
  /** It gets the lines that no kind before it has read, and a log's last ones even without a marker. */
  datesLog?: boolean;
}
