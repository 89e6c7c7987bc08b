import { UsageError } from '../common/errors.ts';
import type { Trace } from '../model/trace.ts';
import { idsOf } from '../spans/ids.ts';
import { mergeParts, operationOf } from './operations.ts';

/** A request's other blocks are logged within this many of it. */
const NEARBY_BLOCKS = 1000;
const MOST_MATCHES = 50;

interface Match {
  trace: Trace;
  nearby: Trace[];
  stillToCome: number;
}

/** Picks the requests with a given number, audit id or trace id out of a log, in one pass. */
export class TraceFinder {
  matchCount = 0;
  readonly #id: string;
  readonly #isNumber: boolean;
  readonly #matches: Match[] = [];
  #recent: Trace[] = [];

  constructor(id: string) {
    this.#id = id
      .replace(/^trace\[(\d+)\]:?$/i, '$1')
      .replaceAll('-', '')
      .toLowerCase();
    this.#isNumber = /^\d{1,20}$/.test(this.#id);
    if (!this.#isNumber && !/^[\da-f]{32}$/.test(this.#id)) {
      throw new UsageError(`--trace is "${id}". Give the number in Trace[...], an audit-id or a trace id.`);
    }
  }

  get hasTooMany(): boolean {
    return this.matchCount > MOST_MATCHES;
  }

  add(trace: Trace): void {
    for (const match of this.#matches) if (match.stillToCome-- > 0) match.nearby.push(trace);
    if (this.#recent.push(trace) > 2 * NEARBY_BLOCKS) this.#recent = this.#recent.slice(-NEARBY_BLOCKS);
    const isMatch = this.#id === (this.#isNumber ? trace.number : (trace.auditId ?? idsOf(trace).traceId));
    if (isMatch && ++this.matchCount <= MOST_MATCHES) {
      this.#matches.push({ trace, nearby: [...this.#recent], stillToCome: NEARBY_BLOCKS });
    }
  }

  /** The blocks of each request. There are several where a number repeats across restarts. */
  requests(): [Trace, ...Trace[]][] {
    const requests: [Trace, ...Trace[]][] = [];
    for (const { trace, nearby } of this.#matches) {
      if (requests.some((blocks) => blocks.includes(trace))) continue;
      const own = nearby.filter(({ writer }) => writer === trace.writer);
      const operations = own.map((block) => operationOf(block));
      mergeParts(operations);
      const leads = operations.map((operation) => operation.host ?? operation);
      const lead = leads[own.indexOf(trace)];
      requests.push([trace, ...own.filter((block, index) => block !== trace && leads[index] === lead)]);
    }
    return requests;
  }
}
