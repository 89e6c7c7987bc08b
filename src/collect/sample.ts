// One reading of an API server's /metrics.

import parse from 'parse-prometheus-text-format';
import { type Period, SECOND_MS } from '../common/time.ts';

export type Labels = Record<string, string | undefined>;

/** Some of one metric's series, and the label by whose values they are summed. */
export interface Counter {
  metric: string;
  by?: string;
  where?(labels: Labels): boolean;
}

export class Sample {
  /** From the call to its answer. */
  readonly taken: Period;
  readonly #series: Map<string, { value: string; labels?: Labels }[]>;

  /** Without the comments, which would have the library merge a histogram's series and lose their labels. */
  constructor(lines: string[], taken: Period) {
    this.taken = taken;
    // A histogram's three metrics take turns, and the library ends a metric at the next one's first line.
    const text = `${lines.toSorted().join('\n')}\n`;
    this.#series = new Map(parse(text).map(({ name, metrics }) => [name, metrics]));
  }

  /** It tells one replica from another, and a server from itself before a restart. */
  get startMs(): number | undefined {
    const seconds = this.totals({ metric: 'process_start_time_seconds' }).get('');
    return seconds && seconds * SECOND_MS;
  }

  totals({ metric, by = '', where }: Counter): Map<string, number> {
    const totals = new Map<string, number>();
    for (const { value, labels = {} } of this.#series.get(metric) ?? []) {
      const key = labels[by] ?? '';
      if (where?.(labels) !== false) totals.set(key, (totals.get(key) ?? 0) + (Number(value) || 0));
    }
    return totals;
  }

  /** A histogram's first bound that is at least this. Each has its own. */
  boundFrom(histogram: string, seconds: number): number {
    const bounds = [...this.totals({ metric: `${histogram}_bucket`, by: 'le' }).keys()].map(Number);
    return Math.min(...bounds.filter((bound) => bound >= seconds));
  }
}
