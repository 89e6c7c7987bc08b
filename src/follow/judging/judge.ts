// Runs the report's detectors over the last minutes of the logs, every few seconds.
// The evidence is never saved, which would make its shape a promise: a restart reads its lines again.

import { sum } from '../../common/collections.ts';
import { FREE_HEAP_KB } from '../../common/heap.ts';
import { clamp, MINUTE_MS, SECOND_MS } from '../../common/time.ts';
import type { ConditionFacts, IncidentFacts } from '../../diagnose/facts.ts';
import { byImpact, findIncidents, type Incidents } from '../../diagnose/incidents.ts';
import { outlookOf } from '../../diagnose/outlook.ts';
import { Evidence } from '../../evidence/evidence.ts';
import { OmissionCounter } from '../../evidence/omissions.ts';
import { periodOfRecord } from '../../join/assemble.ts';
import type { ConditionId } from '../../model/incident.ts';
import { type IncidentTrace, retoldIdentityOf } from '../../model/incident-trace.ts';
import type { Log } from '../../model/line.ts';
import type { LogRecord } from '../../model/record.ts';
import type { Request } from '../../model/request.ts';
import { periodAskedFor, type Selection } from '../../read/selector.ts';
import { Aliases } from '../../redact/aliases.ts';
import { redactIncident, redactOutlook } from '../../redact/diagnosis.ts';
import { type Redaction, Redactor } from '../../redact/redactor.ts';
import { incidentTraceOf } from '../../report/incident-trace.ts';
import { subjectOf } from '../../report/wording/incident.ts';
import type { LogClock } from '../../timing/log-clock.ts';
import type { Checkpoint, SavedJudgement } from '../state.ts';
import type { ClusterMetrics } from './cluster-metrics.ts';
import { Horizon, type HorizonSettings, type ReadingTimes } from './horizon.ts';
import { Ledger, type Telling } from './ledger.ts';
import { Tally } from './tally.ts';
import { EvidenceWindow } from './window.ts';

export interface JudgeSettings extends HorizonSettings, Redaction {
  selection?: Selection;
  metrics?: ClusterMetrics;
  onIncident?(incident: IncidentTrace): void;
}

/** How far a reader has got. */
export interface Progress extends ReadingTimes {
  logs: Log[];
  clock: LogClock;
  checkpoint(): Checkpoint;
}

/** A judgement is repeated this many times its own length later. */
const REST = { factor: 50, leastMs: SECOND_MS, mostMs: 5 * SECOND_MS };
/** A backlog is judged after this many records, however soon. */
const MOST_UNDATED = 5000;
/** An event or an operation takes about a kilobyte. Room for more operations is made by forgetting. */
const MOST_EVENTS = 10_000;
const MOST_OPERATIONS = clamp(FREE_HEAP_KB, 5000, 20_000);
/** A condition holds for this long after its last sign. */
const HOLDS_MS = 20 * SECOND_MS;
/** These are often over by the time that a log shows them, so they hold that long regardless, for a scrape to see. */
const SHOWN_AFTERWARDS: ConditionId[] = ['apiserver-down', 'lease-lost'];

export class Judge {
  /** Set when it has an earlier process's window to read again. */
  readonly resumesAt: Checkpoint | undefined;
  readonly #settings: JudgeSettings;
  readonly #redactor: Redactor;
  readonly #aliases: Aliases;
  readonly #evidence: Evidence;
  readonly #horizon: Horizon;
  readonly #window: EvidenceWindow;
  readonly #ledger: Ledger;
  readonly #tally: Tally | undefined;
  /** They are dated as late as can be, since another log may yet show their zone or year. */
  #undated: LogRecord[] = [];
  /** Redacted. Undefined once the evidence has changed. */
  #found: Incidents | undefined;
  #dueAtMs = -Infinity;

  /** `start` is where its reader begins otherwise. */
  constructor(settings: JudgeSettings, saved: SavedJudgement, start: Checkpoint) {
    const { selection = {}, metrics } = settings;
    this.#settings = settings;
    this.#redactor = new Redactor(settings);
    this.#aliases = new Aliases(this.#redactor);
    this.#evidence = new Evidence({ logs: [], period: periodAskedFor(selection), mostEvents: MOST_EVENTS });
    this.#horizon = new Horizon(settings);
    // Times that were ahead of the calendar, as in a wrong zone, would have it pass over all that comes until then.
    const window = saved.window && saved.window.fromMs <= this.#horizon.presentMs ? saved.window : undefined;
    const countedToMs = window && Math.min(window.countedToMs, this.#horizon.presentMs);
    this.resumesAt = window?.checkpoint;
    this.#window = new EvidenceWindow(this.#evidence, this.resumesAt ?? start, window?.fromMs);
    this.#ledger = new Ledger(saved.told);
    this.#tally = metrics && new Tally(metrics, this.#redactor, countedToMs);
  }

  get toldCount(): number {
    return this.#ledger.toldCount;
  }

  addRecord(record: LogRecord): void {
    this.#undated.push(record);
  }

  addRequest(request: Request): void {
    const shown = this.#aliases.request(request);
    const operation = this.#evidence.addRequest(request, shown);
    if (operation) this.#tally?.addRequest(operation, request, shown);
    this.#found = undefined;
  }

  /** Call it after each turn of reading. */
  review(progress: Progress): void {
    const { now } = this.#settings;
    const startMs = now();
    const isCrowded = sum(this.#evidence.servers, ({ operations }) => operations.length) >= MOST_OPERATIONS;
    this.#horizon.note(progress);
    if (startMs < this.#dueAtMs && this.#undated.length < MOST_UNDATED && !isCrowded) return;

    this.#takeUndated(progress);
    const found = this.#diagnose();
    const incidents = found.incidents.filter((incident) => !this.#window.isLeftover(incident));
    const place = { newestMs: this.#horizon.newestMs, checkpoint: progress.checkpoint };
    const completeToMs = isCrowded ? this.#evidence.coverage.endMs + 1 : this.#horizon.completeToMs;
    const mustCut = isCrowded || this.#window.isTooLong(incidents, completeToMs);
    const { due, open } = this.#ledger.review(incidents, completeToMs, mustCut);
    for (const telling of due) this.#tell(telling);
    this.#tally?.count(found, completeToMs);
    this.#showConditions(incidents, open);
    const { fromMs } = this.#window;
    if (mustCut) this.#window.cutAt(completeToMs, place);
    else this.#window.slide(incidents, open, completeToMs, place);
    if (mustCut || this.#window.fromMs !== fromMs) this.#found = undefined;
    this.#ledger.forget(this.#window.fromMs);
    this.#dueAtMs = startMs + clamp(REST.factor * (now() - startMs), REST.leastMs, REST.mostMs);
  }

  toSaved(): SavedJudgement {
    const window = this.#window.toSaved();
    return { told: this.#ledger.told, window: window && { ...window, countedToMs: this.#tally?.countedToMs ?? 0 } };
  }

  #takeUndated({ logs, clock }: Progress): void {
    for (const log of logs) this.#evidence.logs.expect(log);
    const records = this.#undated.splice(0);
    for (const record of records) clock.date(record);
    const startOf = (record: LogRecord): number => periodOfRecord(record)?.first ?? 0;
    for (const record of records.sort((a, b) => startOf(a) - startOf(b))) {
      if (this.#window.hasPassed(record)) continue;
      this.#evidence.addRecord(record);
      this.#aliases.noteRecord(record);
      this.#tally?.addRecord(record, this.#evidence.period);
      this.#horizon.noteArrival(record);
      this.#found = undefined;
    }
  }

  #diagnose(): Incidents {
    if (this.#found) return this.#found;
    this.#found = findIncidents(this.#evidence);
    for (const incident of this.#found.incidents) redactIncident(incident, this.#aliases);
    return this.#found;
  }

  #tell({ incident, earlier, counts }: Telling): void {
    const { metrics, onIncident } = this.#settings;
    if (counts) metrics?.addIncident(incident, 1);
    if (!onIncident) return;
    const outlook = outlookOf(this.#evidence, new OmissionCounter().describe(0));
    const trace = incidentTraceOf(incident, redactOutlook(outlook, this.#redactor));
    onIncident(earlier === undefined ? trace : { ...trace, identity: retoldIdentityOf(trace), earlier });
  }

  #showConditions(incidents: IncidentFacts[], open: IncidentFacts[]): void {
    const { metrics } = this.#settings;
    const { presentMs, isBacklogAhead } = this.#horizon;
    const holding = (isBacklogAhead ? [] : incidents)
      .toSorted(byImpact)
      .flatMap(({ conditions, harm }) =>
        conditions
          .filter((condition) => holdsAt(presentMs, condition))
          .map((condition) => ({ id: condition.id, subject: subjectOf(condition), basis: condition.basis, harm })),
      );
    metrics?.setConditions(holding, this.#settings.now());
    // `increase` does not see the first value of a series.
    for (const incident of open) metrics?.addIncident(incident, 0);
  }
}

function holdsAt(presentMs: number, { id, last, backMs }: ConditionFacts): boolean {
  const isOver = backMs !== undefined && !SHOWN_AFTERWARDS.includes(id);
  // One that is far ahead is on another clock.
  return !isOver && last >= presentMs - HOLDS_MS && last <= presentMs + MINUTE_MS;
}
