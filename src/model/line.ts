import type { JsonObject } from '../common/json.ts';
import type { Position } from '../common/problem.ts';
import type { Origin } from '../kubernetes/pod-paths.ts';

/** What one wrapper holds, and what it says about it. */
export interface Content {
  /** May be several lines. */
  text: string;
  /** Tells interleaved writers apart, beyond what `origin` does. */
  writer?: string;
  origin?: Origin;
  /** The wrapper's times as printed, most trusted first. */
  stamps?: readonly unknown[];
  /** The source file that logged it, as in `traceutil/trace.go:171`. */
  caller?: string;
  /** The text goes on in this writer's next record. */
  isPartial?: boolean;
  /** The record lost its end. */
  isCut?: boolean;
  /** The structured record that `text` is the message of. */
  record?: JsonObject;
  /** It is one record that may quote anything, so nothing in it is a line. It is in `record`, or else in `text`. */
  isOpaque?: boolean;
  /** Where a line of Loki's belongs: its time in 19 digits, and the list that it stood in. */
  listing?: { nanos: string; list: unknown };
}

/** A line with some wrappers taken off. */
export interface Line {
  text: string;
  position: Position;
  /** Lines of one writer share it. Empty when no wrapper names one. */
  stream: string;
  /** The names of the wrappers taken off, outermost first. */
  wrappers: string;
  /** What the last wrapper said. */
  content?: Content;
  /**
   * The same line with that wrapper still on. Text can look like a wrapper without being one
   * (an error that quotes `> this`), and only the block it continues can tell.
   */
  outer?: Line;
  /** It is one record, which may quote anything. */
  isOpaque?: boolean;
  /** A wrapper split it, and its last piece was not below the others. Newest first, that is the line above. */
  lacksLastPiece?: boolean;
  /** For a line that was put together from a screen's rows: the width of the last. */
  rowWidth?: number;
}

/** How far the line ran on a screen. */
export function widthOf({ text, outer, rowWidth }: Line): number {
  return rowWidth ?? (outer ? widthOf(outer) : text.length);
}

/** Whether this holds of the line, with any number of its wrappers on. */
export function inAnyLayer(line: Line | undefined, holds: (layer: Line) => boolean | undefined): boolean {
  return line !== undefined && (holds(line) || inAnyLayer(line.outer, holds));
}

/** What all of a line's wrappers say of its writer. The inner ones know best. */
export function originOf(line: Line): Origin {
  const outer = line.outer ? originOf(line.outer) : {};
  return line.content?.origin ? mergeOrigins(outer, line.content.origin) : outer;
}

/** `line` with only those wrappers taken off that `model`, the line it continues, had too. */
export function layerLike(model: Line, line: Line): Line | undefined {
  if (model.wrappers.startsWith(line.wrappers)) return model.stream.startsWith(line.stream) ? line : undefined;
  return line.outer && layerLike(model, line.outer);
}

export function mergeOrigins(fallback: Origin, preferred: Origin): Origin {
  const merged = { ...fallback };
  for (const key of Object.keys(preferred) as (keyof Origin)[]) {
    if (preferred[key]) merged[key] = preferred[key];
  }
  return merged;
}

/** A log: one file, a file and its rotations, or a stream. */
export interface Log {
  name: string;
  /** What its path says. */
  origin?: Origin;
  /** The service, when nothing else names one. */
  fallbackService?: string;
}
