import { getOrAdd, keyWithinBound } from '../common/collections.ts';
import type { Origin } from '../kubernetes/pod-paths.ts';
import { type Line, type Log, mergeOrigins, originOf } from '../model/line.ts';

const MOST_WRITERS = 100_000;

/** Names the process that wrote a line, across all the logs of one reading. */
export class Writers {
  /** By plain name: what each of its bearers is called, by cluster and pod UID. */
  readonly #namesakes = new Map<string, Map<string, string>>();

  of(line: Line, log: Log): { origin: Origin; writer: string } {
    const origin = log.origin ? mergeOrigins(originOf(line), log.origin) : originOf(line);
    return { origin, writer: this.#tellApart(plainNameOf(origin, line.stream, log), origin) };
  }

  /** A pod's name returns in every run of a CI job, and in every cluster. The first to have it goes by it alone. */
  #tellApart(name: string, { cluster = '', podUid = '' }: Origin): string {
    if (cluster === '' && podUid === '') return name;
    if (this.#namesakes.size >= MOST_WRITERS && !this.#namesakes.has(name)) return name;
    const bearers = getOrAdd(this.#namesakes, name, () => new Map<string, string>());
    const mark = `${cluster} ${podUid}`.trim();
    return getOrAdd(bearers, keyWithinBound(bearers, mark), () => (bearers.size === 0 ? name : `${name} (${mark})`));
  }
}

/** What a log's lines will be of, unless they say otherwise. */
export function likelyWriterOf(log: Log): string {
  return plainNameOf(log.origin ?? {}, '', log);
}

function plainNameOf({ host, namespace, pod, container, service }: Origin, stream: string, log: Log): string {
  if (pod) return [namespace, pod, container].filter(Boolean).join('/');
  if (host && service) return `${host}/${service}`;
  if (stream === '') return log.name;
  const label = stream.split(' ').findLast((word) => word && !/^(?:stdout|stderr|\d+)$/.test(word));
  return label ? `${log.name} (${label})` : log.name;
}
