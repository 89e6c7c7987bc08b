import { UsageError } from '../common/errors.ts';
import { type Request, tracesIn } from '../model/request.ts';
import type { Trace } from '../model/trace.ts';
import { idsOf, traceIdOf } from '../spans/ids.ts';

const MOST_DRAWN = 50;

/** Picks the requests with a given number, audit id or trace id out of a log. A number can repeat across restarts. */
export class TraceFinder {
  matchCount = 0;
  readonly requests: Request[] = [];
  readonly #isMatch: (trace: Trace, request: Request) => boolean;

  constructor(given: string) {
    const bare = given.replace(/^trace\[(\d+)\]:?$/i, '$1');
    const id = bare.replaceAll('-', '').toLowerCase();
    if (/^\d{1,20}$/.test(id)) this.#isMatch = ({ number }) => number === id;
    else if (/^[\da-f]{32}$/.test(id))
      this.#isMatch = (trace, request) => idsOf(trace).traceId === id || traceIdOf(request) === id;
    else throw new UsageError(`--trace is "${given}". Give the number in Trace[...], an audit-id or a trace id.`);
  }

  add(request: Request): void {
    const isMatch = tracesIn(request).some((trace) => this.#isMatch(trace, request));
    if (isMatch && ++this.matchCount <= MOST_DRAWN) this.requests.push(request);
  }
}
