import { getOrAdd } from '../../common/collections.ts';
import type { Period } from '../../common/time.ts';
import { type Clock, clockFor } from '../format.ts';
import type { Chosen, Fact, PageCondition, PageData, PageIncident, PageRequest, PageStall } from './data.ts';
import { parseId } from './ids.ts';

/** Looks things up in the page's data. */
export class Catalogue {
  readonly data: PageData;
  readonly clock: Clock;
  readonly hasQuickFailures: boolean;
  /** No request was slow, or none is logged, so the findings count etcd's own records. */
  readonly isEtcdAlone: boolean;
  readonly #incidents: Map<string, PageIncident>;
  readonly #stalls: Map<string, PageStall>;
  readonly #freezes = new Map<number, Period[]>();

  constructor(data: PageData) {
    this.data = data;
    this.clock = clockFor(data.extent.first, data.extent.last, data.offsetMs);
    this.hasQuickFailures = data.requests.some(({ facts }) => facts.speed === 'quick');
    this.isEtcdAlone = data.requests.every(({ lane }) => data.lanes[lane]?.isEtcd);
    this.#incidents = new Map(data.incidents.map((incident) => [incident.key, incident]));
    this.#stalls = new Map(data.stalls.map((stall) => [stall.key, stall]));
  }

  withId(text: string): PageRequest[] {
    const id = parseId(text);
    return id ? this.data.requests.filter(({ ids }) => ids.includes(id)) : [];
  }

  /** A client can give its retries one audit id. The second of them is then `ID.2`. */
  addressOf(request: PageRequest): string {
    const [id] = request.ids;
    const place = this.withId(id).indexOf(request);
    return place > 0 ? `${id}.${place + 1}` : id;
  }

  at(address: string): PageRequest | undefined {
    const [id = '', place = 1] = address.trim().split('.');
    return this.withId(id)[Number(place) - 1];
  }

  stall(key: string | undefined): PageStall | undefined {
    return this.#stalls.get(key ?? '');
  }

  /** By its own key, or that of one of its conditions. */
  incident(key: string | undefined): PageIncident | undefined {
    return this.#incidents.get(key?.split('.')[0] ?? '');
  }

  condition(key: string | undefined): PageCondition | undefined {
    return this.incident(key)?.conditions.find((condition) => condition.key === key);
  }

  /** The time that these facts are about. A condition is best seen with its whole chain. */
  periodOf({ stall, condition, incident }: Chosen): Period | undefined {
    return this.stall(stall) ?? this.incident(condition ?? incident);
  }

  freezesOn(lane: number): Period[] {
    return getOrAdd(this.#freezes, lane, () =>
      this.data.incidents
        .flatMap(({ conditions }) => conditions)
        .flatMap(({ lanes, freezes }) => (lanes.includes(lane) ? freezes : [])),
    );
  }

  valuesOf(request: PageRequest, fact: Fact): string[] {
    if (fact === 'id') return request.ids;
    if (fact === 'status' && request.facts.status) return [request.facts.status, `${request.facts.status[0]}xx`];
    const value = fact === 'server' ? this.data.lanes[request.lane]?.label : request.facts[fact];
    return typeof value === 'string' ? [value] : (value ?? []);
  }
}
