import { fromHash, type State, toHash } from './state.ts';

/** Browsers refuse more than about three changes of the address a second. */
const PAUSE_MS = 350;

/** What makes many small changes in a row. Back undoes them together. */
export type Gesture = 'typing' | 'zooming' | 'browsing';

/** Keeps the state in the address bar. */
export class Address {
  #unwritten: State | undefined;
  #gesture: Gesture | undefined;

  constructor(onNavigate: (state: State) => void) {
    addEventListener('hashchange', () => {
      this.#unwritten = undefined;
      this.#gesture = undefined;
      onNavigate(this.read());
    });
  }

  read(): State {
    return fromHash(location.hash);
  }

  write(state: State, gesture: Gesture | undefined): void {
    if (gesture && gesture === this.#gesture) {
      if (!this.#unwritten) setTimeout(() => this.#flush(), PAUSE_MS);
      this.#unwritten = state;
      return;
    }
    this.#flush();
    if (toHash(state) === toHash(this.read())) return;
    history.pushState(null, '', toHash(state));
    this.#gesture = gesture;
  }

  #flush(): void {
    if (this.#unwritten) history.replaceState(null, '', toHash(this.#unwritten));
    this.#unwritten = undefined;
  }
}
