import { getOrAdd, MOST_NAMES } from '../../common/collections.ts';
import { copyOf } from '../../common/heap.ts';
import { compareText } from '../../common/text.ts';
import type { ApiPath } from '../../kubernetes/requests.ts';
import { SLO_LIMITS_MS, SLO_QUANTILE, sloScopeOf } from '../../kubernetes/slo.ts';
import type { Call, SloRow } from '../../model/traffic.ts';
import { Latencies } from './latencies.ts';

interface Group extends Pick<SloRow, 'verb' | 'subresource' | 'scope' | 'overLimit'> {
  latencies: Latencies;
}

/** Of one resource. */
const MOST_GROUPS = 30;

/** How each sort of call stands to the upstream latency SLO. */
export class Objectives {
  /** A resource has few groups, and finding one among them costs less than making a key for each request. */
  readonly #byResource = new Map<string, Group[]>();

  /** For a request that has ended, and is no watch or stream. */
  add({ verb, durationMs }: Call, path: ApiPath): void {
    const scope = sloScopeOf(verb, path);
    const groups = scope && this.#groupsOf(path.resource ?? '');
    if (!groups) return;
    const { subresource } = path;
    let group = groups.find(
      (known) => known.verb === verb && known.scope === scope && known.subresource === subresource,
    );
    if (!group) {
      if (groups.length >= MOST_GROUPS) return;
      group = {
        verb: copyOf(verb),
        subresource: subresource && copyOf(subresource),
        scope,
        overLimit: 0,
        latencies: new Latencies(),
      };
      groups.push(group);
    }
    group.latencies.add(durationMs);
    if ((durationMs ?? 0) > SLO_LIMITS_MS[scope]) group.overLimit++;
  }

  describe(): SloRow[] {
    const rows = [...this.#byResource].flatMap(([resource, groups]) =>
      groups.flatMap(({ verb, subresource, scope, overLimit, latencies }): SloRow | [] => {
        const p99Ms = latencies.quantile(SLO_QUANTILE);
        const requests = latencies.count;
        // By the counts, since the quantile is not exact.
        const isMet = overLimit <= requests - Math.ceil(SLO_QUANTILE * requests);
        const limitMs = SLO_LIMITS_MS[scope];
        return p99Ms === undefined
          ? []
          : { verb, resource, subresource, scope, p99Ms, limitMs, isMet, requests, overLimit };
      }),
    );
    const nameOf = ({ resource, subresource = '', verb, scope }: SloRow): string =>
      `${resource} ${subresource} ${verb} ${scope}`;
    return rows.sort(
      (a, b) => Number(a.isMet) - Number(b.isMet) || b.overLimit - a.overLimit || compareText(nameOf(a), nameOf(b)),
    );
  }

  /** Anyone can ask for a resource that does not exist. */
  #groupsOf(resource: string): Group[] | undefined {
    const isWithinBound = this.#byResource.size < MOST_NAMES;
    return (
      this.#byResource.get(resource) ??
      (isWithinBound ? getOrAdd(this.#byResource, copyOf(resource), () => []) : undefined)
    );
  }
}
