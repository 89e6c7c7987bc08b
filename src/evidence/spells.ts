// Which slow operations belong together, by their times alone.

import { groupBy } from '../common/collections.ts';
import { lengthOf, overlapping } from '../common/periods.ts';
import { type Period, SECOND_MS, stretchOver } from '../common/time.ts';
import type { Operation } from './operation.ts';

/** A slow operation and all that are chained to it by overlap. With two or more it is a stall, or sustained load. */
export interface Spell extends Period {
  operations: Operation[];
  isLoad: boolean;
}

/** The clocks of two machines are apart by less. */
const SAME_END_MS = 100;
/** A short paste is all one chain. Load is sustained only when it lasts, and far outlasts any one operation. */
const SUSTAINED = { ms: 30 * SECOND_MS, lengths: 4 };

/** For servers that one cause can hit together. `covered` is the time that the logs cover, as a union. */
export function findSpells(operations: Operation[], covered: Period[]): Spell[] {
  const ofOneProcess = [...groupBy(operations, ({ server, run }) => `${run} ${server}`).values()];
  const chains = ofOneProcess.flatMap((own) => chain(own.map(spellOf)));
  for (const spell of chains) spell.isLoad = isSustained(spell, covered);
  return ofOneProcess.length > 1 ? acrossServers(chains) : chains;
}

/** Two servers are often slow at once by chance. That counts only beside a stall, or when they recover together. */
function acrossServers(spells: Spell[]): Spell[] {
  const isLone = ({ operations }: Spell): boolean => operations.length === 1;
  const ofOneServer = spells.filter((spell) => !isLone(spell));
  const byEnd = spells.filter(isLone).sort((a, b) => a.last - b.last);
  const endedTogether = mergeWhile(byEnd, (a, b) => b.last - a.last <= SAME_END_MS && b.first < a.last);
  const stalls = chain([...ofOneServer, ...endedTogether.filter((spell) => !isLone(spell))]);
  const cores = stalls.map((stall) => ({ first: stall.first, last: stall.last, stall }));
  const lone = endedTogether.filter(isLone).filter((spell) => {
    const [core] = overlapping(cores, spell);
    if (core) absorb(core.stall, spell);
    return !core;
  });
  return [...stalls, ...lone].sort((a, b) => a.first - b.first);
}

function spellOf(operation: Operation): Spell {
  return { first: operation.first, last: operation.last, operations: [operation], isLoad: false };
}

function chain(spells: Spell[]): Spell[] {
  spells.sort((a, b) => a.first - b.first);
  return mergeWhile(spells, (a, b) => b.first < a.last);
}

function mergeWhile(spells: Spell[], belong: (earlier: Spell, later: Spell) => boolean): Spell[] {
  const merged: Spell[] = [];
  for (const spell of spells) {
    const previous = merged.at(-1);
    if (previous && belong(previous, spell)) absorb(previous, spell);
    else merged.push(spell);
  }
  return merged;
}

function absorb(spell: Spell, other: Spell): void {
  stretchOver(spell, other);
  spell.isLoad ||= other.isLoad;
  for (const operation of other.operations) spell.operations.push(operation);
}

function isSustained(spell: Spell, covered: Period[]): boolean {
  if (lengthOf(spell) < SUSTAINED.ms) return false;
  const [log = spell] = overlapping(covered, spell);
  const longest = spell.operations.reduce((most, operation) => Math.max(most, lengthOf(operation)), 0);
  return lengthOf(spell) > Math.max(lengthOf(log) / 2, SUSTAINED.lengths * longest);
}
