// The incidents for a terminal, each on one screen.

import { placeOf } from '../common/problem.ts';
import { commonDirectory, counted, formatCount, printable, shortenMiddle } from '../common/text.ts';
import type { Findings } from '../model/findings.ts';
import type { Incident, QuotedLine } from '../model/incident.ts';
import { HARMLESS } from './findings.ts';
import { isOfRepeats, toldInFull, worthTelling } from './repeats.ts';
import { wrap } from './terminal.ts';

/** Of those that are not told in full, these get a line each, and the rest a count. */
const MOST_IN_BRIEF = 7;
const MOST_STEPS = 8;
/** The root has most to prove. */
const MOST_QUOTES = { root: 3, effect: 1 };
const NARROWEST_QUOTE = 60;
const LONGEST_PLACE = 60;
const QUOTE_INDENT = ' '.repeat(4);
const STEP_INDENT = ' '.repeat('  13:34:33 '.length);

/** As paragraphs. */
export function renderIncidents(findings: Findings, width: number): string[][] {
  const { incidents } = findings;
  const harmful = worthTelling(incidents).filter(({ harm }) => harm !== 'none');
  const harmless = worthTelling(incidents).filter(
    ({ harm, cause }) => harm === 'none' && (harmful.length === 0 || cause.condition !== 'start-up'),
  );
  const told = toldInFull(incidents);
  const inFull = new Set(told);
  const directory = commonDirectory(
    told.flatMap(({ conditions }) => conditions.flatMap(({ lines }) => lines.map(({ file }) => file))),
  );
  const labelOf = ({ harm }: Incident, index: number): string[] => {
    if (harm === 'none') return ['WORTH KNOWING, THOUGH HARMLESS'];
    return harmful.length > 1 ? [`INCIDENT ${index + 1}`] : [];
  };
  return [
    harmful.length === 0 ? renderCalm(findings, width) : renderCount(incidents, inFull.size),
    ...told.flatMap((incident, index) => renderIncident(incident, labelOf(incident, index), directory, width)),
    renderInBrief(
      'ALSO',
      harmful.filter((incident) => !inFull.has(incident)),
      width,
    ),
    renderInBrief(
      'HARMLESS',
      harmless.filter((incident) => !inFull.has(incident)),
      width,
    ),
  ];
}

function renderCount(incidents: Incident[], shownCount: number): string[] {
  const count = incidents.filter(({ harm }) => harm !== 'none').length;
  const shown = count > shownCount && shownCount > 1 ? `. The ${shownCount} with most impact come first` : '';
  return count > 1 ? [`${formatCount(count)} separate incidents${shown}.`] : [];
}

function renderCalm({ verdict, evidence, next }: Findings, width: number): string[] {
  // The harmless incidents follow in their own words.
  const own = evidence.filter((sentence) => !sentence.startsWith(HARMLESS));
  return [...[verdict, ...own].flatMap((sentence) => wrap(sentence, width, '')), ...renderNext(next, width)];
}

function renderIncident(
  { verdict, summary, conditions, leads, next }: Incident,
  label: string[],
  directory: string,
  width: number,
): string[][] {
  // A lost lease comes last, and is what people ask about.
  const shown = conditions.filter(
    ({ id }, index) => index < MOST_STEPS || (id === 'lease-lost' && index < 2 * MOST_STEPS),
  );
  const quoted = new Set<string>();
  const steps = shown.flatMap(({ id, summary: words, lines }, index) => {
    // A lost lease has its reason on one line, and the loss on the next.
    const most = index === 0 ? MOST_QUOTES.root : MOST_QUOTES.effect + Number(id === 'lease-lost');
    const fresh = lines.filter((line) => !quoted.has(placeOf(line))).slice(0, most);
    for (const line of fresh) quoted.add(placeOf(line));
    const quotes = fresh.flatMap((line) => renderQuote(line, directory, width, index === 0 ? 2 : 1));
    return [...wrap(`  ${words}`, width, STEP_INDENT), ...quotes];
  });
  const left = conditions.length - shown.length;
  const more = left > 0 ? [`  and ${counted(left, 'more step')}, which --json has`] : [];
  return [
    [...label, ...[verdict, ...summary].flatMap((sentence) => wrap(sentence, width, ''))],
    [...steps, ...more],
    leads.flatMap((lead) => wrap(`LEAD  ${lead}`, width, '      ')),
    renderNext(next, width),
  ];
}

/** An error has its reason at its end, so it is the middle that goes. */
function renderQuote(
  { text, note, ...position }: QuotedLine,
  directory: string,
  width: number,
  rows: number,
): string[] {
  const place = `${QUOTE_INDENT}> ${printable(placeOf(position).slice(directory.length))}  `;
  const words = printable(note ? `${text}  ${note}` : text);
  const indent = `${QUOTE_INDENT}>   `;
  // A bundle's paths leave no room beside them.
  if (place.length > LONGEST_PLACE)
    return [place.trimEnd(), indent + shortenMiddle(words, Math.max(NARROWEST_QUOTE, width - indent.length))];
  const room = Math.max(NARROWEST_QUOTE, width - place.length);
  if (rows === 1 || words.length <= room) return [place + shortenMiddle(words, room)];
  const cut = words.lastIndexOf(' ', room) > room / 2 ? words.lastIndexOf(' ', room) : room;
  const rest = words.slice(cut).trimStart();
  const restRoom = Math.max(NARROWEST_QUOTE, width - indent.length);
  return [place + words.slice(0, cut), indent + (rest.length > restRoom ? `…${rest.slice(1 - restRoom)}` : rest)];
}

function renderNext(next: string[], width: number): string[] {
  return next.flatMap((step, index) => wrap(`${index === 0 ? 'NEXT' : '    '}  ${step}`, width, '      '));
}

function renderInBrief(title: string, incidents: Incident[], width: number): string[] {
  const lines = incidents
    .slice(0, MOST_IN_BRIEF)
    .flatMap(({ verdict, summary, harm }) =>
      wrap(
        ['-', verdict, ...(harm === 'none' ? [] : summary.slice(0, 1)), ...summary.filter(isOfRepeats)].join(' '),
        width,
        '  ',
      ),
    );
  const more = incidents.length - MOST_IN_BRIEF;
  return incidents.length > 0
    ? [title, ...lines, ...(more > 0 ? [`- and ${formatCount(more)} more, which --json has`] : [])]
    : [];
}
