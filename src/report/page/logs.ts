import type { PageData } from './data.ts';
import { breakable, card, element } from './dom.ts';

export function renderLogs({ logs, caveats }: PageData): HTMLElement {
  const lines = logs.map((line) => element('p', breakable(line)));
  return card('', 'The logs', caveats.join(' '), element('div.logs', ...lines));
}
