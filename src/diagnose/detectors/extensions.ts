// Webhooks and aggregated APIs.

import { groupBy, largestFirst } from '../../common/collections.ts';
import { runsOf, spanning } from '../../common/periods.ts';
import { MINUTE_MS } from '../../common/time.ts';
import { countOf, type LogEvent } from '../../evidence/events.ts';
import type { Operation } from '../../evidence/operation.ts';
import type { Basis } from '../../model/incident.ts';
import { type Condition, cluesIf, conditionOf, type Detector } from '../condition.ts';
import { after, commonest, PAUSE_MS, runsBy } from './lines.ts';
import { basisOf, is, MAJORITY, ranking, waitingFor } from './time-spent.ts';

/** A webhook with less of the time is not worth naming beside the others. */
const NOTABLE_SHARE = 0.1;
/** The aggregator checks ever less often while an API stays down. */
const LONGEST_CHECK_MS = 2 * MINUTE_MS;

const byCulprit = ({ culprit }: LogEvent): string | undefined => culprit;

export const webhookSlow: Detector = (evidence) => {
  const measured = runsOf(waitingFor(evidence, 'admission-webhook'), PAUSE_MS.short);
  const timeouts = evidence.events.naming('webhook').all.filter(({ reason }) => reason === 'timeout');
  const timedOut = new Set(timeouts.map(byCulprit));
  return [
    ...measured.flatMap((run) => byWebhook(run, timedOut)),
    ...runsBy(timeouts, byCulprit, PAUSE_MS.long).map((run) =>
      conditionOf('webhook-slow', { subject: run[0].culprit, events: run, harm: 'delays', reason: 'timeout' }),
    ),
  ];
};

/**
 * A request that waited only for other webhooks is no part of the trouble of the one that has most of the time. Where none
 * has, they stay together, but for those that timed out and so have a condition of their own.
 */
function byWebhook(run: Operation[], timedOut: Set<string | undefined>): Condition[] {
  const conditionFor = (own: Operation[]): Condition => slowAdmission(own, basisOf(own, is('admission-webhook')));
  const { subject } = conditionFor(run);
  const apart = groupBy(run, ({ breakdown }) => {
    const culprits = breakdown.flatMap(({ id, culprit }) => (id === 'admission-webhook' ? [culprit ?? subject] : []));
    if (!subject) return timedOut.has(culprits[0]) ? culprits[0] : undefined;
    return culprits.includes(subject) ? subject : (culprits[0] ?? subject);
  });
  return [...apart.values()].flatMap((own) => runsOf(own, PAUSE_MS.short)).map(conditionFor);
}

export function slowAdmission(operations: Operation[], basis: Basis): Condition {
  const slow = ranking(operations, is('admission-webhook')).filter(({ share }) => share >= NOTABLE_SHARE);
  const [first, second] = slow;
  // A call that only an audit event measured has no name, and is most likely of the webhook that the others name.
  const subject = first && (!second || first.share > MAJORITY) ? first.name : undefined;
  return conditionOf('webhook-slow', {
    subject,
    operations,
    basis,
    names: subject ? undefined : slow.map(({ name }) => name),
  });
}

/** A call that its client gave up on says nothing of the webhook. */
export const webhookFailing: Detector = ({ events }) => {
  const failures = events.naming('webhook').all.filter(({ reason }) => reason !== 'canceled');
  return runsBy(failures, byCulprit, PAUSE_MS.long).map((run) => {
    const isClosed = run.some(({ signal }) => signal !== 'failed-open' && signal !== 'sampled-failed-open');
    const calls = run.filter(({ signal }) => signal === 'failed-open' || signal === 'failed-closed');
    return conditionOf('webhook-failing', {
      subject: run[0].culprit,
      events: run,
      count: countOf(calls) || undefined,
      reason: commonest(run, ({ reason }) => reason),
      harm: isClosed ? 'failures' : 'none',
      clues: [isClosed ? 'fails-closed' : 'fails-open'],
    });
  });
};

export const conversionSlow: Detector = (evidence) =>
  runsOf(waitingFor(evidence, 'conversion-webhook'), PAUSE_MS.short).map((run) => {
    const test = is('conversion-webhook');
    return conditionOf('conversion-slow', {
      subject: ranking(run, test)[0]?.name,
      operations: run,
      basis: basisOf(run, test),
    });
  });

/** The error names a kind. A cache or a request beside it may have the CRD's own name. */
export const conversionFailing: Detector = ({ events }) => {
  const failures = events.naming('conversion').all.filter(({ reason }) => reason !== 'canceled');
  return runsBy(failures, byCulprit, PAUSE_MS.long).map((run) => {
    const crd = commonest(run, ({ signal, subject, action }) =>
      signal === 'cache-failed' ? subject : action?.split(' ')[1],
    );
    const subject = crd?.includes('.') && !crd.startsWith('unstructured') ? crd : run[0].culprit;
    return conditionOf('conversion-failing', {
      subject,
      events: run,
      harm: 'failures',
      reason: commonest(run, ({ reason }) => reason),
    });
  });
};

export const apiServiceUnavailable: Detector = ({ events, coverage }) => {
  // A client's error has the group without its version.
  const groupOf = ({ culprit = '' }: LogEvent): string => culprit.replace(/^v\d\w*\./, '');
  return runsBy(events.naming('apiservice').all, groupOf, LONGEST_CHECK_MS).map((run) => {
    const [subject] = largestFirst(
      run.map(({ culprit = '' }) => culprit),
      ({ length }) => length,
    );
    const period = spanning(run);
    const recoveries = events.of('apiservice-back').during(after(period.last, LONGEST_CHECK_MS));
    const backMs = recoveries.find((line) => line.subject === subject)?.last;
    const hitsClients = run.some(({ signal }) => signal === 'client-error');
    return conditionOf('apiservice-unavailable', {
      subject,
      events: run,
      last: backMs ?? period.last,
      backMs,
      // Where there is an audit log, it shows whether anyone asked.
      harm: hitsClients || !coverage.isAudited(period) ? 'failures' : undefined,
      reason: commonest(run, ({ reason }) => reason),
      clues: cluesIf({ 'discovery-incomplete': run.some(({ phrase }) => phrase.includes('server APIs')) }),
    });
  });
};
