// The lines behind the incident or the condition that the filters name.

import { placeOf } from '../../common/problem.ts';
import { formatCount } from '../../common/text.ts';
import type { Catalogue } from './catalogue.ts';
import type { PageCondition } from './data.ts';
import { breakable, button, element, fill, withAttributes } from './dom.ts';
import type { Explorer } from './explorer.ts';
import { renderLabel } from './story.ts';
import { describePeriod } from './wording.ts';

const MOST_FREEZES = 20;

export function createEvidence(explorer: Explorer): HTMLElement {
  const { catalogue } = explorer;
  const panel = withAttributes(element('section'), { 'aria-label': 'Evidence', tabindex: '-1' });
  explorer.watch(
    () => [explorer.state.facts.incident, explorer.state.facts.condition],
    () => {
      const { facts } = explorer.state;
      const [incident, chosen] = [
        catalogue.incident(facts.condition ?? facts.incident),
        catalogue.condition(facts.condition),
      ];
      panel.hidden = !incident;
      if (!incident) return;
      const { key, harm, verdict, conditions } = incident;
      const isOneOfSeveral = chosen && conditions.length > 1;
      const whose = 'The requests below are its own, and those of what it led to. ';
      const about = isOneOfSeveral
        ? `Step ${conditions.indexOf(chosen) + 1} of ${conditions.length}. ${catalogue.data.requests.length > 0 ? whose : ''}`
        : 'The lines that it rests on.';
      panel.className = `card incident evidence ${harm}`;
      fill(
        panel,
        element('p', renderLabel(incident), ' ', breakable(verdict)),
        element(
          'p.note',
          about,
          isOneOfSeveral && button('link', () => explorer.setFact('incident', key), 'Show all steps'),
        ),
        ...(chosen ? [chosen] : conditions).flatMap((condition) => renderCondition(condition, catalogue)),
      );
    },
  );
  return panel;
}

function renderCondition(condition: PageCondition, catalogue: Catalogue): HTMLElement[] {
  const { summary, lines, freezes } = condition;
  const quotes = lines.map((line) =>
    element(
      'li',
      element('span.note', breakable(placeOf(line))),
      element('span', breakable(line.text), line.note && element('span.note', '  ', breakable(line.note))),
    ),
  );
  const times = freezes.slice(0, MOST_FREEZES).map((freeze) => describePeriod(catalogue, freeze));
  const more = freezes.length > MOST_FREEZES ? `, and ${formatCount(freezes.length - MOST_FREEZES)} more times` : '';
  const extent = `Its bar runs from its first sign to its last: ${describePeriod(catalogue, condition)}.`;
  return [
    element('h3', breakable(summary)),
    element('p.note', times.length > 0 ? `It stood still ${times.join(', ')}${more}.` : extent),
    element('ul.quotes', ...quotes),
  ];
}
