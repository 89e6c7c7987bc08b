import type { PageData } from './data.ts';
import { element } from './dom.ts';

export function renderVerdict({ verdict, evidence, next, logs, notes }: PageData): HTMLElement {
  return element(
    'header',
    element('p.note', 'klogtrace report'),
    element('h1', verdict),
    element('ul', ...evidence.map((line) => element('li', line))),
    next.length > 0 && element('p', element('strong', 'Next: '), next.join(' ')),
    element('div.note.logs', ...logs.map((line) => element('p', line))),
    element('div.note.logs', ...notes.map((line) => element('p', `klogtrace: ${line}`))),
  );
}
