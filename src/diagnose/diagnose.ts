import { largestFirst, sum } from '../common/collections.ts';
import { lengthOf } from '../common/periods.ts';
import { isoTime, roundMs } from '../common/time.ts';
import { referTo } from '../evidence/describe.ts';
import type { Evidence } from '../evidence/evidence.ts';
import type { Omissions } from '../evidence/omissions.ts';
import type { Operation } from '../evidence/operation.ts';
import type { Server } from '../evidence/server.ts';
import { sharesOf } from '../evidence/time-shares.ts';
import type { Cause, Findings, SlowTime, Stall } from '../model/findings.ts';
import { couldShowSlowRequest } from './coverage.ts';
import type { Damage } from './harm.ts';
import { judgeQuietLogs } from './rules/quiet.ts';
import type { Ruling, Setting } from './rules/scene.ts';
import { type Facts, putInWords } from './sentences.ts';
import { type Show, showNames } from './shown-names.ts';
import { SlowTimes } from './slow-times.ts';
import { describeStall } from './stalls.ts';
import { settingOf, subjectsOf } from './subjects.ts';
import { reachVerdict } from './verdict.ts';
import type { SeenSpell } from './witnesses.ts';

const MOST_SLOWEST = 10;

export interface Diagnosis {
  findings: Findings;
  /** The operations in each of the findings' stalls, and in their sustained load. */
  members: Map<Stall, Operation[]>;
  /** etcd's servers, where their records are evidence and not operations. */
  witnesses: Server[];
  /** How the findings give the names that the operations have. */
  show: Show;
}

/** Draws the conclusions. The evidence takes no more after it. */
export function diagnose(evidence: Evidence, omissions: Omissions, show: Show): Diagnosis {
  const { period, audit, starts, leftApart } = evidence;
  const subjects = subjectsOf(evidence);
  const { servers, timed, witnesses, timedSpells, otherSpells } = subjects;
  const sqlWarnings = evidence.sqlWarnings.count(period);
  const setting = settingOf(evidence, subjects, sqlWarnings.length > 0, show);
  const apiServers = servers.filter(({ isApiServer }) => isApiServer);
  const freezes = audit.findFreezes(apiServers, evidence.logs);
  const idleFreezes = freezes.filter(({ caught }) => caught.length === 0);
  const verdict =
    subjects.isAnySlow || freezes.length > 0 ? reachVerdict(timedSpells, setting, idleFreezes) : undefined;
  const elsewhere = otherSpells.length > 0 ? reachVerdict(otherSpells, setting) : undefined;

  const stalls = [...timedSpells, ...otherSpells]
    .filter((spell) => spell.operations.length > 1)
    .sort((a, b) => a.first - b.first);
  const causeOf = (stall: SeenSpell): Cause =>
    verdict?.stallCauses.get(stall) ?? elsewhere?.stallCauses.get(stall) ?? { id: 'none', basis: 'measured' };
  const described = stalls.map((spell) => ({ spell, stall: describeStall(spell, causeOf(spell), show) }));
  const operations = servers.flatMap((server) => server.operations);
  const slowest = evidence.slowest.list().filter(({ lead }) => witnesses.length === 0 || lead.dialect !== 'etcd');
  const facts: Facts = {
    blocks: sum([...servers, ...witnesses], ({ blockCount }) => blockCount),
    operations: operations.length,
    timedOperations: sum(timed, (server) => server.operations.length),
    slowMs: roundMs(sum(verdict?.causes ?? [], ({ ms }) => ms)),
    durationMs: roundMs(sum(subjects.covered, lengthOf)),
    couldShowSlowRequest: couldShowSlowRequest(evidence),
    longRunning: evidence.longRunning,
    incomplete: evidence.incomplete,
    filtered: omissions.filtered,
    unusedLines: omissions.unusedLines,
    leftApart:
      leftApart.count > 0
        ? { pieces: leftApart.count, start: isoTime(leftApart.first), end: isoTime(leftApart.last) }
        : undefined,
    audited: audit.traffic,
    servers: [...servers, ...witnesses].map((server) =>
      server.describe(server.blockCount > 0 ? starts.versionOf(server.name) : starts.sharedVersion),
    ),
    time: sharesOf(timed),
    causes: verdict?.causes ?? [],
    stalls: described.flatMap(({ spell, stall }) => (spell.isLoad ? [] : stall)),
    sustainedLoad: described.flatMap(({ spell, stall }) => (spell.isLoad ? stall : [])),
    freezes: freezes.map((freeze) => ({
      start: isoTime(freeze.first),
      durationMs: roundMs(lengthOf(freeze)),
      clients: freeze.clients,
    })),
    clients: evidence.clients.describe(operations),
    users: audit.describeUsers(operations),
    resources: resourcesOf(operations),
    webhooks: evidence.webhooks.describeCalls(),
    webhookFailures: evidence.webhooks.describeFailures(
      stalls.filter(({ isLoad }) => !isLoad),
      period,
    ),
    etcdWarnings: evidence.etcdWarnings.count(period),
    sqlWarnings,
    connectionFailures: Object.values(evidence.unreached).flatMap((lines) => lines.count(period)),
    failures: largestFirst(evidence.failures.values(), ({ count }) => count),
    slowest: slowest.slice(0, MOST_SLOWEST).map(referTo),
  };
  const ruling = verdict?.ruling ?? judgeWithoutSlowOperations(evidence, facts, setting, omissions);
  const damage = damageIn([...timedSpells, ...otherSpells], evidence);
  const { spells = [], otherCauses = [] } = verdict ?? {};
  const judged = { ruling, spells, otherCauses, elsewhere: elsewhere?.ruling, damage, silence: setting.silence };
  const members = new Map(described.map(({ spell, stall }) => [stall, spell.operations]));
  showNames(facts, show);
  return { findings: { ...putInWords(facts, judged, show), ...facts }, members, witnesses, show };
}

function judgeWithoutSlowOperations(evidence: Evidence, facts: Facts, setting: Setting, omissions: Omissions): Ruling {
  const { period, starts, logs } = evidence;
  return judgeQuietLogs({
    ...facts,
    ...omissions,
    ...setting,
    shortOperations: facts.operations,
    untimedAuditLines: evidence.audit.untimedLines,
    queueFull: evidence.audit.countRefusals([period]).queueFull,
    dialFailures: evidence.unreached.etcd.count(period),
    listFailures: evidence.unreached['api-server'].count(period),
    logsBlocks: logs.all.some(({ writer, isApiServers }) => isApiServers && starts.logsBlocks(writer)),
  });
}

/** Refusals at other times have other reasons, unless nothing was slow at all. */
function damageIn(spells: SeenSpell[], evidence: Evidence): Damage {
  const refused = evidence.audit.countRefusals(spells.length > 0 ? spells : [evidence.period]);
  const failed = sum(spells, ({ operations }) => sum(operations, ({ traits }) => Number(traits.hasFailed)));
  // A slow request that got a 5xx is among both.
  return { failed: Math.max(failed, refused.serverErrors), queueFull: refused.queueFull };
}

function resourcesOf(operations: Operation[]): SlowTime[] {
  const resources = new SlowTimes();
  for (const { resource, start, end } of operations) if (resource) resources.add(resource, end - start);
  return resources.list();
}
