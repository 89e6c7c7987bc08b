import { Heaviest, largestFirst } from '../common/collections.ts';
import { formatMs, MINUTE_MS, type Period, stretchOver } from '../common/time.ts';
import { labelOf } from '../evidence/describe.ts';
import { traceIdOf } from '../model/ids.ts';
import type { IncidentTrace, Traceable } from '../model/incident-trace.ts';
import { handlerOf, type Request } from '../model/request.ts';
import { durationMsOf, periodOf } from '../model/trace.ts';
import { INCIDENT_SERVICE, traceIdOfIncident } from '../spans/incident-spans.ts';
import { UNKNOWN_SERVICE } from '../spans/resource.ts';
import { linkBase } from './jaeger.ts';

const SEARCH_MARGIN_MS = MINUTE_MS;
/** Jaeger's search page fetches every result whole. */
const MOST_RESULTS = 1500;
const MOST_SERVICES = 5;

export interface Link {
  title: string;
  url: string;
}

/** Learns from a log's traces where in Jaeger to look for them. */
export class Links {
  lastTraceId: string | undefined;
  readonly #period: Period = { first: Infinity, last: -Infinity };
  readonly #slowest = new Heaviest<Request>(1);
  readonly #tracesByService = new Map<string, number>();
  /** Most impact first. */
  readonly #incidents: IncidentTrace[] = [];
  #incidentCount = 0;

  add({ requests, incidents }: Traceable, serviceName: string | undefined): void {
    for (const request of requests) {
      const { lead } = request;
      const service = serviceName ?? (lead.origin.service || UNKNOWN_SERVICE);
      stretchOver(this.#period, periodOf(lead));
      this.#slowest.add(request, lead.longRunning ? 0 : lead.root.end);
      this.#tracesByService.set(service, (this.#tracesByService.get(service) ?? 0) + 1);
    }
    const lastRequest = requests.at(-1);
    if (lastRequest) this.lastTraceId = traceIdOf(lastRequest);
    for (const incident of incidents) {
      stretchOver(this.#period, incident);
      if (this.#incidentCount++ === 0) this.#incidents.push(incident);
      this.lastTraceId = traceIdOfIncident(incident);
    }
  }

  /** The one to open comes first: the worst incident, unless that did no harm and there are requests to see. */
  into(ui: URL): Link[] {
    const ofIncidents = this.#toIncidents(ui);
    const ofRequests = this.#toRequests(ui);
    return this.#incidents[0]?.harm === 'none' ? [...ofRequests, ...ofIncidents] : [...ofIncidents, ...ofRequests];
  }

  #toIncidents(ui: URL): Link[] {
    const [worst] = this.#incidents;
    if (!worst) return [];
    const count = this.#incidentCount;
    const title = `${count > 1 ? 'Worst incident' : 'Incident'} (${worst.title})`;
    const links = [{ title, url: traceUrl(ui, traceIdOfIncident(worst)) }];
    return count === 1 ? links : [...links, this.#search(ui, INCIDENT_SERVICE, count)];
  }

  #toRequests(ui: URL): Link[] {
    const [slowest] = this.#slowest.list();
    if (!slowest) return [];
    const busiest = largestFirst(this.#tracesByService, ([, count]) => count);
    const searches = busiest.slice(0, MOST_SERVICES).map(([service, count]) => this.#search(ui, service, count));
    const title = `Slowest (${formatMs(durationMsOf(slowest.lead.root))}, ${labelOf(handlerOf(slowest))})`;
    return [...searches, { title, url: traceUrl(ui, traceIdOf(slowest)) }];
  }

  #search(ui: URL, service: string, count: number): Link {
    const query = this.#queryFor(service, Math.min(count, MOST_RESULTS));
    return { title: `Traces of ${service}`, url: `${linkBase(ui)}/search?${query}` };
  }

  /** Jaeger's own default, the last hour, shows nothing of an older log. */
  #queryFor(service: string, limit: number): URLSearchParams {
    const micros = (ms: number): string => `${Math.round(ms)}000`;
    const [start, end] = [micros(this.#period.first - SEARCH_MARGIN_MS), micros(this.#period.last + SEARCH_MARGIN_MS)];
    return new URLSearchParams({ service, start, end, lookback: 'custom', limit: String(limit) });
  }
}

function traceUrl(ui: URL, traceId: string): string {
  return `${linkBase(ui)}/trace/${traceId}`;
}
