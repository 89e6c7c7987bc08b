import { fromHash, type State, toHash } from './state.ts';

/** Browsers refuse more than about three changes of the address a second. */
const PAUSE_MS = 350;

/** A `step` is one that Back undoes. Typing, scrolling and moving through the list only `adjust`. */
export type Move = 'step' | 'adjust';

/** Keeps the state in the address bar. */
export class Address {
  #unwritten: State | undefined;

  constructor(onNavigate: (state: State) => void) {
    addEventListener('hashchange', () => {
      this.#unwritten = undefined;
      onNavigate(this.read());
    });
  }

  read(): State {
    return fromHash(location.hash);
  }

  write(state: State, move: Move): void {
    if (move === 'adjust') {
      if (!this.#unwritten) setTimeout(() => this.#flush(), PAUSE_MS);
      this.#unwritten = state;
      return;
    }
    this.#flush();
    if (toHash(state) !== toHash(this.read())) history.pushState(null, '', toHash(state));
  }

  #flush(): void {
    if (this.#unwritten) history.replaceState(null, '', toHash(this.#unwritten));
    this.#unwritten = undefined;
  }
}
