import { lengthOf, overlaps, periodFrom } from '../../common/periods.ts';
import type { Period } from '../../common/time.ts';
import { Address, type Gesture } from './address.ts';
import { Catalogue } from './catalogue.ts';
import type { Chosen, Fact, PageData, PageRequest } from './data.ts';
import { type Listing, listRequests } from './listing.ts';
import { Search } from './search.ts';
import { NO_FILTERS, type State, toHash } from './state.ts';
import { around, within } from './timeline/zoom.ts';

/** The one state that the filters, the timeline, the list and the open request all show, and what changes it. */
export class Explorer {
  readonly catalogue: Catalogue;
  state: State;
  listing: Listing;
  readonly #search: Search;
  readonly #address = new Address((state) => this.#show(state));
  readonly #watchers: (() => void)[] = [];

  constructor(data: PageData) {
    this.catalogue = new Catalogue(data);
    this.#search = new Search(this.catalogue);
    this.state = this.#address.read();
    this.listing = this.#list(this.state);
  }

  /** The address can name one that the filters hide, or none that there is. */
  get chosenRequest(): PageRequest | undefined {
    const { trace } = this.state;
    return trace === undefined ? this.listing.requests[0] : this.catalogue.at(trace);
  }

  get openRequest(): PageRequest | undefined {
    return this.state.isClosed ? undefined : this.chosenRequest;
  }

  /** The stall or the incident that the filters name. */
  get focus(): Period | undefined {
    return this.catalogue.periodOf(this.state.facts);
  }

  /** The time that the timeline shows. */
  get view(): Period {
    const { focus } = this;
    return within(this.catalogue.data.extent, this.state.zoom ?? (focus && around(focus)));
  }

  get isZoomed(): boolean {
    return lengthOf(this.view) < lengthOf(this.catalogue.data.extent);
  }

  /** Without a view, it shows all. */
  zoomTo(view: Period | undefined, gesture?: Gesture): void {
    const { extent } = this.catalogue.data;
    const isAll = !view || lengthOf(view) >= lengthOf(extent);
    this.change({ zoom: isAll && !this.focus ? undefined : within(extent, view) }, gesture);
  }

  /** Calls `render` now, and again whenever one of the values that `inputs` gives has changed. */
  watch(inputs: () => unknown[], render: () => void): void {
    let rendered = inputs();
    render();
    this.#watchers.push(() => {
      const current = inputs();
      if (current.every((input, index) => input === rendered[index])) return;
      rendered = current;
      render();
    });
  }

  change(changes: Partial<State>, gesture?: Gesture): void {
    const state = { ...this.state, ...changes };
    this.#address.write(state, gesture);
    this.#show(state);
  }

  /** The first in the new list is chosen. */
  filter(changes: Partial<State>, gesture?: Gesture): void {
    this.change({ ...changes, trace: undefined }, gesture);
  }

  /** The timeline follows an id to its request. */
  search(text: string): void {
    const [found] = this.#search.byId(text);
    const isOutOfView = found && !overlaps(periodFrom(found), this.view);
    const zoom = isOutOfView ? around(periodFrom(found)) : this.state.zoom;
    this.filter({ search: text, zoom, isClosed: this.state.isClosed && !found }, 'typing');
  }

  /** Keeps the other filters. Without a value, it removes this one. */
  setFact(fact: Fact, value: string | undefined): void {
    const period = this.catalogue.periodOf({ [fact]: value });
    // These could only empty the list of a stall or an incident.
    const rivals = { kind: undefined, id: undefined, stall: undefined, incident: undefined, condition: undefined };
    const facts = { ...this.state.facts, ...(period && rivals), [fact]: value };
    this.filter(period ? { facts, during: undefined, zoom: around(period) } : { facts });
  }

  /** The changes that list just the requests with these facts. */
  targetOf(facts: Chosen, during?: Period): Partial<State> {
    const period = during ? undefined : this.catalogue.periodOf(facts);
    const speed = this.catalogue.hasQuickFailures ? facts.speed : undefined;
    const zoom = during ? this.state.zoom : period && around(period);
    return { ...NO_FILTERS, facts: { ...facts, speed }, during, zoom, ...(facts.id && { isClosed: false }) };
  }

  open(request: PageRequest, gesture?: Gesture): void {
    this.change({ trace: this.catalogue.addressOf(request), isClosed: false }, gesture);
  }

  #show(state: State): void {
    if (listKeyOf(state) !== listKeyOf(this.state)) this.listing = this.#list(state);
    this.state = state;
    for (const watcher of this.#watchers) watcher();
  }

  #list(state: State): Listing {
    const listing = listRequests(this.catalogue, this.#search, state);
    if (state.isInTimeOrder) listing.requests.sort((a, b) => a.start - b.start);
    return listing;
  }
}

function listKeyOf({ facts, search, during, isInTimeOrder }: State): string {
  return toHash({ facts, search, during, isInTimeOrder });
}
