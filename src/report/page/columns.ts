// The page's long lists travel as columns, with each value once. That leaves a browser less to read.

import { getOrAdd } from '../../common/collections.ts';
import type { Bar, EtcdLog, EtcdMark, Facts, PageData, PageRequest, PageStall, Step, Traffic } from './data.ts';

/** A row's index is -1 where it lacks the key. */
interface Columns<Row> {
  length: number;
  columns: { key: keyof Row; values: unknown[]; indexes: number[] }[];
}

export interface ColumnData extends Omit<PageData, 'requests' | 'stalls' | 'etcd' | 'traffic'> {
  requests: Columns<Omit<PageRequest, 'facts' | 'bars'> & { barCount: number }>;
  /** Of all requests, end to end. */
  bars: Columns<Bar>;
  facts: Columns<Facts>;
  stalls: Columns<PageStall>;
  etcd?: Omit<EtcdLog, 'marks'> & { marks: Columns<EtcdMark> };
  traffic?: Omit<Traffic, 'overall'> & { overall: Columns<Step> };
}

export function inColumns({ requests, stalls, etcd, traffic, ...rest }: PageData): ColumnData {
  return {
    ...rest,
    requests: toColumns(requests.map(({ facts, bars, ...request }) => ({ ...request, barCount: bars.length }))),
    bars: toColumns(requests.flatMap(({ bars }) => bars)),
    facts: toColumns(requests.map(({ facts }) => facts)),
    stalls: toColumns(stalls),
    etcd: etcd && { ...etcd, marks: toColumns(etcd.marks) },
    traffic: traffic && { ...traffic, overall: toColumns(traffic.overall) },
  };
}

export function inRows({ requests, facts, bars, stalls, etcd, traffic, ...rest }: ColumnData): PageData {
  const [allFacts, allBars] = [toRows(facts), toRows(bars)];
  let barsTaken = 0;
  return {
    ...rest,
    requests: toRows(requests).map((request, index) => {
      barsTaken += request.barCount;
      const own = allBars.slice(barsTaken - request.barCount, barsTaken);
      return Object.assign(request, { facts: allFacts[index] ?? {}, bars: own });
    }),
    stalls: toRows(stalls),
    etcd: etcd && { ...etcd, marks: toRows(etcd.marks) },
    traffic: traffic && { ...traffic, overall: toRows(traffic.overall) },
  };
}

function toColumns<Row extends object>(rows: Row[]): Columns<Row> {
  const keys = new Set<keyof Row>();
  for (const row of rows) for (const key in row) keys.add(key);
  const columns = [...keys].map((key) => {
    const values: unknown[] = [];
    const known = new Map<string, number>();
    const indexOf = (value: unknown): number => getOrAdd(known, JSON.stringify(value), () => values.push(value) - 1);
    return { key, indexes: rows.map((row) => (row[key] === undefined ? -1 : indexOf(row[key]))), values };
  });
  return { length: rows.length, columns };
}

function toRows<Row>({ length, columns }: Columns<Row>): Row[] {
  return Array.from({ length }, (_, place) => {
    const row: Partial<Record<keyof Row, unknown>> = {};
    for (const { key, values, indexes } of columns) {
      const index = indexes[place] ?? -1;
      if (index !== -1) row[key] = values[index];
    }
    return row as Row;
  });
}
