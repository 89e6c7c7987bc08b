import { getOrAdd } from '../../common/collections.ts';
import { type Clock, clockFor } from '../format.ts';
import type { Fact, PageData, PageRequest, PageStall } from './data.ts';
import { parseId } from './ids.ts';

/** Looks things up in the page's data. */
export class Catalogue {
  readonly data: PageData;
  readonly clock: Clock;
  readonly #stalls: Map<string, PageStall>;
  readonly #byId = new Map<string, PageRequest[]>();

  constructor(data: PageData) {
    this.data = data;
    this.clock = clockFor(data.extent.first, data.extent.last, data.offsetMs);
    this.#stalls = new Map(data.stalls.map((stall) => [stall.key, stall]));
    for (const request of data.requests) for (const id of request.ids) getOrAdd(this.#byId, id, () => []).push(request);
  }

  withId(text: string): PageRequest[] {
    return this.#byId.get(parseId(text) ?? '') ?? [];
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

  valuesOf(request: PageRequest, fact: Fact): string[] {
    if (fact === 'id') return request.ids;
    const value = fact === 'server' ? this.data.lanes[request.lane]?.label : request.facts[fact];
    return typeof value === 'string' ? [value] : (value ?? []);
  }
}
