import { endMsOf, startMsOf, type Trace } from '../model/trace.ts';
import { UNKNOWN_SERVICE } from '../spans/resource.ts';

/** What the links into Jaeger need to know of a log. */
export class Overview {
  startMs = Infinity;
  endMs = -Infinity;
  slowest: Trace | undefined;
  last: Trace | undefined;
  readonly #blocksByService = new Map<string, number>();

  add(trace: Trace, service = trace.origin.service || UNKNOWN_SERVICE): void {
    this.startMs = Math.min(this.startMs, startMsOf(trace));
    this.endMs = Math.max(this.endMs, endMsOf(trace));
    if (!this.slowest || weightOf(trace) > weightOf(this.slowest)) this.slowest = trace;
    this.last = trace;
    this.#blocksByService.set(service, (this.#blocksByService.get(service) ?? 0) + 1);
  }

  /** The busiest first. */
  get services(): [name: string, blocks: number][] {
    return [...this.#blocksByService].sort(([, a], [, b]) => b - a);
  }
}

function weightOf(trace: Trace): number {
  return trace.longRunning ? 0 : trace.root.end;
}
