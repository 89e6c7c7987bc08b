import { formatMs } from '../../common/time.ts';
import { formatClock, formatDate } from '../../diagnose/format.ts';
import type { Bar, Waterfall } from './data.ts';
import { element, placeBar } from './dom.ts';

export function renderWaterfall(waterfall: Waterfall, offsetMs: number): HTMLElement[] {
  const { name, start, durationMs, number, traceId, place, incomplete, bars } = waterfall;
  const when = `${formatDate(start, offsetMs)} ${formatClock(start, offsetMs)}`;
  const facts = [when, number && `Trace[${number}]`, place, `trace id ${traceId}`].filter(Boolean);
  const key = (className: string, text: string): HTMLElement =>
    element('span', element<'span'>(`span.swatch.bar.${className}`), text);
  return [
    element('h3', name, element('span.took', formatMs(durationMs)), incomplete && element('span.badge', 'incomplete')),
    element('p.note.facts', ...facts.map((fact) => element('span', fact))),
    ...bars.map((bar) => renderBar(bar, Math.max(durationMs, 0.001))),
    element(
      'p.note.legend',
      key('nested', 'measured'),
      key('estimated', 'estimated (~): the log does not fix it'),
      key('failed', 'failed'),
      'Open a row for its fields.',
    ),
    renderFields(bars[0]?.fields ?? []),
  ];
}

function renderBar(bar: Bar, totalMs: number): HTMLElement {
  const { name, kind, depth, offsetMs, durationMs, estimated, error, fields } = bar;
  // The list's rows have the class `request`.
  const marks = [kind === 'request' ? 'block' : kind, estimated && 'estimated', error !== undefined && 'failed']
    .filter(Boolean)
    .join('.');
  const label = element('span.name', name, error !== undefined && element('span.badge.failed', 'failed'));
  label.style.paddingLeft = `${Math.min(depth, 12)}em`;
  const drawn = placeBar(element<'span'>(`span.bar.${marks}`), offsetMs / totalMs, durationMs / totalMs);
  const took = element('span.took', `${estimated ? '~' : ''}${formatMs(durationMs)}`);
  const summary = element('summary', label, element('span.track', drawn), took);
  const details = element('details.span', summary, renderFields([['starts at', `+${formatMs(offsetMs)}`], ...fields]));
  details.open = error !== undefined && kind !== 'block';
  return details;
}

function renderFields(fields: Bar['fields']): HTMLElement {
  return element('dl', ...fields.flatMap(([key, value]) => [element('dt', key), element('dd', value)]));
}
