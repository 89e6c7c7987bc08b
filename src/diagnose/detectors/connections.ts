// Connections that could not be made, or not be trusted.

import { groupBy } from '../../common/collections.ts';
import { runsOf } from '../../common/periods.ts';
import type { Period } from '../../common/time.ts';
import { countOf, type LogEvent } from '../../evidence/events.ts';
import type { Evidence } from '../../evidence/evidence.ts';
import type { Operation } from '../../evidence/operation.ts';
import { isOfCertificate } from '../../kubernetes/faults.ts';
import { isComponentName } from '../../kubernetes/programs.ts';
import type { SignalId } from '../../model/event.ts';
import type { ConditionId } from '../../model/incident.ts';
import { type Condition, cluesIf, conditionOf, type Detector } from '../condition.ts';
import { commonest, PAUSE_MS, runsBy } from './lines.ts';
import { is, operationsThat } from './time-spent.ts';

/** A call to the API server failed. */
export const CLIENT_SIGNALS: SignalId[] = ['renewal-failed', 'lease-unread', 'client-error'];

const ETCD_PORT = /379$|:400[12]$/;
/** The API server's other gRPC peers: a tracing backend and Konnectivity. */
const NOT_ETCD = /:(?:4317|8090|813[12])$/;
/** One stale client is no incident. */
const FEWEST_REFUSED_CERTIFICATES = 3;

/** Any program may use gRPC, so in a log that may be anyone's only the port shows that a dial was to etcd. */
export function dialsToEtcd({ events, coverage }: Evidence): LogEvent[] {
  return events
    .of('dial-failed')
    .all.filter(({ writer, culprit = '' }) =>
      coverage.isApiServer(writer)
        ? !NOT_ETCD.test(culprit)
        : coverage.mayBeApiServer(writer) && ETCD_PORT.test(culprit),
    );
}

function callsToApiServer({ events }: Evidence): LogEvent[] {
  return events.of(...CLIENT_SIGNALS).all;
}

/** It is no part of Kubernetes, and the API server's logs of that time would show an outage. */
export function isBystander({ coverage }: Evidence, writers: string[], period: Period): boolean {
  const isOfKubernetes = (writer: string): boolean =>
    coverage.isApiServer(writer) || isComponentName(coverage.nameOf(writer));
  return !writers.some(isOfKubernetes) && (coverage.isAudited(period) || coverage.logsBlocks(period));
}

/** The API server's lines that it could not reach etcd, and its clients' that they could not reach it. */
export function failedConnections(evidence: Evidence): { toEtcd: LogEvent[]; toApiServer: LogEvent[] } {
  const isUnreached = ({ fault }: LogEvent): boolean => fault === 'unreachable';
  return {
    toEtcd: dialsToEtcd(evidence).filter(isUnreached),
    toApiServer: callsToApiServer(evidence).filter(isUnreached),
  };
}

export const unreachable: Detector = (evidence) => {
  const { slowness } = evidence;
  const { toEtcd, toApiServer } = failedConnections(evidence);
  const byLines = (id: ConditionId, lines: LogEvent[]): Condition[] =>
    runsBy(lines, ({ culprit }) => culprit, PAUSE_MS.long).map((run) =>
      conditionOf(id, {
        subject: run[0].culprit,
        events: run,
        count: countOf(run),
        reason: commonest(run, ({ reason }) => reason),
      }),
    );
  const failed = groupBy(
    operationsThat(slowness.slow.all, is('unreachable')),
    (operation) => `${idOf(operation)} ${operation.breakdown[0]?.culprit}`,
  );
  const byOperations = [...failed.values()]
    .flatMap((own) => runsOf(own, PAUSE_MS.long))
    .map((run) => conditionOf(idOf(run[0]), { subject: run[0].breakdown[0]?.culprit, operations: run }));

  return [
    ...byLines('etcd-unreachable', toEtcd),
    ...byLines('apiserver-unreachable', toApiServer),
    ...byOperations,
  ].map((found) => {
    if (found.id === 'etcd-unreachable') return found;
    const writers = [...found.events.map(({ writer }) => writer), ...found.operations.map(({ server }) => server)];
    return { ...found, harm: 'failures', isBystander: isBystander(evidence, writers, found) };
  });
};

function idOf({ traits }: Operation): ConditionId {
  if (traits.program === 'api-server') return 'etcd-unreachable';
  return traits.sort === 'client-list' ? 'apiserver-unreachable' : 'peer-unreachable';
}

/** A webhook's certificate is that webhook's own condition. */
export const certificateInvalid: Detector = (evidence) => {
  const { events, coverage } = evidence;
  const ofServers = [...dialsToEtcd(evidence), ...callsToApiServer(evidence)].filter(
    ({ fault }) => fault === 'certificate',
  );
  const ofClients = events
    .of('unauthenticated')
    .all.filter(({ reason, writer }) => isOfCertificate(reason) && coverage.mayBeApiServer(writer));
  const refusals = [ofClients, events.of('handshake-failed').all]
    .flatMap((lines) => runsOf(lines, PAUSE_MS.long))
    .filter((run) => countOf(run) >= FEWEST_REFUSED_CERTIFICATES);
  return [...runsBy(ofServers, ({ culprit }) => culprit, PAUSE_MS.long), ...refusals].map((run) => {
    const [{ signal, culprit }] = run;
    const isAtEtcd = signal === 'handshake-failed';
    return conditionOf('certificate-invalid', {
      subject: culprit,
      events: run,
      // Whoever etcd turned away may be only its monitoring.
      harm: isAtEtcd ? undefined : 'failures',
      reason: commonest(run, ({ reason }) => reason),
      clues: cluesIf({ 'client-certificate': signal === 'unauthenticated', 'at-etcd': isAtEtcd }),
    });
  });
};
