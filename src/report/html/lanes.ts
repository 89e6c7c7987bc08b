import { getOrAdd } from '../../common/collections.ts';
import { lengthOf } from '../../common/periods.ts';
import { commonDirectory, compareText } from '../../common/text.ts';
import { hasOneMembersLog, memberOf } from '../../diagnose/detectors/members.ts';
import type { ConditionFacts } from '../../diagnose/facts.ts';
import type { Evidence } from '../../evidence/evidence.ts';
import { extentOf, isEtcds } from '../../evidence/logs.ts';
import { serversInAuditLog } from '../../evidence/server.ts';
import { CONDITIONS, type RootCauseId } from '../../model/incident.ts';
import type { Show } from '../../redact/pseudonyms/sorts.ts';
import type { Report } from '../findings.ts';
import type { Lane } from '../page/data.ts';

export interface Writer {
  name: string;
  isEtcd: boolean;
}

/** From the top of the timeline down. */
const GROUPS = ['api-server', 'etcd', 'member', 'program', 'named'] as const;
/** A condition of these is about its subject, and not about the server that logged it. */
const OF_OUTSIDERS: RootCauseId[] = ['admission-webhook', 'conversion-webhook', 'apiservice', 'certificate', 'client'];

interface Draft {
  group: (typeof GROUPS)[number];
  name: string;
  /** Empty if only conditions name it. */
  writers: Set<string>;
}

/** A lane for each process, whichever logs it wrote, and for all else that a condition is about. */
export class Lanes {
  readonly all: Lane[];
  readonly #evidence: Evidence;
  readonly #drafts = new Map<string, Draft>();
  readonly #streams: Map<string, string>;
  readonly #indexes: Map<Draft, number>;
  readonly #ofConditions: Map<ConditionFacts, Draft[]>;

  constructor({ evidence, diagnosis, aliases }: Report) {
    this.#evidence = evidence;
    this.#streams = loneStreams(evidence);
    for (const writer of [...evidence.servers, ...quietWriters(evidence)]) this.#draftOf(writer);
    const namesakes = writersByName(evidence, aliases.show);
    const conditions = diagnosis.incidents.flatMap((incident) => incident.conditions);
    this.#ofConditions = new Map(conditions.map((condition) => [condition, this.#place(condition, namesakes)]));

    const drafts = [...this.#drafts.values()].sort(
      (a, b) => GROUPS.indexOf(a.group) - GROUPS.indexOf(b.group) || compareText(a.name, b.name),
    );
    this.#indexes = new Map(drafts.map((draft, index) => [draft, index]));
    this.all = this.#describe(drafts, aliases.redactor.show);
  }

  indexOf(writer: Writer): number {
    return this.#indexes.get(this.#draftOf(writer)) ?? -1;
  }

  ofCondition(condition: ConditionFacts): number[] {
    return (this.#ofConditions.get(condition) ?? []).flatMap((draft) => this.#indexes.get(draft) ?? []);
  }

  #draftOf({ name, isEtcd }: Writer): Draft {
    const { coverage } = this.#evidence;
    const writer = this.#streams.get(name) ?? name;
    const process = isEtcd ? coverage.nameOf(writer) : coverage.processOf(writer);
    const group = isEtcd ? 'member' : this.#isApiServers(writer) ? 'api-server' : 'program';
    const draft = getOrAdd(
      this.#drafts,
      `${isEtcd} ${process}`,
      (): Draft => ({ group, name: process, writers: new Set() }),
    );
    draft.writers.add(writer);
    return draft;
  }

  #place({ id, subject, writers }: ConditionFacts, namesakes: Map<string, Set<string>>): Draft[] {
    const { coverage } = this.#evidence;
    const isEtcd = id.startsWith('etcd-');
    // k3s has both in one log.
    const isOfEtcd = (name: string): boolean =>
      coverage.etcdMembers.includes(name) && (isEtcd || !this.#isApiServers(name));
    const lanesOf = (some: string[]): Draft[] => [
      ...new Set(some.map((name) => this.#draftOf({ name, isEtcd: isOfEtcd(name) }))),
    ];
    const laneNamed = (name: string, group: Draft['group']): Draft[] => [
      getOrAdd(this.#drafts, `named ${name}`, () => ({ group, name, writers: new Set() })),
    ];

    // Two schedulers have one name, and only one of them lost its lease.
    const named = [...(namesakes.get(subject ?? '') ?? [])];
    const showing = named.filter((writer) => writers.includes(writer));
    if (named.length > 0) return lanesOf(showing.length > 0 ? showing : named);
    if (isEtcd) {
      if (subject) return laneNamed(subject, 'member');
      const own = [...this.#drafts.values()].filter(({ group, writers }) => group === 'member' && writers.size > 0);
      return own.length > 0 && hasOneMembersLog(this.#evidence) ? own : laneNamed('etcd', 'etcd');
    }
    if (subject && id === 'lease-lost' && writers.length === 0) return laneNamed(subject, 'named');
    if (subject && OF_OUTSIDERS.includes(CONDITIONS[id].cause)) return laneNamed(subject, 'named');
    const apiServers = writers.filter((writer) => this.#isApiServers(writer));
    return writers.length > 0
      ? lanesOf(apiServers.length > 0 ? apiServers : writers)
      : laneNamed('API server', 'api-server');
  }

  #isApiServers(writer: string): boolean {
    const { coverage, logs } = this.#evidence;
    return coverage.isApiServer(writer) || logs.get(writer)?.auditFiles !== undefined;
  }

  #describe(drafts: Draft[], show: Show): Lane[] {
    const { coverage } = this.#evidence;
    const directory = commonDirectory(
      drafts.flatMap(({ name, writers }) => (writers.size > 0 ? show('log', name) : [])),
    );
    const shortened = (name: string): string =>
      show('log', name).slice(show('log', name).startsWith(directory) ? directory.length : 0);
    return drafts.map(({ group, name, writers: [...writers] }) => {
      const isEtcd = group === 'member' || group === 'etcd';
      const logs = [...new Set(writers.map((writer) => shortened(coverage.nameOf(writer))))];
      const short = logs.length > 0 ? shortened(name) : name;
      const isAmbiguous = isEtcd && (!short.includes('etcd') || this.#drafts.has(`false ${name}`));
      const label = isAmbiguous ? `etcd ${logs.length > 0 ? 'in ' : ''}${short}` : short;
      // An audit log is always in UTC.
      const offsetMs = writers.map((writer) => this.#evidence.offsetOf(writer)).find(Boolean) ?? 0;
      return { label, isEtcd, logs, offsetMs };
    });
  }
}

/** An export's requests go by the name of their stream, and its traffic by that of its file. Where it has one, that is all. */
function loneStreams({ logs, servers, coverage }: Evidence): Map<string, string> {
  return new Map(
    logs.all.flatMap((log) => {
      const { writer } = log;
      const [stream, another] = serversInAuditLog(servers, log);
      const isUnpaired = stream && !another && coverage.processOf(writer) === coverage.nameOf(writer);
      return isUnpaired ? [[writer, stream.name]] : [];
    }),
  );
}

/** That one was quiet is worth seeing too. */
function quietWriters({ servers, logs }: Evidence): Writer[] {
  // Where no server logs blocks, an empty lane would not mean that its server was quick.
  const showsSlowness = servers.some(({ isApiServer, blockCount }) => isApiServer && blockCount > 0);
  return (
    logs.all
      // One with no dated line is empty, or is a file whose lines name their own writer.
      .filter((log) => lengthOf(extentOf(log)) >= 0 || log.hasEtcdLine)
      .filter((log) => isEtcds(log) || log.auditFiles || (log.isApiServers && showsSlowness))
      .map((log) => ({ name: log.writer, isEtcd: isEtcds(log) }))
  );
}

/** By each name that a condition's subject can give them. */
function writersByName(evidence: Evidence, show: Show): Map<string, Set<string>> {
  const { logs, coverage } = evidence;
  const writers = new Map<string, Set<string>>();
  for (const log of logs.all) {
    const { writer } = log;
    const ownName = isEtcds(log)
      ? show('log', memberOf(evidence, writer))
      : show('service', coverage.programOf(writer));
    for (const name of [show('log', coverage.processOf(writer)), ownName])
      getOrAdd(writers, name, () => new Set()).add(writer);
  }
  return writers;
}
