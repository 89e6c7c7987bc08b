import { constants, deflateRawSync, inflateRawSync } from 'node:zlib';

const BATCH_LENGTH = 1_000_000;

/** Holds many JSON values in little memory, for when it is known only later which of them are wanted. */
export class PackedList<T> {
  readonly #batches: { bytes: Buffer; count: number }[] = [];
  #open: string[] = [];
  #openLength = 0;

  /** Returns the length of its JSON. */
  add(value: T): number {
    const json = JSON.stringify(value);
    this.#open.push(json);
    this.#openLength += json.length;
    if (this.#openLength >= BATCH_LENGTH) this.#pack();
    return json.length;
  }

  *[Symbol.iterator](): Generator<T> {
    this.#pack();
    for (const { bytes } of this.#batches) for (const line of linesIn(bytes)) yield JSON.parse(line);
  }

  /** Gives each ticket with the value at its index, in the list's order. */
  *pick<Ticket extends { index: number }>(tickets: Iterable<Ticket>): Generator<[Ticket, T]> {
    this.#pack();
    const byIndex = new Map(Array.from(tickets, (ticket) => [ticket.index, ticket]));
    let first = 0;
    for (const { bytes, count } of this.#batches) {
      const wanted = Array.from({ length: count }, (_, place) => byIndex.get(first + place)).filter(
        (each) => each !== undefined,
      );
      const lines = wanted.length > 0 ? linesIn(bytes) : [];
      for (const ticket of wanted) yield [ticket, JSON.parse(lines[ticket.index - first] ?? '')];
      first += count;
    }
  }

  #pack(): void {
    if (this.#open.length === 0) return;
    const bytes = deflateRawSync(this.#open.join('\n'), { level: constants.Z_BEST_SPEED });
    this.#batches.push({ bytes, count: this.#open.length });
    this.#open = [];
    this.#openLength = 0;
  }
}

function linesIn(bytes: Buffer): string[] {
  return inflateRawSync(bytes).toString().split('\n');
}
