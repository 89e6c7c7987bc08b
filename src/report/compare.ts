// Which of several runs was worst, and whether the last is a regression. Runs differ in length, so all is per minute.

import { largestFirst } from '../common/collections.ts';
import { formatMs, MINUTE_MS, roundMs } from '../common/time.ts';
import { isDroppedName } from '../evidence/describe.ts';
import type { Findings, SlowTime } from '../model/findings.ts';
import { TO_LOG_BLOCKS } from './advice.ts';
import { formatCause, isAnswer, listInWords } from './format.ts';

export interface Run {
  name: string;
  findings: Findings;
}

/** What `compare --json` prints. These keys are promised; docs/compare.md describes them. */
export interface Comparison {
  verdict: string;
  evidence: string[];
  runs: RunRow[];
  worst: string;
  isRegression: boolean;
  /** The median of the earlier runs that can be judged. Zero when there is none. */
  baselineMsPerMinute: number;
  differences: Difference[];
}

export interface RunRow extends Pick<Findings, 'operations' | 'slowMs' | 'durationMs' | 'cause' | 'harm'> {
  name: string;
  slowMsPerMinute: number;
  /** False when its logs could have missed slow requests, so that its slow time does not clear it. */
  canBeJudged: boolean;
}

export interface Difference {
  run: string;
  by: keyof typeof BREAKDOWNS;
  name: string;
  msPerMinute: number;
  /** The median of the other runs. */
  usualMsPerMinute: number;
}

export const DEFAULT_FACTOR = 2;

const BREAKDOWNS = {
  cause: ({ causes }: Findings): SlowTime[] => causes,
  client: ({ clients }: Findings): SlowTime[] => clients.map(({ name, waitedMs }) => ({ name, ms: waitedMs })),
  resource: ({ resources }: Findings): SlowTime[] => resources,
};
const MOST_DIFFERENCES = 3;
/** Of a run's slow time. */
const NOTABLE_SHARE = 0.05;
const GIVE_LOGS = `Give each run its audit log, or the API server's log from its start. From 1.31 that log has timings only if you ${TO_LOG_BLOCKS}.`;

export function compare(earlier: Run[], last: Run, factor: number): Comparison {
  const runs = [...earlier, last];
  const worst = worstOf(runs) ?? last;
  const baselineRuns = baselineOf(earlier, last);
  const baseline = median(baselineRuns.map(rateOf));
  const isRegression =
    baselineRuns.length > 0 && rateOf(last) > factor * baseline && !(baseline === 0 && isStray(last));
  const doubt = isRegression ? undefined : whyNoPass(earlier, last);
  const leftOut = earlier.filter((run) => !baselineRuns.includes(run));
  const explained = new Set(isRegression ? [worst, last] : [worst]);
  return {
    verdict: describeWorst(worst, runs),
    evidence: [
      doubt
        ? `The last run, ${last.name}, cannot be judged: ${doubt}`
        : describeLast(last, baseline, factor, isRegression),
      ...leftOut.map((run) => `${run.name} is left out of the baseline: ${whyBlind(run)}`),
    ],
    runs: runs.map(rowOf),
    worst: worst.name,
    isRegression,
    baselineMsPerMinute: roundMs(baseline),
    differences: [...explained].flatMap((run) => differencesOf(run, othersOf(run, runs))),
  };
}

/** Why the last run cannot be cleared, and what to try. Undefined when being no regression is a pass. */
export function whyNoPass(earlier: Run[], last: Run): string | undefined {
  // No slow time at all is no regression, whatever the earlier runs had.
  const lacksBaseline = rateOf(last) > 0 && baselineOf(earlier, last).length === 0;
  const noBaseline = `it has slow operations, and no earlier run can be its baseline. ${GIVE_LOGS}`;
  return whyBlind(last) ?? (lacksBaseline ? noBaseline : undefined);
}

/** Why its slow time may be too low, and what to try. Undefined when that can be trusted. */
function whyBlind({ findings: { slowMs, cause, couldShowSlowRequest, verdict, next } }: Run): string | undefined {
  if (slowMs === 0 && cause.id !== 'none') {
    const advice = next.length > 0 ? next : [GIVE_LOGS];
    return [`it has no slow time, but its report says: ${verdict}`, ...advice].join(' ');
  }
  if (couldShowSlowRequest) return undefined;
  return `nothing shows that a slow request would be in its logs. ${GIVE_LOGS} Check any --since and --until too.`;
}

/** Runs that are all blind to requests, such as etcd's logs alone, can still be compared by the slow time that they do show. */
function baselineOf(earlier: Run[], last: Run): Run[] {
  return earlier.filter((run) => canBeJudged(run) || (!canBeJudged(last) && rateOf(run) > 0));
}

function canBeJudged(run: Run): boolean {
  return whyBlind(run) === undefined;
}

/** A short paste of one request is slow all through, so a run with more goes first. */
function worstOf(runs: Run[]): Run | undefined {
  const byRate = largestFirst(runs, rateOf);
  const withTrouble = byRate.filter(({ findings }) => findings.slowMs > 0 || isAnswer(findings.cause));
  return withTrouble.find((run) => rateOf(run) > 0 && !isStray(run)) ?? withTrouble[0] ?? byRate[0];
}

function isStray({ findings: { timedOperations, freezes } }: Run): boolean {
  return timedOperations === 1 && freezes.length === 0;
}

function rateOf({ findings }: Run): number {
  return perMinute(findings.slowMs, findings);
}

function perMinute(ms: number, { durationMs }: Findings): number {
  return durationMs > 0 ? (ms * MINUTE_MS) / durationMs : 0;
}

function othersOf(run: Run, runs: Run[]): Run[] {
  return runs.filter((other) => other !== run);
}

function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? 0) + (sorted[Math.ceil(middle)] ?? 0)) / 2;
}

function rowOf(run: Run): RunRow {
  const { operations, slowMs, durationMs, cause, harm } = run.findings;
  const slowMsPerMinute = roundMs(rateOf(run));
  return {
    name: run.name,
    operations,
    slowMs,
    durationMs,
    slowMsPerMinute,
    cause,
    harm,
    canBeJudged: canBeJudged(run),
  };
}

function differencesOf(run: Run, others: Run[]): Difference[] {
  return (['cause', 'client', 'resource'] as const).flatMap((by) => {
    const ratesIn = ({ findings }: Run): Map<string, number> =>
      new Map(BREAKDOWNS[by](findings).map(({ name, ms }) => [name, perMinute(ms, findings)]));
    const otherRates = others.map(ratesIn);
    const all = [...ratesIn(run)].map(([name, rate]): Difference => {
      const usual = median(otherRates.map((rates) => rates.get(name) ?? 0));
      return { run: run.name, by, name, msPerMinute: roundMs(rate), usualMsPerMinute: roundMs(usual) };
    });
    const excessOf = ({ msPerMinute, usualMsPerMinute }: Difference): number => msPerMinute - usualMsPerMinute;
    // Each run numbers its dropped names for itself.
    const notable = all.filter((each) => excessOf(each) > NOTABLE_SHARE * rateOf(run) && !isDroppedName(each.name));
    return largestFirst(notable, excessOf).slice(0, MOST_DIFFERENCES);
  });
}

function describeWorst(worst: Run, runs: Run[]): string {
  const { slowMs, cause } = worst.findings;
  if (slowMs === 0) return isAnswer(cause) ? `${worst.name} is the worst.` : 'No run has a slow operation logged.';
  const strays = runs.filter((run) => rateOf(run) > rateOf(worst)).map(({ name }) => name);
  if (strays.length > 0)
    return `${worst.name} is the worst, leaving aside ${listInWords(strays)}, with one slow operation. Cause: ${formatCause(cause)}.`;
  const usual = formatMs(median(othersOf(worst, runs).map(rateOf)));
  const rates = `${formatMs(rateOf(worst))} of slow time a minute, against ${usual} in the others`;
  return `${worst.name} is the worst: ${rates}. Cause: ${formatCause(cause)}.`;
}

function describeLast(last: Run, baseline: number, factor: number, isRegression: boolean): string {
  const judged = `The last run, ${last.name}, is ${isRegression ? 'a' : 'no'} regression`;
  if (rateOf(last) === 0) return [`${judged}: nothing slow is logged.`, ...last.findings.next].join(' ');
  if (baseline === 0)
    return isRegression
      ? `${judged}: the earlier runs' median is no slow time at all.`
      : `${judged}: it has one stray slow operation.`;
  const ratio = (rateOf(last) / baseline).toFixed(2);
  return `${judged}: its slow time a minute is ${ratio} times the earlier runs' median, and the limit is ${factor}.`;
}
