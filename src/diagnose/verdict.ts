import { groupBy, largestFirst, sum } from '../common/collections.ts';
import { counted, formatCount, WHY_NO_BLOCKS } from '../common/text.ts';
import { formatMs, SECOND_MS } from '../common/time.ts';
import type { CauseId } from '../kubernetes/operations.ts';
import type { Omissions } from './diagnose.ts';
import type { Findings, TimeShare } from './findings.ts';
import { formatRange, formatShare, listCounts, listInWords } from './format.ts';
import { CAUSE_NAMES, UNEXPLAINED } from './time-shares.ts';

type Judgement = Pick<Findings, 'verdict' | 'evidence' | 'next'>;
interface Facts extends Omit<Findings, keyof Judgement>, Omissions {
  untimedAuditLines: number;
  /** Why a server logged no block, and what to do about it. */
  silence: string | undefined;
}

interface Suspect {
  causes: CauseId[];
  /** What to say when the time is mostly measured, and when it is mostly inferred. */
  verdicts: [measured: string, inferred?: string];
  next(facts: Facts): string;
}

/** kube-controller-manager and kube-scheduler give up leadership after this, by default. */
const RENEW_DEADLINE_MS = 10 * SECOND_MS;
const MAJORITY = 0.5;
const ASK_FOR_BLOCKS = "Add the API server's log, which from 1.31 needs --vmodule=trace=2.";

const SUSPECTS: Suspect[] = [
  {
    causes: ['queue'],
    verdicts: ['Waiting in the queue', 'Probably waiting in the queue'],
    next: () =>
      'Check who fills their priority level: kubectl get --raw /debug/api_priority_and_fairness/dump_requests.',
  },
  {
    causes: ['authentication'],
    verdicts: ['Waiting on authentication', 'Probably waiting on authentication'],
    next: () => "Check the API server's token webhook or identity provider.",
  },
  {
    causes: ['authorization'],
    verdicts: ['Waiting on authorization', 'Probably waiting on authorization'],
    next: () => "Check the API server's authorization webhook.",
  },
  {
    causes: ['before-handler'],
    verdicts: ['Waiting before the handler'],
    next: () =>
      'That is authentication, the queue or authorization, and --vmodule=httplog=3,filterlatency=3 would say which.',
  },
  {
    causes: ['transaction', 'read'],
    verdicts: ['Waiting on etcd', 'Probably waiting on etcd'],
    next: (facts) => {
      const hasEtcdLog =
        facts.servers.some(({ service }) => service === 'etcd') || facts.stalls.some(({ etcd }) => etcd);
      return `Check etcd's disk (fsync latency) and network${whenSlow(facts)}.${hasEtcdLog ? '' : ' Add its log to this command to see what it logged.'}`;
    },
  },
  {
    causes: ['webhook'],
    verdicts: ['Waiting on webhooks', 'Probably waiting on webhooks'],
    next: ({ webhooks: [slowest] }) =>
      slowest
        ? `Check the pods behind ${slowest.webhook}, and its timeoutSeconds and failurePolicy.`
        : `Only a block names a slow webhook. ${ASK_FOR_BLOCKS}`,
  },
  {
    causes: ['response', 'request-body'],
    verdicts: ['Large responses or slow clients', 'Probably large responses or slow clients'],
    next: ({ clients }) =>
      `Check what ${clients[0]?.name ?? 'the clients'} asks for: lists without a limit, or over a slow link.`,
  },
  {
    causes: ['cache'],
    verdicts: ['Busy listing from the watch cache'],
    next: ({ clients }) =>
      `Check the API server's CPU, and how often ${clients[0]?.name ?? 'a client'} lists: each list goes through all that is cached.`,
  },
  {
    causes: ['write'],
    verdicts: ['Slow writes, in etcd or in admission'],
    next: (facts) => `Check etcd's log and the webhooks${whenSlow(facts)}; this log does not say which it was.`,
  },
];

/** Says no more than the log shows: a cause is named only when it has most of the time. */
export function judge(facts: Facts): Judgement {
  if (facts.operations === 0) return judgeQuietLog(facts);
  const timeOf = ({ causes }: Suspect): TimeShare[] =>
    facts.time.filter(({ name }) => causes.some((id) => CAUSE_NAMES[id] === name));
  const suspect = SUSPECTS.find((candidate) => sum(timeOf(candidate), ({ share }) => share) > MAJORITY);
  const isInferred = suspect && sum(timeOf(suspect), ({ inferredMs, measuredMs }) => inferredMs - measuredMs) > 0;
  const headline = suspect?.verdicts.at(isInferred ? -1 : 0) ?? headlineWithoutSuspect(facts.time[0]);
  const evidence = [timeEvidence, stallEvidence, etcdLogEvidence, webhookEvidence, leaseEvidence, auditEvidence];
  const lead = suspect ?? SUSPECTS.find((candidate) => timeOf(candidate).some((time) => time === facts.time[0]));
  const next = lead ? [lead.next(facts)] : [];
  const [slowest] = facts.slowest;
  if (facts.silence) next.push(facts.silence);
  else if (!lead && facts.blocks === 0) next.push(`Blocks would show the steps inside a request. ${ASK_FOR_BLOCKS}`);
  if (slowest) next.push(`Add --trace ${slowest.number || slowest.traceId} to see the slowest.`);
  return { verdict: `${headline}: ${extentOf(facts)}.`, evidence: evidence.flatMap((of) => of(facts) ?? []), next };
}

function judgeQuietLog(facts: Facts): Judgement {
  const verdicts: [isSo: boolean, verdict: string, reason?: string][] = [
    [facts.isInputEmpty, 'There was nothing to read: the input is empty.'],
    [
      facts.packedFiles > 0,
      `Nothing slow is in what could be read, but ${counted(facts.packedFiles, 'packed file')} could not be.`,
    ],
    [facts.blocks > 0, 'Only watches and streams, which are long by design.'],
    [facts.filtered > 0, 'No slow operation is left by --since, --until and --min-duration.'],
    [facts.unusedLines > 0, 'The log has Trace lines, but none could be used.'],
    [
      facts.untimedAuditLines > 0,
      'The audit log gives no durations, or not for every request, so it cannot say that nothing was slow.',
    ],
    [facts.audited !== undefined, 'No request in the audit log was slow.'],
    [facts.silence !== undefined, 'This log cannot say whether anything was slow.', facts.silence],
    [facts.etcdWarnings.length > 0, "The log has no Trace block. Add the API server's to see who was hit."],
  ];
  const [, verdict, reason] = verdicts.find(([isSo]) => isSo) ?? [true, 'No slow operation is logged.', WHY_NO_BLOCKS];
  const warnings = facts.etcdWarnings.length > 0 ? `etcd logged: ${listCounts(facts.etcdWarnings)}.` : undefined;
  const evidence = [reason, warnings, failureEvidence(facts), auditEvidence(facts)].filter(
    (line) => line !== undefined,
  );
  return { verdict, evidence, next: [] };
}

function headlineWithoutSuspect(top: TimeShare | undefined): string {
  if (!top || top.share <= MAJORITY) return 'No single cause';
  return top.name === UNEXPLAINED ? 'The log does not say where the time went' : `Most time is in ${top.name}`;
}

function extentOf({ operations, stalls, sustainedLoad, servers }: Facts): string {
  const slow = counted(operations, 'slow operation');
  const episodes = [...sustainedLoad, ...stalls];
  if (episodes.length === 0)
    return operations === 1 ? `${slow}, no stall` : `${slow}, none at the same time, so no stall`;
  const hit = new Set(episodes.map(({ server }) => server));
  const byName = groupBy(servers, ({ name }) => name);
  const logs = [...hit].flatMap((name) => byName.get(name)?.[0] ?? []);
  const logMs = sum(logs, ({ start, end }) => Date.parse(end) - Date.parse(start));
  const length = `${formatMs(sum(episodes, ({ durationMs }) => durationMs))} of ${formatMs(logMs)}`;
  if (sustainedLoad.length > 0) return `${slow} under sustained load, ${length}`;
  const inStalls = sum(stalls, (stall) => stall.operations);
  return `${slow}${inStalls < operations ? `, ${inStalls} of them` : ''} in ${counted(stalls.length, 'stall')}, ${length}`;
}

function timeEvidence({ time, operations, timedOperations }: Facts): string | undefined {
  const main = time.filter(({ share }) => share >= 0.1).slice(0, 3);
  const nameOf = (entry: TimeShare): string => entry.name + (entry.name === UNEXPLAINED ? '' : ` (${basisOf(entry)})`);
  const parts = main.map((entry) => `${formatShare(entry.share)} ${nameOf(entry)}`);
  if (parts.length === 0) return undefined;
  return timedOperations === operations
    ? `Their time is ${listInWords(parts)}.`
    : `The time of the API server's ${formatCount(timedOperations)} is ${listInWords(parts)}. Give another log alone to see its own.`;
}

export function basisOf({ name, ms, inferredMs }: TimeShare): string {
  if (name === UNEXPLAINED) return 'no step covers it';
  if (inferredMs < 0.05 * ms) return 'measured';
  return inferredMs > 0.95 * ms ? 'inferred' : 'partly inferred';
}

function stallEvidence({ stalls, sustainedLoad }: Facts): string | undefined {
  if (sustainedLoad.length > 0)
    return 'Slow operations overlap through most of the log, so their overlap shows no shared cause.';
  if (stalls.length === 0) return undefined;
  const shared = stalls.filter(({ hasSharedCause }) => hasSharedCause).length;
  if (shared === 0) return 'No stall ended for several clients at once, so the log shows no shared cause.';
  const which =
    shared === stalls.length ? `${shared === 1 ? 'the' : 'every'} stall` : `${shared} of ${stalls.length} stalls`;
  return `In ${which} different clients finished together, which points to a shared cause.`;
}

function etcdLogEvidence({ stalls, sustainedLoad, servers }: Facts): string | undefined {
  const uncovered = [...stalls, ...sustainedLoad].filter(({ etcdLogCovers }) => etcdLogCovers === false).length;
  if (uncovered === 0) return undefined;
  const advice = servers.some(({ zoneAssumed }) => zoneAssumed) ? ' If it should, set --timezone.' : '';
  return `etcd's log does not cover the time of ${sustainedLoad.length > 0 ? 'all this' : counted(uncovered, 'stall')}.${advice}`;
}

function webhookEvidence(facts: Facts): string | undefined {
  const slow = facts.webhooks.filter(({ slowCalls }) => slowCalls > 0).map(({ webhook }) => webhook);
  const more = slow.length > 4 ? [`${slow.length - 4} more`] : [];
  const names = listInWords([...slow.slice(0, 4), ...more]);
  const slowness = slow.length > 0 ? `Slow webhooks: ${names}.` : 'No webhook call is logged as slow.';
  // Only a block names a slow call.
  const isKnown = slow.length > 0 || facts.clients.some(({ blocks }) => blocks > 0);
  return [isKnown && slowness, failureEvidence(facts)].filter(Boolean).join(' ') || undefined;
}

function failureEvidence({ webhookFailures }: Facts): string | undefined {
  const count = sum(webhookFailures, (failure) => failure.count);
  return count > 0 ? `${counted(count, 'webhook call')} failed.` : undefined;
}

function auditEvidence({ audited }: Facts): string | undefined {
  if (!audited) return undefined;
  const { requests, throttled, serverErrors } = audited;
  return `The audit log has ${counted(requests, 'request')}: ${formatCount(throttled)} refused with 429, and ${formatCount(serverErrors)} failed with 5xx.`;
}

function leaseEvidence({ clients }: Facts): string | undefined {
  const elections = clients.flatMap(({ name, leases }) =>
    leases.filter(({ kind }) => kind === 'leader election').map((lease) => ({ ...lease, name })),
  );
  const [worst] = largestFirst(elections, ({ worstMs }) => worstMs);
  if (!worst) return undefined;
  const isAtRisk = worst.worstMs >= RENEW_DEADLINE_MS / 2;
  const risk = isAtRisk ? 'it may have lost its lead, which by default takes' : 'losing the lead by default takes';
  return `Leader election waited up to ${formatMs(worst.worstMs)} (${worst.name}); ${risk} 10s without a renewal.`;
}

function whenSlow({ stalls, slowest, servers }: Facts): string {
  const first = stalls[0] ?? slowest[0];
  const last = stalls.at(-1) ?? first;
  if (!first || !last) return '';
  return `, ${formatRange(first.start, Date.parse(last.start) + last.durationMs + SECOND_MS, servers[0]?.offsetMs ?? 0)}`;
}
