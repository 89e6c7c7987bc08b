// Collects from the cluster that the flags name, for `collect` and for --context.
// --context reads the very tar that `collect` would write, so the two cannot differ.

import { type Collected, collect } from '../collect/collect.ts';
import { parsePodChoice } from '../collect/pods.ts';
import { UsageError } from '../common/errors.ts';
import { HOUR_MS, isoTime, SECOND_MS } from '../common/time.ts';
import type { Selection } from '../read/selector.ts';
import { Redactor } from '../redact/redactor.ts';
import type { Flags } from './command.ts';
import { say, showProgress } from './messages.ts';
import { parseDurationFlag, parseSizeFlag } from './settings.ts';

export interface Outcome extends Collected {
  /** Why the command has not done its job, whatever else it could get. */
  failure: string | undefined;
}

const PROGRESS_MS = 300;

export async function collectAsAsked(flags: Flags, { since, until }: Selection, signal: AbortSignal): Promise<Outcome> {
  const sinceMs = since?.getTime() ?? Math.min(until?.getTime() ?? Infinity, Date.now()) - HOUR_MS;
  if (sinceMs > Date.now())
    throw new UsageError('--since is in the future. Give an age, such as 30m, or a time with its zone.');
  const { show } = new Redactor(flags);
  let ticker: NodeJS.Timeout | undefined;
  const collected = await collect({
    context: flags.context || undefined,
    configPath: flags.kubeconfig,
    pods: (flags.pods ?? []).map(parsePodChoice),
    sinceMs: Math.max(0, sinceMs),
    sampleMs: timeToWait('--sample-for', flags.sampleFor) ?? 10 * SECOND_MS,
    timeoutMs: timeToWait('--request-timeout', flags.requestTimeout) ?? 20 * SECOND_MS,
    mostBytes: parseSizeFlag('--max-size', flags.maxSize ?? '1GiB'),
    signal,
    show,
    onStart(context, progress) {
      say(
        `collecting from ${show('cluster', context)} since ${isoTime(sinceMs).slice(0, 19)}Z. Ctrl-C keeps what has come`,
      );
      ticker = setInterval(showProgress, PROGRESS_MS, progress);
    },
    onUnready: (checks) =>
      say(`the API server is not ready: /readyz fails ${checks.map((name) => show('check', name)).join(', ')}`),
  }).finally(() => clearInterval(ticker));
  return { ...collected, failure: failureOf(collected, show('cluster', collected.snapshot.context)) };
}

function timeToWait(flag: string, text: string | undefined): number | undefined {
  const ms = parseDurationFlag(flag, text);
  if (ms === undefined || (ms > 0 && ms <= HOUR_MS)) return ms;
  throw new UsageError(`${flag} is "${text}". Give a time above zero and up to 1h, such as 30s.`);
}

function failureOf({ snapshot: { gaps, observations }, logCount }: Collected, context: string): string | undefined {
  if (gaps.some(({ reason }) => reason === 'interrupted')) return 'interrupted, so only what had come by then is used';
  if (logCount > 0 || observations.some(({ observed }) => observed === 'sample')) return undefined;
  const isForbidden = gaps.some(({ unseen, reason }) => unseen === 'metrics' && reason === 'forbidden');
  return `${context} gave neither a log nor its /metrics${isForbidden ? ': this user is forbidden (403)' : ''}`;
}
