import { lengthOf, overlaps } from '../../../common/periods.ts';
import { counted } from '../../../common/text.ts';
import { formatMs, formatZone } from '../../../common/time.ts';
import { button, element, fill, labelled, select } from '../dom.ts';
import type { Explorer } from '../explorer.ts';
import { zoomTo } from './gestures.ts';
import { describeStall } from './stall-tabs.ts';
import { scaled } from './zoom.ts';

/** The timeline's gestures as controls, for a finger or a keyboard. */
export function createToolbar(explorer: Explorer): HTMLElement {
  const { catalogue } = explorer;
  const { stalls, offsetMs } = catalogue.data;
  const choices = stalls.map((stall): [string, string] => [stall.key, describeStall(catalogue, stall)]);
  const stallPicker = select('Stall', [['', 'Pick a stall, worst first'], ...choices], (key) =>
    explorer.setFact('stall', key || undefined),
  );
  const zoomBy = (factor: number) => () => zoomTo(explorer, scaled(explorer.view, factor), 'zooming');
  const showAll = button('tool', () => zoomTo(explorer, undefined), 'Show all');
  const listView = button('tool', () => explorer.filter({ during: explorer.state.zoom }), 'List this time');
  const length = element('span.note');

  explorer.watch(
    () => [explorer.state.zoom, explorer.state.facts.stall],
    () => {
      const { zoom, facts } = explorer.state;
      stallPicker.value = catalogue.stall(facts.stall)?.key ?? '';
      // A button that is truly disabled would drop the focus.
      for (const tool of [showAll, listView]) tool.ariaDisabled = String(zoom === undefined);
      const { view } = explorer;
      const stallCount = stalls.filter((stall) => overlaps(stall, view)).length;
      const inView = [formatMs(lengthOf(view)), stallCount > 1 && counted(stallCount, 'stall')].filter(Boolean);
      fill(length, `${inView.join(' and ')} in view, in ${formatZone(offsetMs)}`);
    },
  );
  return element(
    'div.controls',
    stalls.length > 0 && stallPicker,
    element(
      'span.tools',
      labelled(button('tool', zoomBy(1 / 2), '+'), 'Zoom in'),
      labelled(button('tool', zoomBy(2), '−'), 'Zoom out'),
      showAll,
      listView,
    ),
    length,
  );
}
