import { Heaviest, largestFirst, sum } from '../common/collections.ts';
import { counted, formatCount } from '../common/text.ts';
import { formatMs, MINUTE_MS, type Period, stretchOver } from '../common/time.ts';
import { labelOf } from '../evidence/describe.ts';
import { idsOf, traceIdOf } from '../model/ids.ts';
import type { IncidentTrace, Traceable } from '../model/incident-trace.ts';
import { handlerOf, type Request } from '../model/request.ts';
import { durationMsOf, periodOf } from '../model/trace.ts';
import { INCIDENT_SERVICE, traceIdOfIncident } from '../spans/incident-spans.ts';
import { UNKNOWN_SERVICE } from '../spans/resource.ts';
import { linkBase } from './jaeger.ts';

const SEARCH_MARGIN_MS = MINUTE_MS;
/** Jaeger's search page fetches every result whole. */
const MOST_RESULTS = 1500;
/** Each adds 41 characters to a link that is printed. */
const MOST_LISTED = 20;
const MOST_SERVICES = 5;

/** A Jaeger that was started for this run has no other traces. */
export type Whose = 'own' | 'shared';

export interface Link {
  title: string;
  url: string;
}

/** Learns from a log's traces where in Jaeger to look for them. */
export class Links {
  lastTraceId: string | undefined;
  readonly #period: Period = { first: Infinity, last: -Infinity };
  readonly #slowest = new Heaviest<Request>(MOST_LISTED);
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
      if (this.#incidentCount++ < MOST_LISTED) this.#incidents.push(incident);
      this.lastTraceId = traceIdOfIncident(incident);
    }
  }

  /** The one to open comes first: the worst incident, unless that did no harm and there are requests to see. */
  into(ui: URL, whose: Whose): Link[] {
    const ofIncidents = this.#toIncidents(ui, whose);
    const ofRequests = this.#toRequests(ui, whose);
    return this.#incidents[0]?.harm === 'none' ? [...ofRequests, ...ofIncidents] : [...ofIncidents, ...ofRequests];
  }

  #toIncidents(ui: URL, whose: Whose): Link[] {
    const [worst] = this.#incidents;
    if (!worst) return [];
    const count = this.#incidentCount;
    const title = `${count > 1 ? 'Worst incident' : 'Incident'} (${worst.title})`;
    const links = [{ title, url: traceUrl(ui, traceIdOfIncident(worst)) }];
    const failed = worst.worstRequests.find(({ hasFailed }) => hasFailed);
    if (failed) links.push({ title: 'A request that failed in it', url: traceUrl(ui, idsOf(failed).traceId) });
    if (count === 1) return links;
    if (whose === 'own') return [...links, this.#search(ui, INCIDENT_SERVICE, count)];
    const ids = this.#incidents.map((incident) => traceIdOfIncident(incident));
    return [
      ...links,
      { title: someOf(ids, 'worst', count, 'incident'), url: this.#listUrl(ui, INCIDENT_SERVICE, ids) },
    ];
  }

  #toRequests(ui: URL, whose: Whose): Link[] {
    const listed = this.#slowest.list();
    const busiest = largestFirst(this.#tracesByService, ([, count]) => count);
    const [[slowest], [mainService = ''] = []] = [listed, busiest[0]];
    if (!slowest) return [];
    const ids = listed.map((request) => traceIdOf(request));
    const total = sum(busiest, ([, count]) => count);
    const searches =
      whose === 'own'
        ? busiest.slice(0, MOST_SERVICES).map(([service, count]) => this.#search(ui, service, count))
        : [{ title: someOf(ids, 'slowest', total, 'trace'), url: this.#listUrl(ui, mainService, ids) }];
    const title = `Slowest (${formatMs(durationMsOf(slowest.lead.root))}, ${labelOf(handlerOf(slowest))})`;
    return [...searches, { title, url: traceUrl(ui, traceIdOf(slowest)) }];
  }

  #search(ui: URL, service: string, count: number): Link {
    const query = this.#queryFor(service, Math.min(count, MOST_RESULTS));
    return { title: `Traces of ${service}`, url: `${linkBase(ui)}/search?${query}` };
  }

  /**
   * No span says which run sent it, so only ids tell this run's traces from other logs' of the same time. Jaeger shows
   * just those, and fills its search form from the rest.
   */
  #listUrl(ui: URL, service: string, traceIds: string[]): string {
    const query = this.#queryFor(service, MOST_RESULTS);
    for (const traceId of new Set(traceIds)) query.append('traceID', traceId);
    return `${linkBase(ui)}/search?${query}`;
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

/** `The 20 slowest of 183 traces` */
function someOf({ length }: string[], which: string, total: number, noun: string): string {
  return `The ${length < total ? `${formatCount(length)} ${which} of ` : ''}${counted(total, noun)}`;
}
