// What a log's path says of its writer.

import { basename, dirname, join } from 'node:path';
import { groupBy } from '../common/collections.ts';
import { originOfPath, programOfPod } from '../kubernetes/pod-paths.ts';
import type { Log } from '../model/line.ts';

// api.log, and api-previous.log of the container before its restart
const AFTER_SERVICE = /(?:[-_.]previous)?(?:\.(?:log|txt|jsonl?|ndjson|csv|out))?$/i;

/** `name` is the live file as the user would write it, and `paths` are its absolute paths, the most telling first. */
export function describeLog(name: string, paths: [string, ...string[]]): Log {
  const origin = paths.map(originOfPath).find(Boolean);
  // kubectl cluster-info dump --output-directory: kube-system/coredns-5d78c9869d-x7k2p/logs.txt
  const ofDumpedPod = basename(name) === 'logs.txt' ? programOfPod(basename(dirname(paths[0]))) : undefined;
  return { name, origin, fallbackService: ofDumpedPod ?? (basename(name).replace(AFTER_SERVICE, '') || undefined) };
}

/**
 * A bundle has the links in a node's containers/ as copies of the logs in its pods/, whose paths alone have the UID.
 * Gives each copy that UID, so that both are one server's. Of two copies the first counts, so the logs whose paths say
 * most come first.
 */
export function bestNamedFirst<T extends { log: Log; realPath: string }>(sources: T[]): T[] {
  const ofPods = sources.filter(({ log }) => log.origin?.pod);
  const byContainer = groupBy(ofPods, ({ log: { origin }, realPath }) => {
    const logDirectory = join(realPath, origin?.podUid ? '../../../..' : '../..');
    return [logDirectory, origin?.namespace, origin?.pod, origin?.container].join('\n');
  });
  const copies = new Map<T, T>();
  for (const alike of byContainer.values()) {
    const [podUid, otherUid] = new Set(alike.flatMap(({ log }) => log.origin?.podUid ?? []));
    for (const copy of podUid ? alike.filter(({ log }) => !log.origin?.podUid) : []) {
      const origin = otherUid ? copy.log.origin : { ...copy.log.origin, podUid };
      copies.set(copy, { ...copy, log: { ...copy.log, origin } });
    }
  }
  const unnamed = sources.filter(({ log }) => !log.origin?.pod);
  return [...ofPods.filter((source) => !copies.has(source)), ...copies.values(), ...unnamed];
}
