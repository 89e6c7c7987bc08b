import { lengthOf } from '../common/periods.ts';
import { commonDirectory } from '../common/text.ts';
import type { Evidence } from '../evidence/evidence.ts';
import { extentOf, isEtcds } from '../evidence/logs.ts';
import type { Lane } from './page/data.ts';

export interface Writer {
  name: string;
  isEtcd: boolean;
}

/** A lane for each server, and then for each of etcd's members. That one was quiet is worth seeing too. */
export class Lanes {
  readonly all: Lane[];
  readonly #indexes: Map<string, number>;

  constructor(evidence: Evidence) {
    const { servers, logs } = evidence;
    // Where no server logs blocks, an empty lane would not mean that its server was quick.
    const showsQuietServers = servers.some(({ isApiServer, blockCount }) => isApiServer && blockCount > 0);
    const isAuditLogAlone = servers.every(({ isEtcd }) => isEtcd);
    const quiet = logs.all
      // One with no dated line is empty, or is a file whose lines name their own writer.
      .filter((log) => lengthOf(extentOf(log)) >= 0 || log.hasEtcdLine)
      .filter((log) => isEtcds(log) || (log.isApiServers && showsQuietServers) || (log.auditFiles && isAuditLogAlone))
      .map((log) => ({ name: log.writer, isEtcd: isEtcds(log) }));
    const distinct = new Map([...servers, ...quiet].map((writer): [string, Writer] => [keyOf(writer), writer]));
    const writers = [...distinct.values()].sort((a, b) => Number(a.isEtcd) - Number(b.isEtcd));
    const directory = commonDirectory(writers.map(({ name }) => name));
    this.#indexes = new Map(writers.map((writer, index) => [keyOf(writer), index]));
    this.all = writers.map(({ name, isEtcd }) => {
      const short = name.slice(directory.length);
      const isAmbiguous = isEtcd && (!short.includes('etcd') || distinct.has(keyOf({ name, isEtcd: false })));
      return { label: isAmbiguous ? `etcd in ${short}` : short, isEtcd, offsetMs: evidence.offsetOf(name) };
    });
  }

  indexOf(writer: Writer): number {
    return this.#indexes.get(keyOf(writer)) ?? -1;
  }
}

function keyOf({ name, isEtcd }: Writer): string {
  return `${isEtcd} ${name}`;
}
