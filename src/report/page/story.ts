// What the page leads with: the incidents in words.

import { counted, formatCount } from '../../common/text.ts';
import type { PageCondition, PageData, PageIncident } from './data.ts';
import { breakable, button, element, withAttributes } from './dom.ts';
import type { Explorer } from './explorer.ts';

/** Each gets a line, which opens. */
const MOST_IN_BRIEF = 5;
const HARMS = { failures: 'failures', delays: 'delays', unknown: 'harm unknown', none: 'harmless' };

/** `onChoose` is called when the reader wants the evidence of an incident or a condition. */
export function renderStory(explorer: Explorer, onChoose: () => void): HTMLElement {
  const { data } = explorer.catalogue;
  const { verdict, calm, incidents } = data;
  const harmful = incidents.filter(({ harm }) => harm !== 'none');
  const inFull = incidents.filter(({ isTold }) => isTold === 'in-full').sort((a, b) => Number(a.key) - Number(b.key));
  const hasSeveral = !calm && inFull.length > 1;

  const renderBody = (incident: PageIncident): HTMLElement[] => {
    const choose = (facts: { incident: string } | { condition: string }) => (): void => {
      explorer.filter(explorer.targetOf(facts));
      onChoose();
    };
    const steps = incident.conditions.map((condition) => renderStep(condition, choose({ condition: condition.key })));
    return [
      element('div', ...incident.summary.map((sentence) => element('p', breakable(sentence)))),
      element('ol.chain', ...steps),
      ...incident.leads.map((lead) => labelledLine('Lead', lead)),
      ...incident.next.map((next) => labelledLine('Next', next)),
      button('link', choose({ incident: incident.key }), 'Show all its lines and requests'),
    ];
  };
  const renderInFull = (incident: PageIncident): HTMLElement =>
    element<'article'>(
      `article.card.incident.${incident.harm}`,
      renderLabel(incident),
      (hasSeveral || calm) && element('h2', breakable(incident.verdict)),
      ...renderBody(incident),
    );
  const renderInBrief = (incident: PageIncident): HTMLElement => {
    const summary = element('summary', renderLabel(incident), ' ', breakable(incident.verdict));
    const details = element<'details'>(`details.card.incident.${incident.harm}`, summary);
    details.addEventListener('toggle', () => details.append(...renderBody(incident)), { once: true });
    return details;
  };

  const others = incidents.filter(({ isTold }) => isTold === 'in-brief');
  const unshown = others.slice(MOST_IN_BRIEF);
  const showAll = (): void => {
    const added = unshown.map(renderInBrief);
    more.replaceWith(...added);
    added[0]?.querySelector('summary')?.focus();
  };
  const more = button('link', showAll, `Show ${counted(unshown.length, 'more incident')}`);
  return element(
    'header',
    element('p.note', 'klogtrace report'),
    element('h1', breakable(verdict)),
    hasSeveral && element('p', `That had most impact of ${formatCount(harmful.length)} separate incidents.`),
    calm && element('p', breakable(calm.evidence.join(' '))),
    ...(calm?.next ?? []).map((next) => labelledLine('Next', next)),
    element('div.incidents', ...inFull.map(renderInFull)),
    ...others.slice(0, MOST_IN_BRIEF).map(renderInBrief),
    unshown.length > 0 && more,
    ...renderSnapshot(data),
    ...data.notes.map((line) => element('p.note', breakable(`klogtrace: ${line}`))),
  );
}

export function renderLabel({ key, harm }: PageIncident): HTMLElement {
  return element('span.incident-label', `Incident ${key} · ${HARMS[harm]}`);
}

/** Its summary begins with its time. */
function renderStep({ summary }: PageCondition, onClick: () => void): HTMLElement {
  const [, time = '', words = summary] = /^(\S+) (.*)/s.exec(summary) ?? [];
  const step = button('step', onClick, element('time', time), ' ', breakable(words));
  return element('li', withAttributes(step, { title: 'Show its lines and requests' }));
}

function labelledLine(label: string, text: string): HTMLElement {
  return element('p', element('strong', `${label}: `), breakable(text));
}

function renderSnapshot({ snapshot }: PageData): HTMLElement[] {
  const { notes = [], unseen = [] } = snapshot ?? {};
  const lists = {
    'The cluster also says': notes.map((note) => element('li', breakable(note))),
    'Not seen': unseen.map(({ what, why, command }) =>
      element('li', breakable(`${what}. ${why}`), command && element('pre', command)),
    ),
  };
  return Object.entries(lists).flatMap(([heading, items]) =>
    items.length > 0 ? element('section.card', element('h2', heading), element('ul', ...items)) : [],
  );
}
