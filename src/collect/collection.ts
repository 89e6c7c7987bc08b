import type { Gap, LogEntry, Observation } from '../model/snapshot.ts';
import type { Bundle } from './bundle.ts';
import type { BundleFile } from './bundle-file.ts';
import { causeOf } from './call-error.ts';
import type { Kubectl } from './kubectl.ts';

/** A gap before it is known whether there is one. */
export type Part = Omit<Gap, 'reason'>;

/** What each step of a collection works with, and adds to. */
export class Collection {
  readonly kubectl: Kubectl;
  readonly bundle: Bundle;
  readonly sinceMs: number;
  readonly observations: Observation[] = [];
  readonly logs: LogEntry[] = [];
  readonly gaps: Gap[] = [];
  readonly parts = new Map<BundleFile, Part>();

  constructor(kubectl: Kubectl, bundle: Bundle, sinceMs: number) {
    this.kubectl = kubectl;
    this.bundle = bundle;
    this.sinceMs = sinceMs;
  }

  /** A failure costs only this part. */
  async attempt<T>(part: Part, work: () => Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      this.gaps.push({ ...part, ...causeOf(error) });
      return undefined;
    }
  }
}
