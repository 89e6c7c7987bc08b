// One file of a log, from the cluster into the bundle.

import { parseTimestamp } from '../common/time.ts';
import { isOfRotations } from '../model/bundle.ts';
import { createLineCleaner } from '../redact/log-line.ts';
import { CallError } from './call-error.ts';
import type { Collection, Part } from './collection.ts';

const STAMP = /^(\d{4}-\S{15,35}) |"stageTimestamp":"([^"]{19,40})"/;
/** The kubelet answers so, with a 200, for a container that it has removed. */
const REMOVED = 'unable to retrieve container logs';

export interface Download {
  url: string;
  /** In the bundle. */
  path: string;
  pathIfCut?: string;
  /** What would be missing. */
  part: Part;
}

/** Keeps the lines from `since` on, up to any failure. Says whether the file before it is needed too. */
export async function download(
  collection: Collection,
  { url, path, pathIfCut = path, part }: Download,
): Promise<boolean> {
  const { kubectl, bundle, sinceMs } = collection;
  const isRotation = isOfRotations(part);
  if (isRotation && bundle.isFull) throw new CallError('full');
  const file = bundle.openLog(pathIfCut);
  const clean = createLineCleaner();
  collection.parts.set(file, part);
  let hasOlderLine = false;
  let hasReachedSince = false;
  try {
    for await (const line of kubectl.lines(url)) {
      if (!hasReachedSince) {
        if (line.startsWith(REMOVED)) throw new CallError('failed', line);
        const ms = timeOf(line);
        hasOlderLine ||= ms < sinceMs;
        hasReachedSince = ms >= sinceMs;
        if (hasOlderLine && !hasReachedSince) continue;
      }
      bundle.write(file, `${clean(line)}\n`, isRotation);
    }
    file.path = path;
  } finally {
    file.flush();
  }
  return !hasOlderLine && !file.hasLostStart;
}

/** NaN for a line that shows none. */
export function timeOf(line: string): number {
  const [, ofWrapper, ofEvent = ''] = STAMP.exec(line) ?? [];
  return parseTimestamp(ofWrapper ?? ofEvent)?.ms ?? Number.NaN;
}
