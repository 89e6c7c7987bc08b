import { printable, shorten } from '../common/text.ts';
import { clamp, formatMs } from '../common/time.ts';
import { formatMoment } from './format.ts';
import type { Bar, Waterfall } from './page/data.ts';
import { wrap } from './terminal.ts';

const WIDEST_NAME = 56;
const NUMBERS_WIDTH = 20;
const NARROWEST_BAR = 20;

export function renderWaterfall(waterfall: Waterfall, offsetMs: number, width: number): string {
  const { name, start, durationMs, number, traceId, place, incomplete, bars } = waterfall;
  const names = bars.map((bar) => shorten('  '.repeat(Math.min(bar.depth, 12)) + printable(bar.name), WIDEST_NAME));
  const nameWidth = names.reduce((widest, { length }) => Math.max(widest, length), 0);
  const barWidth = Math.max(NARROWEST_BAR, width - nameWidth - NUMBERS_WIDTH - 2);
  const when = formatMoment(start, offsetMs);

  const lines = [
    printable(`${name}  ${formatMs(durationMs)}  ${when}${incomplete ? '  (incomplete: lines are missing)' : ''}`),
    printable(`${number && `Trace[${number}]  `}${place}  trace id ${traceId}`),
    ...wrap((bars[0]?.fields ?? []).map(([key, value]) => `${key}=${shorten(value, 200)}`).join('  '), width, ''),
    '',
    `${'SPAN'.padEnd(nameWidth)}  ${'START'.padStart(7)}  ${'TOOK'.padStart(7)}`,
    ...bars.flatMap((bar, index) => {
      const took = `${bar.estimated && !bar.isLengthMeasured ? '~' : ''}${formatMs(bar.durationMs)}`;
      const numbers = `${`+${formatMs(Math.round(bar.offsetMs))}`.padStart(7)}  ${took.padStart(7)}`;
      const row = `${names[index]?.padEnd(nameWidth)}  ${numbers}  |${draw(bar, durationMs, barWidth)}|`;
      // A block repeats the error of its step.
      const isEchoed =
        bar.source !== undefined && bars.some(({ depth, error }) => depth > bar.depth && error === bar.error);
      return bar.error && !isEchoed ? [row, ...wrap(`    error: ${bar.error}`, width, '      ')] : row;
    }),
  ];
  if (bars.some(({ estimated }) => estimated)) lines.push('', '~ and ░: the log does not fix this start or end.');
  return `${lines.join('\n')}\n`;
}

function draw({ offsetMs, durationMs, estimated }: Bar, totalMs: number, width: number): string {
  const scale = totalMs > 0 ? width / totalMs : 0;
  const from = clamp(Math.round(offsetMs * scale), 0, width - 1);
  const length = clamp(Math.round((offsetMs + durationMs) * scale), from, width) - from;
  const bar = length === 0 ? '▏' : (estimated ? '░' : '█').repeat(length);
  return (' '.repeat(from) + bar).padEnd(width);
}
