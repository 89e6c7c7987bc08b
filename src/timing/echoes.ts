// A request that fails at once leaves no block to find its audit event by. But its error is logged within milliseconds
// of that event, so a few such lines show their log's offset from UTC too.

import { getOrAdd, groupBy, largestFirst, MOST_NAMES } from '../common/collections.ts';
import { modulo, SECOND_MS } from '../common/time.ts';
import type { RecordOf } from '../model/record.ts';
import { inYearNear } from './years.ts';
import { OFFSET_STEP_MS, offsetShownBy, type Sighting } from './zone.ts';

interface ErrorLine extends Pick<Sighting, 'position'> {
  clockMs: number;
  fault: string | undefined;
}

const SAME_MS = 25;
/** Two lines can meet by chance, and in a flood of errors any can. */
const AGREEING = { lines: 3, lead: 2 };
/** A client's trouble follows the server's within this. */
const MEANWHILE_MS = 30 * SECOND_MS;
const MOST = { linesOfWriter: 100, instants: 50_000 };

export class Echoes {
  readonly #lines = new Map<string, ErrorLine[]>();
  /** The errors whose zone is known, by what they name and their second within a step. */
  readonly #instants = new Map<string, number[]>();
  #instantCount = 0;

  /** False when it tells nothing new. */
  note({ event: { fault, reason }, time, writer, position: { file, line } }: RecordOf<'event'>): boolean {
    if (!time || (!fault && !reason)) return false;
    if (!time.open) {
      if (!fault || this.#instantCount++ >= MOST.instants) return false;
      getOrAdd(this.#instants, keyOf(fault, time.ms), () => []).push(time.ms);
      return true;
    }
    if (this.#lines.size >= MOST_NAMES && !this.#lines.has(writer)) return false;
    const lines = getOrAdd(this.#lines, writer, () => []);
    const { clockMs } = time.open;
    if (lines.length >= MOST.linesOfWriter || Math.abs(clockMs - (lines.at(-1)?.clockMs ?? 0)) < SECOND_MS)
      return false;
    lines.push({ clockMs, fault, position: { file, line } });
    return true;
  }

  /** For the writers that `known` has none of. One whose errors name nothing goes by those that had trouble just then. */
  sightings(known: Sighting[]): Sighting[] {
    const sighted = new Set(known.map(({ writer }) => writer));
    const open = [...this.#lines].filter(([writer]) => !sighted.has(writer));
    const echoed = new Map(
      open.map(([writer, lines]) => [writer, agreed(lines.flatMap((line) => this.#echoesOf(writer, line)))]),
    );
    const shifted = [...known, ...[...echoed.values()].flat()].filter(({ offsetMs }) => offsetMs !== 0);
    return open.flatMap(([writer, lines]) => {
      const own = echoed.get(writer) ?? [];
      if (own.length > 0) return own;
      const borrowed = lines.flatMap(({ clockMs, position }): Sighting | [] => {
        const near = shifted.find(
          (other) => Math.abs(inYearOf(clockMs, other.clockMs) - other.clockMs) <= MEANWHILE_MS,
        );
        return near ? { ...near, writer, position } : [];
      });
      return borrowed.length > lines.length / 2 ? borrowed : [];
    });
  }

  #echoesOf(writer: string, { clockMs: printedMs, fault, position }: ErrorLine): Sighting[] {
    const instants = [-SAME_MS, SAME_MS].flatMap((ms) => this.#instants.get(keyOf(fault, printedMs + ms)) ?? []);
    const found = instants.flatMap((instant): Sighting | [] => {
      const clockMs = inYearOf(printedMs, instant);
      const offsetMs = offsetShownBy(instant, clockMs);
      if (offsetMs === undefined || Math.abs(clockMs - offsetMs - instant) > SAME_MS) return [];
      return { writer, position, clockMs, offsetMs, zone: 'audit' };
    });
    return [...groupBy(found, ({ offsetMs }) => offsetMs).values()].map(([first]) => first);
  }
}

function agreed(echoes: Sighting[]): Sighting[] {
  const [most = [], next = []] = largestFirst(
    groupBy(echoes, ({ offsetMs }) => offsetMs).values(),
    ({ length }) => length,
  );
  return most.length >= AGREEING.lines && most.length > AGREEING.lead * next.length ? most : [];
}

function keyOf(fault: string | undefined, ms: number): string {
  return `${fault} ${Math.floor(modulo(ms, OFFSET_STEP_MS) / SECOND_MS)}`;
}

function inYearOf(clockMs: number, nearMs: number): number {
  return inYearNear(clockMs, nearMs) ?? clockMs;
}
