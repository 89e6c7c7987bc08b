// One cause for each stall, and one for them all.

import { groupBy, largestFirst, sum } from '../common/collections.ts';
import { lengthOf } from '../common/periods.ts';
import type { Freeze } from '../evidence/freezes.ts';
import { SLOW_SPAN_MS } from '../evidence/operation.ts';
import type { Cause, SlowTime } from '../model/findings.ts';
import { judge } from './rules/rules.ts';
import { causeRanking, holdsMost, MAJORITY, type Ruling, type Scene, type Setting, sceneOf } from './rules/scene.ts';
import { isNotable, mixed } from './rules/undecided.ts';
import { SlowTimes } from './slow-times.ts';
import type { SeenSpell } from './witnesses.ts';

export interface Verdict {
  ruling: Ruling;
  /** Those that the ruling is about. */
  spells: SeenSpell[];
  /** Those of the rest, largest first. */
  otherCauses: Cause[];
  causes: SlowTime[];
  /** Of each spell that has several operations. */
  stallCauses: Map<SeenSpell, Cause>;
}

/** One stall, or all the lone operations together. */
interface Episode {
  spells: SeenSpell[];
  ms: number;
  cause: Cause;
}

/** `freezes` are those that caught no request. */
export function reachVerdict(spells: SeenSpell[], setting: Setting, freezes: Freeze[] = []): Verdict {
  const whole = judge(sceneOf(spells, setting, freezes));
  const stalls = spells.filter(({ operations }) => operations.length > 1);
  const lone = spells.filter(({ operations }) => operations.length === 1);
  const totals = new SlowTimes();
  const episodes = [...stalls.map((stall) => [stall]), ...(lone.length > 0 ? [lone] : [])].map((own): Episode => {
    const scene = sceneOf(own, setting);
    const cause = causeOfEpisode(scene, whole);
    if (cause.id !== 'mixed') totals.add(cause.id, scene.totalMs);
    else for (const { name, share } of causeRanking(scene)) totals.add(name, share * scene.totalMs);
    return { spells: own, ms: scene.totalMs, cause };
  });
  for (const freeze of freezes) totals.add('apiserver', lengthOf(freeze));
  const causes = totals.list();
  const stallCauses = new Map(stalls.map((stall, index) => [stall, episodes[index]?.cause ?? whole.cause]));
  const isSettled = isDecided(whole.cause) && !whole.isByComparison;
  const ruling = isSettled ? whole : byVote(episodes, causes, whole, setting);
  return {
    ruling,
    spells,
    otherCauses: [],
    causes,
    stallCauses,
    ...withoutOtherIncidents(ruling, episodes, setting, freezes),
  };
}

/** The evidence, the victims and the time in the advice must not be another incident's. */
function withoutOtherIncidents(
  { cause }: Ruling,
  episodes: Episode[],
  setting: Setting,
  freezes: Freeze[],
): Partial<Verdict> {
  // Calls are logged from lower thresholds than requests, and a stray one is no incident.
  const isOther = (episode: Episode): boolean =>
    episode.ms >= SLOW_SPAN_MS && isDecided(episode.cause) && episode.cause.id !== cause.id;
  const others = largestFirst(episodes.filter(isOther), ({ ms }) => ms);
  if (!isDecided(cause) || others.length === 0) return {};
  const spells = episodes.flatMap((episode) => (isOther(episode) ? [] : episode.spells));
  const ruling = judge(sceneOf(spells, setting, freezes));
  const otherCauses = [...groupBy(others, (episode) => episode.cause.id).values()].map(([largest]) => largest.cause);
  return ruling.cause.id === cause.id ? { ruling, spells, otherCauses } : { otherCauses };
}

/** A stall of two or three requests is too small to compare, so it takes the cause of all those that are like it. */
function causeOfEpisode(scene: Scene, whole: Ruling): Cause {
  const { cause } = judge(scene);
  const isUnmeasured = holdsMost(scene, ({ spentOn }) => spentOn === undefined || spentOn === 'before-handler');
  return !isDecided(cause) && whole.isByComparison && isUnmeasured ? whole.cause : cause;
}

/** Taken together, incidents of different causes look like none of them. */
function byVote(episodes: Episode[], causes: SlowTime[], whole: Ruling, setting: Setting): Ruling {
  const totalMs = sum(causes, ({ ms }) => ms);
  const shares = causes.map(({ name, ms }) => ({ name, share: ms / totalMs }));
  const [first] = shares;
  if (first?.name === whole.cause.id) return whole;
  const agreeing = episodes.filter(({ cause }) => cause.id === first?.name && isDecided(cause));
  if (sum(agreeing, ({ ms }) => ms) > MAJORITY * totalMs)
    return judge(
      sceneOf(
        agreeing.flatMap(({ spells }) => spells),
        setting,
      ),
    );
  const notable = shares.filter(isNotable);
  return notable.length > 1 ? mixed(notable) : whole;
}

function isDecided({ id }: Cause): boolean {
  return id !== 'unknown' && id !== 'mixed' && id !== 'before-handler';
}
