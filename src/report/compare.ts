// Which of several runs was worst, and whether the last is a regression. Runs differ in length, so all is per minute.

import { largestFirst, median, sum } from '../common/collections.ts';
import { formatMs, MINUTE_MS, roundMs } from '../common/time.ts';
import { isDroppedName } from '../evidence/describe.ts';
import type { Comparison, Difference, RunRow } from '../model/comparison.ts';
import { type Findings, SCHEMA_VERSION, type SlowTime } from '../model/findings.ts';
import { failedIn } from '../model/incident.ts';
import { formatCause, isAnswer, listInWords } from './format.ts';
import { GIVE_LOGS, whyBlind } from './gate.ts';
import { rateDifferencesOf } from './rate-differences.ts';

export interface Run {
  name: string;
  findings: Findings;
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

export function compare(earlier: Run[], last: Run, factor: number): Comparison {
  const runs = [...earlier, last];
  const worst = worstOf(runs) ?? last;
  const baselineRuns = baselineOf(earlier, last);
  const baseline = median(baselineRuns.map(rateOf));
  const hasNewFailures = hasFailures(last) && earlier.filter(hasFailures).length < earlier.length / 2;
  const isSlower = baselineRuns.length > 0 && rateOf(last) > factor * baseline && !(baseline === 0 && isStray(last));
  const isRegression = hasNewFailures || isSlower;
  const doubt = isRegression ? undefined : whyNoPass(earlier, last);
  const leftOut = earlier.filter((run) => !baselineRuns.includes(run));
  const hidesUsers = runs.some(({ findings }) => findings.audited?.users.some(({ name }) => isDroppedName(name)));
  const explained = new Set(isRegression ? [worst, last] : [worst]);
  return {
    schemaVersion: SCHEMA_VERSION,
    verdict: describeWorst(worst, runs),
    evidence: [
      doubt
        ? `The last run, ${last.name}, cannot be judged: ${doubt}`
        : hasNewFailures
          ? describeNewFailures(last)
          : describeLast(last, baseline, factor, isSlower),
      ...leftOut.map((run) => `${run.name} is left out of the baseline: ${whyBlind(run.findings)}`),
      ...(hidesUsers
        ? ['The users that --drop-field hides cannot be matched between runs, so their rates are not compared.']
        : []),
    ],
    runs: runs.map(rowOf),
    worst: worst.name,
    isRegression,
    hasNewFailures,
    baselineMsPerMinute: roundMs(baseline),
    differences: [...explained].flatMap((run) => differencesOf(run, othersOf(run, runs))),
    rateDifferences: [...new Set(earlier.length > 1 ? [worst, last] : [last])].flatMap((run) =>
      rateDifferencesOf(
        run.name,
        run.findings,
        othersOf(run, runs).map(({ findings }) => findings),
      ),
    ),
  };
}

/** Why the last run cannot be cleared, and what to try. Undefined when being no regression is a pass. */
export function whyNoPass(earlier: Run[], last: Run): string | undefined {
  // No slow time at all is no regression, whatever the earlier runs had.
  const lacksBaseline = rateOf(last) > 0 && baselineOf(earlier, last).length === 0;
  const noBaseline = `it has slow operations, and no earlier run can be its baseline. ${GIVE_LOGS}`;
  return whyBlind(last.findings) ?? (lacksBaseline ? noBaseline : undefined);
}

/** Runs that are all blind to requests, such as etcd's logs alone, can still be compared by the slow time that they do show. */
function baselineOf(earlier: Run[], last: Run): Run[] {
  return earlier.filter((run) => canBeJudged(run) || (!canBeJudged(last) && rateOf(run) > 0));
}

function canBeJudged(run: Run): boolean {
  return whyBlind(run.findings) === undefined;
}

/** Failures outrank delays. A short paste of one request is slow all through, so a run with more goes first. */
function worstOf(runs: Run[]): Run | undefined {
  const byRate = largestFirst(runs, rateOf);
  const [mostFailing] = largestFirst(byRate.filter(hasFailures), (run) => perMinute(failedOf(run), run.findings));
  if (mostFailing) return mostFailing;
  const withTrouble = byRate.filter(({ findings }) => findings.slowMs > 0 || isAnswer(findings.cause));
  return withTrouble.find((run) => rateOf(run) > 0 && !isStray(run)) ?? withTrouble[0] ?? byRate[0];
}

function hasFailures({ findings }: Run): boolean {
  return findings.harm === 'failures';
}

function failedOf({ findings }: Run): number {
  return sum(findings.incidents, ({ harm, impact }) => (harm === 'failures' ? failedIn(impact) : 0));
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

function rowOf(run: Run): RunRow {
  const { operations, slowMs, durationMs, cause, harm } = run.findings;
  const slowMsPerMinute = roundMs(rateOf(run));
  return {
    name: run.name,
    operations,
    slowMs,
    durationMs,
    slowMsPerMinute,
    failed: failedOf(run),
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
  if (hasFailures(worst)) return `${worst.name} is the worst, with failures. Cause: ${formatCause(cause)}.`;
  if (slowMs === 0) return isAnswer(cause) ? `${worst.name} is the worst.` : 'No run has a slow operation logged.';
  const strays = runs.filter((run) => rateOf(run) > rateOf(worst)).map(({ name }) => name);
  if (strays.length > 0)
    return `${worst.name} is the worst, leaving aside ${listInWords(strays)}, with one slow operation. Cause: ${formatCause(cause)}.`;
  const usual = formatMs(median(othersOf(worst, runs).map(rateOf)));
  const rates = `${formatMs(rateOf(worst))} of slow time a minute, against ${usual} in the others`;
  return `${worst.name} is the worst: ${rates}. Cause: ${formatCause(cause)}.`;
}

function describeNewFailures({ name, findings }: Run): string {
  return `The last run, ${name}, is a regression: it has failures, and most earlier runs have none. ${findings.verdict}`;
}

function describeLast(last: Run, baseline: number, factor: number, isRegression: boolean): string {
  const judged = `The last run, ${last.name}, is ${isRegression ? 'a' : 'no'} regression`;
  if (rateOf(last) === 0 && hasFailures(last))
    return `${judged}: it has failures, but so have half of the earlier runs or more.`;
  if (rateOf(last) === 0) return [`${judged}: nothing slow is logged.`, ...last.findings.next].join(' ');
  if (baseline === 0)
    return isRegression
      ? `${judged}: the earlier runs' median is no slow time at all.`
      : `${judged}: it has one stray slow operation.`;
  const ratio = (rateOf(last) / baseline).toFixed(2);
  return `${judged}: its slow time a minute is ${ratio} times the earlier runs' median, and the limit is ${factor}.`;
}
