import { sum } from '../../common/collections.ts';
import { clipped, spanning } from '../../common/periods.ts';
import { counted } from '../../common/text.ts';
import { columnsOf } from '../format.ts';
import { FIGURES, figuresOf } from '../traffic-row.ts';
import type { Link, Row, Traffic } from './data.ts';
import { card, element, fill, withAttributes } from './dom.ts';
import type { Explorer } from './explorer.ts';
import { type OnFollow, renderTable } from './tables.ts';
import { type SenderRow, sendersDuring } from './traffic-sums.ts';
import { describePeriod, nameOfSender } from './wording.ts';

const ABOUT =
  'Every request of the time in view, with watches and health probes, as klogtrace top counts them. 4xx leaves out the 429s. A 429 from a disruption budget or the limit on events is by design, and no failure. p50 and p99 are latencies, to within 2%.';

/** `top`'s table, for the time that the timeline shows. */
export function createSendersTable(explorer: Explorer, traffic: Traffic, onFollow: OnFollow): HTMLElement {
  const content = element('div');
  const columns = columnsOf([traffic.by === 'user' ? 'User' : 'User agent', ...FIGURES]);
  const { catalogue } = explorer;
  const listed = new Set(
    catalogue.data.requests.flatMap((request) =>
      request.facts.failed
        ? catalogue.valuesOf(request, 'status').map((status) => `${status} ${request.facts.user}`)
        : [],
    ),
  );
  let isWhole = false;
  const onShowAll = (): void => {
    isWhole = true;
  };
  explorer.watch(
    () => [explorer.view.first, explorer.view.last],
    () => {
      const { period, rows } = sendersDuring(traffic, explorer.view);
      const logged = clipped(period, spanning(traffic.covered));
      const total = counted(
        sum(rows, ({ requests }) => requests),
        'request',
      );
      const table = { id: 'traffic', columns, rows: rows.map((row) => rowOf(row, traffic, listed)), omitted: 0 };
      const during = explorer.isZoomed ? period : undefined;
      if (rows.length === 0) return fill(content, element('p.total', 'No request is logged in this time.'));
      fill(
        content,
        element('p.total', `${total} from ${describePeriod(catalogue, logged)}`),
        ...renderTable(table, { explorer, onFollow, during, isWhole, onShowAll }),
      );
    },
  );
  return withAttributes(card('', 'Who sent the traffic', ABOUT, content), { id: 'traffic', tabindex: '-1' });
}

/** A failure has a link if its status and user are `listed`, as a probe's and a watch's are not. */
function rowOf(row: SenderRow, traffic: Traffic, listed: Set<string>): Row {
  const user = traffic.by === 'user' ? traffic.senders[row.sender] : undefined;
  const linkTo = (status: string, count: number): Link | undefined =>
    user && count > 0 && listed.has(`${status} ${user}`) ? { facts: { user, status }, count } : undefined;
  const links: Record<string, Link | undefined> = {
    '>429': linkTo('429', row.throttled),
    '>5xx': linkTo('5xx', row.serverErrors),
  };
  return {
    cells: [nameOfSender(traffic, row.sender), ...figuresOf(row)],
    links: [undefined, ...FIGURES.map((title) => links[title])],
  };
}
