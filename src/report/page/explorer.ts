import { overlaps, periodFrom } from '../../common/periods.ts';
import type { Period } from '../../common/time.ts';
import { Address, type Gesture } from './address.ts';
import { Catalogue } from './catalogue.ts';
import type { Fact, Link, PageData, PageRequest } from './data.ts';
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
  get openRequest(): PageRequest | undefined {
    const { trace } = this.state;
    return trace === undefined ? this.listing.requests[0] : this.catalogue.at(trace);
  }

  /** The time that the timeline shows. */
  get view(): Period {
    return within(this.catalogue.data.extent, this.state.zoom);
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

  /** The first in the new list opens. */
  filter(changes: Partial<State>, gesture?: Gesture): void {
    this.change({ ...changes, trace: undefined }, gesture);
  }

  /** The timeline follows an id to its request. */
  search(text: string): void {
    const [found] = this.#search.byId(text);
    const isOutOfView = found && !overlaps(periodFrom(found), this.view);
    this.filter({ search: text, zoom: isOutOfView ? around(periodFrom(found)) : this.state.zoom }, 'typing');
  }

  /** Keeps the other filters. Without a value, it removes this one. */
  setFact(fact: Fact, value: string | undefined): void {
    const stall = fact === 'stall' ? this.catalogue.stall(value) : undefined;
    const facts = { ...this.state.facts, [fact]: value };
    // These three could only empty a stall's list.
    if (stall)
      this.filter({ facts: { ...facts, kind: undefined, id: undefined }, during: undefined, zoom: around(stall) });
    else this.filter({ facts });
  }

  /** The changes that list just what a table's row counts. */
  targetOf({ fact, value }: Link): Partial<State> {
    const stall = fact === 'stall' ? this.catalogue.stall(value) : undefined;
    return { ...NO_FILTERS, facts: { [fact]: value }, zoom: stall && around(stall) };
  }

  open(request: PageRequest, gesture?: Gesture): void {
    this.change({ trace: this.catalogue.addressOf(request) }, gesture);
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
