// A block as one JSON list of plain values. V8's serialiser spends most of its time on the keys of objects and maps, and a
// block has over a hundred of them.

import { intern, MOST_NAMES } from '../common/collections.ts';
import type { LogTime, RecordOf } from '../model/record.ts';
import type { BlockNode, BlockTrace } from '../model/trace.ts';
import { NO_FIELDS } from '../parse/block.ts';

/** What the blocks of a log have in common is kept here, and stands in each as a number. */
export class FlatBlocks {
  readonly #numbers = new Map<string, number>();
  readonly #names: string[] = [];
  /** The block that is being restored, and how far. */
  #flat: unknown[] = [];
  #at = 0;

  /** The parts stand in the order in which `restore` reads them. */
  flatten({ trace, time }: RecordOf<'trace'>): string {
    const { request, origin, position, start } = trace;
    const name = (text: string | undefined): unknown => this.#numberOf(text);
    const flat: unknown[] = [trace.number, name(trace.dialect), trace.identity, trace.auditId, trace.incomplete];
    flat.push(request !== undefined);
    if (request) flat.push(name(request.method), request.path, name(request.resource));
    flat.push(trace.longRunning, origin, name(trace.writer), name(position.file), position.line);
    flat.push(start.ms, start.nanos, trace.offsetMs, name(trace.zone));
    this.#flattenNode(trace.root, flat);
    flat.push(trace.run, time !== undefined);
    if (time) flat.push(time.ms, time.offsetMs, name(time.zone), time.guessed, time.open !== undefined);
    if (time?.open) flat.push(time.open.clockMs, time.open.lacksYear);
    return JSON.stringify(flat);
  }

  restore(flat: string): RecordOf<'trace'> {
    this.#flat = JSON.parse(flat);
    this.#at = 0;
    const trace: BlockTrace = {
      number: this.#next(),
      dialect: this.#nextName(),
      identity: this.#next(),
      auditId: this.#next(),
      incomplete: this.#next(),
      request: this.#next() ? { method: this.#nextName(), path: this.#next(), resource: this.#nextName() } : undefined,
      longRunning: this.#next(),
      origin: this.#next(),
      writer: this.#nextName(),
      position: { file: this.#nextName(), line: this.#next() },
      start: { ms: this.#next(), nanos: this.#next() },
      offsetMs: this.#next(),
      zone: this.#nextName(),
      root: this.#nextNode(),
    };
    const run = this.#next<number | undefined>();
    if (run !== undefined) trace.run = run;
    const time = this.#next() ? this.#nextTime() : undefined;
    return { kind: 'trace', trace, writer: trace.writer, origin: trace.origin, time, position: trace.position };
  }

  #flattenNode(node: BlockNode, flat: unknown[]): void {
    flat.push(this.#numberOf(node.kind), this.#numberOf(node.name), node.fields.size);
    for (const [key, value] of node.fields) flat.push(this.#numberOf(key), value);
    flat.push(node.start, node.end, node.estimated, node.error, node.printedDuration, node.children.length);
    for (const child of node.children) this.#flattenNode(child, flat);
  }

  #nextNode(): BlockNode {
    const node: BlockNode = {
      kind: this.#nextName(),
      name: this.#nextName(),
      fields: this.#nextFields(),
      start: this.#next(),
      end: this.#next(),
      estimated: this.#next(),
      error: this.#next(),
      children: [],
    };
    const printedDuration = this.#next<number | undefined>();
    if (printedDuration !== undefined) node.printedDuration = printedDuration;
    for (let left = this.#next<number>(); left > 0; left--) node.children.push(this.#nextNode());
    return node;
  }

  #nextFields(): BlockNode['fields'] {
    const count = this.#next<number>();
    if (count === 0) return NO_FIELDS;
    const fields = new Map<string, string>();
    while (fields.size < count) fields.set(this.#nextName(), this.#next());
    return fields;
  }

  #nextTime(): LogTime {
    const time: LogTime = { ms: this.#next(), offsetMs: this.#next(), zone: this.#nextName(), guessed: this.#next() };
    time.open = this.#next() ? { clockMs: this.#next(), lacksYear: this.#next() } : undefined;
    return time;
  }

  /** Names come from the log, so past a bound they stand as they are. */
  #numberOf(name: string | undefined): number | string | undefined {
    const known = name === undefined ? undefined : this.#numbers.get(name);
    if (name === undefined || known !== undefined || this.#names.length >= MOST_NAMES) return known ?? name;
    const copy = intern(name);
    this.#numbers.set(copy, this.#names.length);
    return this.#names.push(copy) - 1;
  }

  #next<T>(): T {
    return (this.#flat[this.#at++] ?? undefined) as T;
  }

  #nextName<T extends string | undefined>(): T {
    const name = this.#next<number | T>();
    return (typeof name === 'number' ? this.#names[name] : name) as T;
  }
}
