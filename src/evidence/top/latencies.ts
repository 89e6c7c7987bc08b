import { DDSketch } from '@datadog/sketches-js';
import { roundMs } from '../../common/time.ts';

/** Its quantiles are within this of the true ones. */
const ACCURACY = 0.01;

export class Latencies {
  /** False once it has met a request without a time. A log that times only the slow ones would skew any quantile. */
  isWhole = true;
  readonly #sketch = new DDSketch({ relativeAccuracy: ACCURACY });

  get count(): number {
    return this.#sketch.count;
  }

  add(ms: number | undefined): void {
    if (ms === undefined) this.isWhole = false;
    else this.#sketch.accept(ms);
  }

  merge(other: Latencies): void {
    this.isWhole &&= other.isWhole;
    this.#sketch.merge(other.#sketch);
  }

  /** By nearest rank, so the p99 of a few requests is their slowest. */
  quantile(share: number): number | undefined {
    const { count, min, max } = this.#sketch;
    if (count === 0 || !this.isWhole) return undefined;
    const rank = Math.ceil(share * count);
    if (rank === count) return roundMs(max);
    return roundMs(Math.min(max, Math.max(min, this.#sketch.getValueAtQuantile((rank - 0.5) / (count - 1)))));
  }
}
