// Which of the evidence is kept, and where in the logs it begins. A part of an incident could look like another incident,
// so the window's start passes over each whole.

import { overlapping, unionOf, widened } from '../../common/periods.ts';
import { HOUR_MS, MINUTE_MS, type Period, SECOND_MS } from '../../common/time.ts';
import type { Evidence } from '../../evidence/evidence.ts';
import type { LogRecord } from '../../model/record.ts';
import type { Checkpoint } from '../state.ts';

/** Where the reader is, and the latest time that it has read. */
interface Place {
  newestMs: number;
  checkpoint(): Checkpoint;
}

/** The calm that an incident is compared with. What fails only now and then needs this long to show. */
const CALM_MS = 10 * MINUTE_MS;
const LONGEST_INCIDENT_MS = HOUR_MS;
const STEP_MS = 30 * SECOND_MS;
/** A detector looks this far back for what makes a line harmless, such as a planned handover. */
const EDGE_MS = MINUTE_MS;

export class EvidenceWindow {
  /** What ended before this has been forgotten. */
  fromMs: number;
  readonly #evidence: Evidence;
  /** Where an earlier process had its start. Its checkpoint lies somewhat before that. */
  readonly #resumedFromMs: number;
  /** Oldest first. Reading from one gives all that is later than its time. */
  #places: { newestMs: number; checkpoint: Checkpoint }[];
  #slidAtMs = -Infinity;
  /** The last start that slid past any evidence. */
  #edgeMs: number;
  #isEmpty = false;

  constructor(evidence: Evidence, checkpoint: Checkpoint, fromMs = -Infinity) {
    this.#evidence = evidence;
    this.#places = [{ newestMs: -Infinity, checkpoint }];
    this.fromMs = this.#resumedFromMs = this.#edgeMs = fromMs;
  }

  /** It is being read again, and an earlier process was done with it. */
  hasPassed({ time }: LogRecord): boolean {
    return time !== undefined && time.ms < this.#resumedFromMs;
  }

  /** It was none until the lines before it were forgotten. */
  isLeftover({ last }: Period): boolean {
    return last < this.#resumedFromMs || (last >= this.#edgeMs && last < this.#edgeMs + EDGE_MS);
  }

  isTooLong(incidents: Period[], completeToMs: number): boolean {
    return completeToMs - CALM_MS - clearOf(incidents, completeToMs - CALM_MS) > LONGEST_INCIDENT_MS - CALM_MS;
  }

  /** `open` are those of the incidents that have yet to be told. */
  slide(incidents: Period[], open: Period[], completeToMs: number, place: Place): void {
    this.#isEmpty &&= place.newestMs < this.fromMs;
    if (!Number.isFinite(completeToMs) || Math.abs(completeToMs - this.#slidAtMs) < STEP_MS) return;
    this.#slidAtMs = completeToMs;
    const neededMs = open.reduce((least, { first }) => Math.min(least, first), completeToMs) - CALM_MS;
    if (this.#moveTo(clearOf(incidents, neededMs), place)) this.#edgeMs = this.fromMs;
  }

  /** Through whatever goes on then, to make room. */
  cutAt(ms: number, place: Place): void {
    this.#edgeMs = -Infinity;
    this.#moveTo(ms, place);
  }

  /** Undefined when a restart has nothing to read again. */
  toSaved(): { checkpoint: Checkpoint; fromMs: number } | undefined {
    const [oldest] = this.#places;
    return oldest && !this.#isEmpty ? { checkpoint: oldest.checkpoint, fromMs: Math.max(0, this.fromMs) } : undefined;
  }

  /** Says whether any line or request was forgotten. */
  #moveTo(fromMs: number, { newestMs, checkpoint }: Place): boolean {
    this.fromMs = Math.max(fromMs, this.#resumedFromMs);
    this.#isEmpty = newestMs < fromMs;
    this.#places.push({ newestMs, checkpoint: checkpoint() });
    const oldest = this.#places.findLastIndex((place) => place.newestMs < fromMs);
    this.#places = this.#places.slice(Math.max(0, oldest));
    return this.#evidence.forget(this.fromMs);
  }
}

/** That time, or the last one before it that lies in no incident. */
function clearOf(incidents: Period[], ms: number): number {
  const troubled = unionOf(incidents.map((incident) => widened(incident, SECOND_MS)));
  return overlapping(troubled, { first: ms, last: ms })[0]?.first ?? ms;
}
