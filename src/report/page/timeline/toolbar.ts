import { lengthOf } from '../../../common/periods.ts';
import { counted } from '../../../common/text.ts';
import { formatMs, formatZone } from '../../../common/time.ts';
import type { Catalogue } from '../catalogue.ts';
import type { PageStall } from '../data.ts';
import { button, element, fill, labelled, select } from '../dom.ts';
import type { Explorer } from '../explorer.ts';
import { scaled } from './zoom.ts';

/** The worst. A search finds any other. */
const MOST_STALLS = 200;

/** The timeline's gestures as controls, for a finger or a keyboard. */
export function createToolbar(explorer: Explorer): HTMLElement {
  const { catalogue } = explorer;
  const { stalls, offsetMs, requests } = catalogue.data;
  const choices = stalls
    .slice(0, MOST_STALLS)
    .map((stall): [string, string] => [stall.key, describeStall(catalogue, stall)]);
  const stallPicker = select('Stall', [['', 'Pick a stall, worst first'], ...choices], (key) =>
    explorer.setFact('stall', key || undefined),
  );
  const zoomBy = (factor: number) => () => explorer.zoomTo(scaled(explorer.view, factor), 'zooming');
  // A button that is truly disabled would drop the focus.
  const whileZoomed = (text: string, act: () => void): HTMLElement =>
    button('tool', () => explorer.isZoomed && act(), text);
  const showAll = whileZoomed('Show all', () => explorer.zoomTo(undefined));
  const listView = whileZoomed('List this time', () => explorer.filter({ during: explorer.view }));
  const length = element('span.note.in-view');

  explorer.watch(
    () => [explorer.view.first, explorer.view.last, explorer.state.facts.stall],
    () => {
      stallPicker.value = catalogue.stall(explorer.state.facts.stall)?.key ?? '';
      for (const tool of [showAll, listView]) tool.ariaDisabled = String(!explorer.isZoomed);
      fill(length, `${formatMs(lengthOf(explorer.view))} in view, in ${formatZone(offsetMs)}`);
    },
  );
  return element(
    'div.controls',
    element(
      'span.tools',
      labelled(button('tool', zoomBy(1 / 2), '+'), 'Zoom in'),
      labelled(button('tool', zoomBy(2), '−'), 'Zoom out'),
      showAll,
      requests.length > 0 && listView,
    ),
    stalls.length > 0 && stallPicker,
    length,
  );
}

function describeStall({ clock }: Catalogue, stall: PageStall): string {
  const { title, cause, operations, first } = stall;
  return `${title}: ${cause}, ${counted(operations, 'request')} in ${formatMs(lengthOf(stall))} from ${clock(first)}`;
}
