// Whether etcd's members were there, and had a leader.

import { groupBy } from '../../common/collections.ts';
import { lengthOf, runsOf, spanning, widened } from '../../common/periods.ts';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../../common/time.ts';
import { countOf, type LogEvent, worstOf } from '../../evidence/events.ts';
import type { Evidence } from '../../evidence/evidence.ts';
import { type Condition, cluesIf, conditionOf, type Detector } from '../condition.ts';
import { dialsToEtcd } from './connections.ts';
import { after, before, of, PAUSE_MS, runsBy } from './lines.ts';
import { hasOneMembersLog, memberOf, memberWithId } from './members.ts';

/** A split vote or two is an election. This is a member that cannot win one. */
const LEADERLESS = { tries: 3, ms: 5 * SECOND_MS };
/** A member that has a quorum learns of a new leader within this. */
const NEWS_MS = 3 * SECOND_MS;
/** etcd's default election timeout. */
const ELECTION_MS = SECOND_MS;

/** A member that is cut off logs the same as one that has lost all the others. */
const BY_ONE_MEMBER: Partial<Condition> = { basis: 'inferred', clues: ['one-members-word'] };

export const etcdMemberDown: Detector = (evidence) => [
  ...lostByPeers(evidence),
  ...endedByOwnLog(evidence),
  ...refusingApiServer(evidence),
];

/** From when its peers lost it until it was back. */
function lostByPeers(evidence: Evidence): Condition[] {
  const { events } = evidence;
  return runsBy(events.of('peer-down').all, ({ subject }) => subject, PAUSE_MS.long).flatMap((run) => {
    const [{ subject: id = '', first }] = run;
    // The prober goes on reporting for a few seconds after a peer is back.
    const since = Math.max(first + SECOND_MS, spanning(run).last - PAUSE_MS.short);
    const backMs = events
      .of('peer-back')
      .during(after(since, HOUR_MS))
      .find(({ subject }) => subject === id)?.loggedMs;
    if (isReportedByOutcast(evidence, run)) return [];
    const subject = memberWithId(evidence, id);
    const own = events
      .of('etcd-stopping', 'etcd-crashed', 'etcd-starting')
      .during({ first: first - MINUTE_MS, last: backMs ?? first });
    const lines = own.filter(({ writer }) => memberOf(evidence, writer) === subject);
    const last = backMs ?? spanning(run).last;
    const lost = new Set(
      events
        .of('peer-down')
        .during(spanning(run))
        .map((line) => line.subject),
    );
    const mayBeCutOff = lost.size > 1 && hasOneMembersLog(evidence);
    return conditionOf('etcd-member-down', {
      subject,
      events: [...run, ...lines],
      first,
      last,
      backMs,
      ...(mayBeCutOff ? BY_ONE_MEMBER : { clues: howItEnded(lines) }),
    });
  });
}

/** It stopped, crashed, or started again without a word. */
function endedByOwnLog(evidence: Evidence): Condition[] {
  const { events, coverage } = evidence;
  const lives = groupBy(events.of('etcd-starting', 'etcd-stopping', 'etcd-crashed').all, ({ writer }) =>
    coverage.nameOf(writer),
  );
  const ends = [...lives.values()].flatMap((life) =>
    life.filter((line, index) => line.signal !== 'etcd-starting' || isRestart(evidence, line, life[index - 1])),
  );
  return ends.map((line) => {
    const subject = memberOf(evidence, line.writer);
    const ready = events.of('etcd-ready').during(after(line.last, HOUR_MS));
    const backMs = ready.find(({ writer }) => memberOf(evidence, writer) === subject)?.loggedMs;
    const harm = line.signal === 'etcd-stopping' ? 'none' : undefined;
    const last = backMs ?? line.last;
    return conditionOf('etcd-member-down', {
      subject,
      events: [line],
      last,
      backMs,
      harm,
      count: 1,
      clues: howItEnded([line]),
    });
  });
}

/** Several members' logs may stand in one file, and k3s logs much else before its etcd starts. */
function isRestart(evidence: Evidence, start: LogEvent, previous: LogEvent | undefined): boolean {
  if (previous)
    return previous.signal === 'etcd-starting' && previous.subject !== undefined && previous.subject === start.subject;
  const isOwnLog = evidence.logs.get(start.writer)?.isNamedEtcd === true;
  return isOwnLog && evidence.extentOf(start.writer).first < start.last - PAUSE_MS.long;
}

/** Without its peers' logs: one member refused the API server, while another told it of an election. */
function refusingApiServer(evidence: Evidence): Condition[] {
  const { events } = evidence;
  const refusals = dialsToEtcd(evidence).filter(({ reason }) => reason === 'refused');
  return runsBy(refusals, ({ culprit }) => culprit, PAUSE_MS.long).flatMap((run) => {
    const period = widened(spanning(run), NEWS_MS);
    const answers = events.naming('leader-changed', 'no-leader', 'etcd-timeout').during(period);
    if (answers.length === 0 || events.of('peer-down').during(period).length > 0) return [];
    return conditionOf('etcd-member-down', { events: run, basis: 'inferred', clues: ['others-answered'] });
  });
}

function howItEnded(lines: LogEvent[]): Condition['clues'] {
  const signals = lines.map(({ signal }) => signal);
  if (signals.includes('etcd-crashed')) return ['crashed'];
  return signals.includes('etcd-stopping') ? ['stopped'] : cluesIf({ killed: signals.includes('etcd-starting') });
}

/** A member that is cut off takes all the others for down, while they agree that it is. */
function isReportedByOutcast({ events, logs }: Evidence, run: LogEvent[]): boolean {
  const [reporter, another] = new Set(run.map(({ writer }) => writer));
  const id = reporter && !another ? logs.get(reporter)?.memberId : undefined;
  const meanwhile = id ? events.of('peer-down').during(widened(spanning(run), NEWS_MS)) : [];
  return new Set(meanwhile.filter(({ subject }) => subject === id).map(({ writer }) => writer)).size > 1;
}

export const etcdElections: Detector = (evidence) => {
  const { events } = evidence;
  const isPlanned = ({ last }: LogEvent): boolean =>
    events.of('handover').during(widened({ first: last, last }, NEWS_MS)).length > 0;
  const changes = [...events.of('leader-lost', 'leader-changed').all, ...events.naming('leader-changed').all];
  return runsOf(
    changes.filter((line) => !isPlanned(line)),
    PAUSE_MS.short,
  ).map((run) => {
    const period = widened(spanning(run), NEWS_MS);
    const news = events.of('leader-elected', 'leader-changed').during(period);
    const won = events.of('became-leader').during(period);
    // Each member logs each election.
    const seenByEach = [...groupBy(news, ({ writer }) => writer).values()].map(countOf);
    const pauses = events
      .of('late-heartbeat')
      .during(period)
      .filter(({ worstMs }) => worstMs >= ELECTION_MS);
    const arePaused = pauses.length > 0 && events.of('slow-fsync').during(period).length === 0;
    const count = Math.max(countOf(won), ...seenByEach);
    const leaders = [run.find(({ signal }) => signal === 'leader-lost')?.subject, news.at(-1)?.subject];
    return conditionOf('etcd-elections', {
      events: [...run, ...won, ...(arePaused ? pauses : [])],
      atMs: news[0]?.last,
      count: count || undefined,
      names: leaders.flatMap((id) => (id ? memberWithId(evidence, id) : [])),
      worstMs: arePaused ? worstOf(pauses) : undefined,
      clues: cluesIf({ 'leaders-paused': arePaused, 'no-successor': count === 0 && run.every(({ fault }) => !fault) }),
    });
  });
};

export const etcdNoQuorum: Detector = (evidence) => {
  const { events } = evidence;
  const common: Partial<Condition> = { harm: 'failures', ...(hasOneMembersLog(evidence) && BY_ONE_MEMBER) };
  const tries = runsBy(events.of('election-started', 'no-quorum').all, ({ writer }) => writer, PAUSE_MS.short);
  const leaderless = tries.flatMap((run) => {
    const [{ writer }] = run;
    const elected = events.of('leader-elected').during(widened(spanning(run), PAUSE_MS.short));
    const endOf = ({ last }: LogEvent): LogEvent | undefined =>
      elected.find((line) => line.writer === writer && line.last >= last);
    return [...groupBy(run, endOf)].flatMap(([end, own]) => {
      const lost = events.of('leader-lost').during(before(own[0].last, NEWS_MS)).filter(of(writer)).slice(-1);
      const found = conditionOf('etcd-no-quorum', {
        events: [...lost, ...own, ...(end ? [end] : [])],
        backMs: end?.last,
        ...common,
      });
      const isCutOff = elected.some(
        (line) => line.writer !== writer && line.last > found.first && line.last < found.last - NEWS_MS,
      );
      return countOf(own) >= LEADERLESS.tries && lengthOf(found) >= LEADERLESS.ms && !isCutOff ? found : [];
    });
  });
  // etcd gives this error only after three election timeouts without a leader.
  const told = runsOf(events.naming('no-leader').all, PAUSE_MS.short);
  return [...leaderless, ...told.map((run) => conditionOf('etcd-no-quorum', { events: run, ...common }))];
};
