import { Counts, largestFirst, sum } from '../../common/collections.ts';
import { ETCD_MARGIN_MS, overlapping, overlaps, periodFrom } from '../../common/periods.ts';
import { formatCount } from '../../common/text.ts';
import { formatMs, type Period } from '../../common/time.ts';
import { listCounts } from '../format.ts';
import type { Bar, EtcdLog, EtcdMark, PageRequest } from './data.ts';
import { element } from './dom.ts';
import type { Explorer } from './explorer.ts';
import { lengthOfBars, renderBar } from './waterfall.ts';

const MOST_BARS = 5;

/** What etcd logged while a request ran, on the axis of its waterfall. */
export function renderEtcdMeanwhile({ catalogue, state }: Explorer, request: PageRequest): HTMLElement[] {
  const { etcd, lanes } = catalogue.data;
  if (!etcd) return [];
  const { first, last } = periodFrom(request);
  const period = { first, last: last + ETCD_MARGIN_MS };
  const isItsOwn = ({ number }: EtcdMark): boolean => number !== undefined && request.ids.includes(number);
  const during = etcd.marks.filter((mark) => overlaps(activeTimeOf(mark), period));
  const marks = during.filter((mark) => !isItsOwn(mark));

  const toBar = (mark: EtcdMark): Bar => ({
    name: mark.count > 1 && mark.worstMs ? `${nameOf(mark)}, the worst` : nameOf(mark),
    kind: 'etcd',
    depth: 0,
    offsetMs: mark.last - (mark.worstMs ?? 0) - first,
    durationMs: mark.worstMs ?? 0,
    estimated: mark.count > 1 || undefined,
    isMoment: mark.worstMs === undefined || undefined,
    source: `${mark.number ? `trace[${mark.number}]` : 'a warning'} of ${lanes[mark.lane]?.label}`,
    fields: [['logged', catalogue.clock(mark.last)]],
  });
  const shown = oneOfEachNameFirst(marks).slice(0, MOST_BARS);
  const totalMs = Math.max(request.durationMs, lengthOfBars(request.bars));
  const summary = marks.length > 0 ? describe(marks) : describeSilence(etcd, period, during.length > 0);
  const cut = etcd.cutMs === undefined ? '' : ` What took ${formatMs(etcd.cutMs)} or less is past the cut.`;
  const filtered = etcd.isFiltered ? " The report's flags may have left records out." : '';
  const unshown = sum(marks, ({ count }) => count) - sum(shown, ({ count }) => count);
  return [
    element(
      'section.meanwhile',
      element('h4', 'etcd meanwhile'),
      element('p.note', summary + cut + filtered),
      ...shown.sort((a, b) => a.last - b.last).map((mark) => renderBar(toBar(mark), totalMs, state.isExact)),
      unshown > 0 && element('p.note', `and ${formatCount(unshown)} more, which the timeline has`),
    ),
  ];
}

/** A warning is logged when what it tells of has ended. */
function activeTimeOf({ first, last, number, worstMs = 0 }: EtcdMark): Period {
  return number === undefined ? { first: first - worstMs, last } : { first, last };
}

export function nameOf({ name, count }: EtcdMark): string {
  return count > 1 ? `${name} x${count}` : name;
}

/** So that one slow fsync is not hidden by the hundred reads that it held up. Otherwise the longest are first. */
function oneOfEachNameFirst(marks: EtcdMark[]): EtcdMark[] {
  const longestFirst = largestFirst(marks, ({ worstMs = Number.MAX_VALUE }) => worstMs);
  const warnings = longestFirst.filter(({ number }) => number === undefined);
  const longestOfName = new Map(warnings.toReversed().map((mark) => [mark.name, mark]));
  return [...new Set([...longestOfName.values(), ...longestFirst])];
}

function describe(marks: EtcdMark[]): string {
  const counts = new Counts();
  for (const { name, number, count, worstMs } of marks) counts.add(number ? 'slow operation' : name, count, worstMs);
  return `${listCounts(counts.list())}. Only time links these to the request.`;
}

function describeSilence({ covered }: EtcdLog, period: Period, hasOwnRecord: boolean): string {
  if (hasOwnRecord) return 'It logged nothing besides the record above.';
  if (covered.length === 0) return 'Its log is empty. Either etcd was quiet, or it was not captured.';
  return overlapping(covered, period).length > 0 ? 'It logged nothing slow.' : 'Its log does not cover this time.';
}
