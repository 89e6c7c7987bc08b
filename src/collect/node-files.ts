// The files under a node's /var/log, through the node proxy.

import { posix } from 'node:path';
import { HOUR_MS } from '../common/time.ts';
import { compareAge, liveNameOf } from '../sources/rotation.ts';
import type { Collection } from './collection.ts';
import { type Download, download } from './download.ts';

interface Rotation {
  name: string;
  /** When it was rotated, by its name and on its node's clock. Infinity where the name does not say. */
  endMs: number;
}

export const SERVED_BY_KUBELET = '/var/log/';
/** The kubelet names a rotation by its node's clock. */
const FURTHEST_WEST_MS = 12 * HOUR_MS;
/** A proxy may rewrite the address of a link, but not its text. */
const LINK = />(\w[\w.-]*)<\/a>/g;
const TIME = /(\d{4})-?(\d\d)-?(\d\d)[T-](\d\d)-?(\d\d)-?(\d\d)/;

export function urlOnNode(node: string, path: string): string {
  const below = path.slice(SERVED_BY_KUBELET.length).split('/').map(encodeURIComponent);
  return `/api/v1/nodes/${node}/proxy/logs/${below.join('/')}`;
}

/**
 * Goes back as far as `since`, and numbers them as logrotate does. Call it after the live file is read: a rotation in
 * between then gives a copy, and not a hole.
 */
export async function downloadRotations(
  collection: Collection,
  live: string,
  { path, pathIfCut, part }: Omit<Download, 'url'>,
): Promise<undefined> {
  const directory = urlOnNode(part.node ?? '', `${posix.dirname(live)}/`);
  const rotations = rotationsIn(await collection.kubectl.text(directory), posix.basename(live));
  for (const [index, { name, endMs }] of rotations.entries()) {
    if (endMs + FURTHEST_WEST_MS < collection.sinceMs) return;
    const rotation = { url: directory + name, path: `${path}.${index + 1}`, pathIfCut, part };
    if (!(await download(collection, rotation))) return;
  }
}

/** Those of a live file in the kubelet's listing of its directory, newest first. */
export function rotationsIn(listing: string, live: string): Rotation[] {
  // The API server keeps its audit log's ending, whatever that is.
  const asLog = (name: string): string =>
    name.replace(/(\.[a-z]+)(?=(?:\.gz)?$)/, (ending) => (ending === posix.extname(live) ? '.log' : ending));
  return [...listing.matchAll(LINK)]
    .map(([, name = '']) => name)
    .filter((name) => name !== live && [live, asLog(live)].includes(liveNameOf(asLog(name), () => true)))
    .sort((a, b) => compareAge(asLog(b), asLog(a)))
    .map((name) => {
      const [, ...parts] = TIME.exec(name) ?? [];
      const endMs = Date.parse(`${parts.slice(0, 3).join('-')}T${parts.slice(3).join(':')}Z`);
      return { name, endMs: endMs || Infinity };
    });
}
