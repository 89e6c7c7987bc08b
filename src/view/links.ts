import { Heaviest, largestFirst } from '../common/collections.ts';
import { formatMs, MINUTE_MS } from '../common/time.ts';
import { labelOf } from '../evidence/describe.ts';
import { traceIdOf } from '../model/ids.ts';
import { handlerOf, type Request } from '../model/request.ts';
import { durationMsOf, endMsOf, startMsOf } from '../model/trace.ts';
import { UNKNOWN_SERVICE } from '../spans/resource.ts';
import { linkBase } from './jaeger.ts';

const SEARCH_MARGIN_MS = MINUTE_MS;
/** Jaeger's search page fetches every result whole. */
const MOST_RESULTS = 1500;
const MOST_SERVICES = 5;

/** Learns from a log's traces where in Jaeger to look for them. */
export class Links {
  last: Request | undefined;
  #startMs = Infinity;
  #endMs = -Infinity;
  readonly #slowest = new Heaviest<Request>(1);
  readonly #tracesByService = new Map<string, number>();

  add(request: Request, service = request.lead.origin.service || UNKNOWN_SERVICE): void {
    const { lead: trace } = request;
    this.#startMs = Math.min(this.#startMs, startMsOf(trace));
    this.#endMs = Math.max(this.#endMs, endMsOf(trace));
    this.#slowest.add(request, trace.longRunning ? 0 : trace.root.end);
    this.last = request;
    this.#tracesByService.set(service, (this.#tracesByService.get(service) ?? 0) + 1);
  }

  /** A search for each of the busiest services, and then the slowest trace. */
  into(ui: URL): { title: string; url: string }[] {
    const [slowest] = this.#slowest.list();
    if (!slowest) return [];
    const micros = (ms: number): string => `${Math.round(ms)}000`;
    // Jaeger's own default, the last hour, shows nothing of an older log.
    const range = { start: micros(this.#startMs - SEARCH_MARGIN_MS), end: micros(this.#endMs + SEARCH_MARGIN_MS) };
    const busiest = largestFirst(this.#tracesByService, ([, count]) => count).slice(0, MOST_SERVICES);
    const searches = busiest.map(([service, count]) => {
      const limit = String(Math.min(count, MOST_RESULTS));
      const query = new URLSearchParams({ service, ...range, lookback: 'custom', limit });
      return { title: `Traces of ${service}`, url: `${linkBase(ui)}/search?${query}` };
    });
    const title = `Slowest (${formatMs(durationMsOf(slowest.lead.root))}, ${labelOf(handlerOf(slowest))})`;
    return [...searches, { title, url: `${linkBase(ui)}/trace/${traceIdOf(slowest)}` }];
  }
}
