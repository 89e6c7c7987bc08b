import { LIMITS } from '../common/limits.ts';
import { lineTooLong, type OnProblem, type Position } from '../common/problem.ts';
import { epochMsOf } from '../common/time.ts';
import type { Content, Line } from '../model/line.ts';
import { awsTextWrapper } from './aws-text.ts';
import { createBareNameWrappers } from './bare-names.ts';
import { withoutCopyMarks } from './copy-marks.ts';
import { embeddedJsonWrapper } from './embedded-json.ts';
import { frameWrapper } from './frame.ts';
import { jsonWrapper } from './json.ts';
import { labelsWrapper, logfmtWrapper } from './logfmt.ts';
import { PREFIXES } from './prefixes.ts';
import { jsonStringWrapper, quotedWrapper } from './quoted.ts';
import { BANNER_MARKERS, readBanner, SECTION, type Section } from './sections.ts';
import { unknownPrefixWrapper } from './unknown-prefix.ts';
import { WrappedLines } from './wrapped-lines.ts';
import { KLOG_START, type Signs, type Wrapper } from './wrapper.ts';

/** Strings that a line must be read for even when it shows no record: a split line's pieces, and a dump's banners. */
export const WRAPPER_MARKERS = [' P ', '"P"', ...BANNER_MARKERS];

const LINE_BREAK = /\r{0,2}\n|\r/;
const DEEPEST_LAYER = 16;

/** What is left of an opaque record, or stands behind an unknown prefix, is kept from the wrappers of last resort. */
const opaquePartWrapper: Wrapper = {
  name: 'opaque',
  open: (text, signs) => (signs.opaquePart.test(text) ? { text, isOpaque: true, isCut: true } : undefined),
};

/** These look inside a line, and all the others at its start. */
const LAST_RESORTS = [opaquePartWrapper, embeddedJsonWrapper, quotedWrapper, jsonStringWrapper];

interface PartialLine {
  first: Line;
  last: Line;
  pieces: string[];
  length: number;
}

/** Takes wrappers off lines, however they nest, and joins the lines that a wrapper or a screen split. */
export class Unwrapper {
  readonly signs: Signs;
  /** That of the last banner. */
  section: Section | undefined;
  readonly #wrappers: Wrapper[] = [
    frameWrapper,
    jsonWrapper,
    awsTextWrapper,
    ...PREFIXES,
    labelsWrapper,
    logfmtWrapper,
    ...createBareNameWrappers(),
    unknownPrefixWrapper,
    ...LAST_RESORTS,
  ];
  readonly #partials = new Map<string, PartialLine>();
  readonly #wrapped: WrappedLines;
  readonly #onProblem: OnProblem;

  constructor(signs: Signs, onLine: (line: Line) => void, onProblem: OnProblem) {
    this.signs = signs;
    this.#wrapped = new WrappedLines(signs, { onLine, onJoined: (line) => this.#unwrap(line, 0) });
    this.#onProblem = onProblem;
  }

  get hasPartialLine(): boolean {
    return this.#partials.size > 0 || !this.#wrapped.isEmpty;
  }

  get needsEveryLine(): boolean {
    return this.#partials.size > 0 || this.#wrapped.needsEveryLine;
  }

  addLine(text: string, position: Position): void {
    this.#unwrap({ text, position, stream: '', wrappers: '' }, 0);
  }

  /** Takes a record that a container, such as a CSV file, has already opened. */
  addRecord(content: Content, position: Position): void {
    this.#enter({ text: '', position, stream: '', wrappers: '' }, jsonWrapper.name, content, 0);
  }

  /** Passes on the lines whose last piece never came. */
  end(): void {
    for (const [stream, partial] of this.#partials) {
      this.#partials.delete(stream);
      this.#joinWithoutEnd(partial, 0);
    }
    this.endWrappedLine();
  }

  /** Nothing tells a line that was cut from one whose rest is still to come. */
  endWrappedLine(): void {
    this.#wrapped.flush();
  }

  #unwrap(line: Line, depth: number): void {
    if (!this.signs.opaqueStart.test(line.text)) line.text = withoutCopyMarks(line.text, this.signs);
    const { section } = this;
    if (section?.wrappers === line.wrappers && !line.content?.isOpaque && section.stream === line.stream) {
      this.#enter(line, SECTION, { ...section.naming, text: line.text }, depth);
      return;
    }
    line.isOpaque = line.content?.isOpaque || this.signs.opaqueStart.test(line.text);
    if (!line.isOpaque && depth < DEEPEST_LAYER) {
      for (const wrapper of this.#wrappersFor(line.text)) {
        const opened = wrapper.after?.test(line.wrappers) === false ? undefined : wrapper.open(line.text, this.signs);
        if (!opened) continue;
        if (!Array.isArray(opened)) this.#enter(line, wrapper.name, opened, depth);
        else for (const content of opened) this.#enter(line, wrapper.name, content, depth);
        return;
      }
    }
    const banner = line.isOpaque ? undefined : readBanner(line);
    if (banner) this.section = banner === 'none' ? undefined : banner;
    // An END banner runs on from a last line that had no newline.
    if (!banner || !line.text.startsWith('==')) this.#wrapped.add(line);
  }

  /** Most lines show at their start that no wrapper is left, or none that stands before them. */
  #wrappersFor(text: string): Wrapper[] {
    const klog = KLOG_START.exec(text)?.[0] ?? '';
    if (this.signs.start.test(text.slice(klog.length))) return [];
    if (klog === '') return this.#wrappers;
    return text.includes('"') ? LAST_RESORTS : [];
  }

  #enter(outer: Line, wrapper: string, content: Content, depth: number): void {
    const stream = outer.stream + writerOf(content);
    const wrappers = `${outer.wrappers}${wrapper}/`;
    const line: Line = { text: content.text, position: outer.position, stream, wrappers, content, outer };
    if (content.isPartial || this.#partials.size > 0) this.#addPiece(line, depth + 1);
    else this.#split(line, depth + 1);
  }

  #addPiece(line: Line, depth: number): void {
    const key = line.wrappers + line.stream;
    const held = this.#partials.get(key);
    if (held && !line.content?.isPartial && isOlder(line, held.last)) {
      this.#partials.delete(key);
      this.#joinWithoutEnd(held, depth, true);
      this.#split(line, depth);
      return;
    }
    const partial = held ?? { first: line, last: line, pieces: [], length: 0 };
    partial.last = line;
    const wasWithinLimit = partial.length <= LIMITS.lineBytes;
    partial.length += Buffer.byteLength(line.text);
    if (partial.length <= LIMITS.lineBytes) partial.pieces.push(line.text);
    else if (wasWithinLimit) {
      this.#onProblem(lineTooLong(partial.first.position));
      partial.pieces = [partial.first.text.slice(0, LIMITS.refusedLineHead)];
    }
    if (line.content?.isPartial) {
      if (this.#partials.size >= LIMITS.unfinishedBlocks) this.end();
      this.#partials.set(key, partial);
    } else {
      this.#partials.delete(key);
      this.#join(partial, depth);
    }
  }

  #join({ first, pieces }: PartialLine, depth: number): void {
    this.#split({ ...first, text: pieces.join('') }, depth);
  }

  #joinWithoutEnd({ first, last, pieces }: PartialLine, depth: number, isNewestFirst = isOlder(last, first)): void {
    const text = (isNewestFirst ? pieces.reverse() : pieces).join('');
    this.#split({ ...(isNewestFirst ? last : first), text, lacksLastPiece: true }, depth);
  }

  #split(line: Line, depth: number): void {
    if (!line.text.includes('\n') && !line.text.includes('\r')) {
      this.#unwrap(line, depth);
      return;
    }
    const texts = line.text.split(LINE_BREAK);
    if (texts.at(-1) === '') texts.pop();
    for (const text of texts) this.#unwrap({ ...line, text }, depth);
  }
}

/** A runtime stamps a line's pieces in their order, so an older line cannot be the next piece. */
function isOlder(line: Line, other: Line): boolean {
  const msOf = ({ content }: Line): number => epochMsOf(String(content?.stamps?.[0])) ?? Number.NaN;
  return msOf(line) < msOf(other);
}

function writerOf({ writer, origin }: Content): string {
  const known = origin && [origin.host, origin.namespace, origin.pod, origin.service].filter(Boolean).join('/');
  return (known ? `${known} ` : '') + (writer ? `${writer} ` : '');
}
