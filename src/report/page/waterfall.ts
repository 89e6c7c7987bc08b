import { clamp } from '../../common/time.ts';
import type { Bar } from './data.ts';
import { breakable, element, placeBar } from './dom.ts';
import { formatDuration } from './wording.ts';

const DEEPEST_INDENT = 12;
const JOINED_BY = { 'audit-id': 'its audit id', key: 'its key and time', time: 'time, so this is a guess' };
const LEGEND: [mark: string, text: string][] = [
  ['phase', 'wait before the handler'],
  ['nested', 'call'],
  ['step', 'step'],
  ['etcd', "etcd's own record"],
  ['estimated', 'estimated: the log does not say just when'],
  ['failed', 'failed'],
];

export function renderWaterfall(bars: Bar[], isExact: boolean): HTMLElement[] {
  if (bars.length === 0) return [];
  const totalMs = lengthOfBars(bars);
  const marks = new Set(bars.flatMap(marksOf));
  const keys = LEGEND.filter(([mark]) => marks.has(mark)).map(([mark, text]) =>
    element('span', element<'span'>(`span.swatch.bar.${mark}`), text),
  );
  // An error is passed up through every span above the one that failed.
  const deepest = new Map(bars.toSorted((a, b) => a.depth - b.depth).map((bar) => [bar.error, bar]));
  const hasPrinted = bars.some(({ printedMs }) => printedMs !== undefined);
  return [
    element('div.waterfall', ...bars.map((bar) => renderBar(bar, totalMs, isExact, bar === deepest.get(bar.error)))),
    element(
      'p.note.inline',
      ...keys,
      hasPrinted && element('span', '* shorter than printed'),
      'Open a row for details.',
    ),
  ];
}

/** A joined piece can end a little after the request that it is under. */
export function lengthOfBars(bars: Bar[]): number {
  return bars.reduce((longest, { offsetMs, durationMs }) => Math.max(longest, offsetMs + durationMs), 0.001);
}

export function renderBar(bar: Bar, totalMs: number, isExact: boolean, showsError = true): HTMLElement {
  const { name, depth, offsetMs, durationMs, printedMs, estimated, error } = bar;
  const label = element(
    'span.name',
    breakable(name),
    error !== undefined && element('span.badge.failed', 'failed'),
    bar.joinedBy === 'time' && element('span.badge', 'probably its own'),
  );
  label.style.setProperty('--depth', String(Math.min(depth, DEEPEST_INDENT)));
  const [from, to] = [clamp(offsetMs / totalMs, 0, 1), clamp((offsetMs + durationMs) / totalMs, 0, 1)];
  const drawn = placeBar(element<'span'>(`span.bar.${marksOf(bar).join('.')}`), from, to - from);
  const took = `${estimated && !bar.isLengthMeasured ? '~' : ''}${formatDuration(durationMs, isExact)}${printedMs === undefined ? '' : '*'}`;
  const summary = element(
    'summary',
    label,
    element('span.track', drawn),
    element('span.took', bar.isMoment ? '' : took),
  );
  if (error && showsError) summary.append(element('span.error', breakable(error)));
  const details = element('details.span', summary, renderFields([...explain(bar), ...bar.fields]));
  details.classList.toggle('exact', isExact);
  details.classList.toggle('earlier', offsetMs < 0);
  details.classList.toggle('later', offsetMs + durationMs > totalMs);
  return details;
}

export function renderFields(fields: Bar['fields']): HTMLElement {
  return element('dl', ...fields.flatMap(([key, value]) => [element('dt', key), element('dd', breakable(value))]));
}

function marksOf({ kind, estimated, error }: Bar): string[] {
  const ofKind = kind === 'request' || kind === 'block' ? 'nested' : kind;
  return [ofKind, ...(estimated ? ['estimated'] : []), ...(error === undefined ? [] : ['failed'])];
}

function explain({ isMoment, offsetMs, durationMs, printedMs, source, joinedBy }: Bar): Bar['fields'] {
  const exact = (ms: number): string => formatDuration(ms, true);
  const why = 'A nested call prints the time until its whole block was logged, not until it ended.';
  const lines = {
    starts: `${offsetMs < 0 ? '-' : '+'}${exact(Math.abs(offsetMs))}`,
    took: !isMoment && exact(durationMs),
    printed: printedMs && `${Math.round(printedMs)}ms. ${why}`,
    from: source,
    'joined by': joinedBy && JOINED_BY[joinedBy],
  };
  return Object.entries(lines).flatMap(([key, value]) => (value ? [[key, value]] : []));
}
