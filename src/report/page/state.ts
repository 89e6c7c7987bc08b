// What the reader has chosen, and its form in the page's address.

import type { Period } from '../../common/time.ts';
import { type Chosen, FACTS } from './data.ts';

export interface Filters {
  facts: Chosen;
  search: string;
  during?: Period;
}

export interface State extends Filters {
  /** Any id of the chosen request. Without one, that is the first in the list. */
  trace?: string;
  isClosed: boolean;
  /** Without one, the timeline shows the stall or incident of the filters, or else all. */
  zoom?: Period;
  isSplit: boolean;
  isInTimeOrder: boolean;
  isExact: boolean;
}

export const NO_FILTERS: Filters = { facts: {}, search: '', during: undefined };

export function toHash(state: Partial<State>): string {
  const { trace, facts = {}, search, during, zoom, isInTimeOrder, isExact, isClosed, isSplit } = state;
  const values = {
    trace,
    ...facts,
    q: search,
    during: during && formatPeriod(during),
    zoom: zoom && formatPeriod(zoom),
    order: isInTimeOrder && 'time',
    exact: isExact && 'yes',
    closed: isClosed && 'yes',
    split: isSplit && 'yes',
  };
  const given = Object.entries(values).flatMap(([key, value]) => (value ? [[key, value]] : []));
  return `#${new URLSearchParams(given)}`;
}

export function fromHash(hash: string): State {
  const values = new URLSearchParams(hash.slice(1));
  if (values.get('failed') !== 'yes') values.delete('failed');
  return {
    trace: values.get('trace') || undefined,
    facts: Object.fromEntries(FACTS.filter((fact) => values.get(fact)).map((fact) => [fact, values.get(fact)])),
    search: values.get('q') ?? '',
    during: parsePeriod(values.get('during')),
    zoom: parsePeriod(values.get('zoom')),
    isInTimeOrder: values.get('order') === 'time',
    isExact: values.get('exact') === 'yes',
    isClosed: values.get('closed') === 'yes',
    isSplit: values.get('split') === 'yes',
  };
}

function formatPeriod({ first, last }: Period): string {
  return `${Math.round(first)}-${Math.round(last)}`;
}

function parsePeriod(text: string | null): Period | undefined {
  const [, first, last] = /^(\d{1,13})-(\d{1,13})$/.exec(text ?? '') ?? [];
  return Number(first) < Number(last) ? { first: Number(first), last: Number(last) } : undefined;
}
