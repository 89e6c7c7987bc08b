// --redact. It is an allow-list: a name passes only if every cluster has it, and text only if it is known.

import { randomUUID } from 'node:crypto';
import { MOST_NAMES, memoise } from '../../common/collections.ts';
import { copyOf } from '../../common/heap.ts';
import type { Position } from '../../common/problem.ts';
import type { Origin } from '../../kubernetes/pod-paths.ts';
import { auditIdOf, sharedIdOf } from '../../kubernetes/requests.ts';
import { isAudited } from '../../model/event.ts';
import type { LogRecord } from '../../model/record.ts';
import type { Trace, TraceNode } from '../../model/trace.ts';
import { UNAUTHORIZED } from '../../parse/requests/request-events.ts';
import { withoutSecrets } from '../secrets.ts';
import { fieldsOf } from './fields.ts';
import { knownPartsOf } from './free-text.ts';
import { createHide, digestOf, type Hide, type OnPseudonym } from './hide.ts';
import { logName } from './log-names.ts';
import * as names from './names.ts';
import * as paths from './paths.ts';
import type { Show, Sort } from './sorts.ts';

const WITHHELD = '(withheld)';
const MOST_REMEMBERED = 50 * MOST_NAMES;
const MEMBER_ID = /^[\da-f]{8,16}$/;
// api.log (stream), for one of several writers in a file
const WITH_LABEL = /^(?<log>.*) \((?<label>[^()]*)\)$/s;
/** The identity of a request with a random id, and that of a block, whose name may have an object's in it. */
const OF_REQUEST = /^(?:audit|httplog)\|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\|[\d.|]+$/;
const OF_BLOCK = /^(?:[\d.-]*\|){5}(?<name>.*?)(?:\|\d{1,5})?$/s;

/** Without a key, pseudonyms last as long as the process. */
const RANDOM_KEY = randomUUID();

export class Pseudonyms {
  readonly #key: string;
  readonly #hide: Hide;
  readonly #bySort: Record<Sort, (text: string, hide: Hide, show: Show) => string>;
  readonly #shown: (sortAndText: string) => string;
  /** What a finding's name does not say of itself: which senders are users, and whose name a log goes by. */
  readonly #audited = new Map<string, Sort>();
  readonly #logs = new Map<string, string>();

  constructor(key: string | undefined, onPseudonym?: OnPseudonym) {
    this.#key = key || RANDOM_KEY;
    this.#hide = createHide(this.#key, onPseudonym);
    this.#bySort = {
      action: paths.action,
      address: names.address,
      apiService: names.apiService,
      apiVersion: names.apiVersion,
      auditId: showAuditId,
      check: names.check,
      cluster: (name, hide) => hide('cluster', name),
      file: (name, hide) => logName('file', name, hide),
      group: names.group,
      id: (name, hide) => hide('id', name),
      key: (key, hide, show) => paths.storageKey(key, false, hide, show),
      listKey: (key, hide, show) => paths.storageKey(key, true, hide, show),
      etcdKey: (key, hide, show) => paths.etcdKey(key, false, hide, show),
      etcdListKey: (key, hide, show) => paths.etcdKey(key, true, hide, show),
      member: (id, hide) => hide('member', id),
      namespace: names.namespace,
      object: names.object,
      objectInNamespace: names.objectInNamespace,
      path: paths.path,
      program: names.program,
      resource: paths.target,
      service: (name, hide) => logName('program', name, hide),
      subresource: paths.subresource,
      url: paths.url,
      user: names.user,
      userAgent: names.userAgent,
      verb: names.verb,
      version: names.version,
      // A call that names none goes by the name of its block.
      webhook: (name, hide, show) => (name.startsWith('Call ') ? show('operation', name) : hide('webhook', name)),
      client: names.client,
      sender: (name) => this.show(this.#sortOfSender(name), name),
      log: (name) => this.#logs.get(name) ?? this.#otherLog(name),
      // Steps that differ must stay apart, since their time is counted by their names.
      operation: (name, hide) => knownPartsOf('operation', name, this.show, (unknown) => hide('step', unknown)),
      text: (text) => knownPartsOf('text', text, this.show, () => WITHHELD),
    };
    this.#shown = memoise((sortAndText) => {
      const at = sortAndText.indexOf(' ');
      return this.#bySort[sortAndText.slice(0, at) as Sort](sortAndText.slice(at + 1), this.#hide, this.show);
    }, 10 * MOST_NAMES);
  }

  /** The text must have lost its secrets, or the way back would have them. */
  readonly show: Show = (sort, text) =>
    sort === 'sender' || sort === 'log'
      ? this.#bySort[sort](text, this.#hide, this.show)
      : this.#shown(`${sort} ${text}`);

  /** Show it each record as it is read. */
  note(record: LogRecord): void {
    this.#noteWriter(record);
    if (record.kind === 'senders') for (const { name } of record.users) this.#noteAudited(name, 'user');
    if (record.kind === 'access')
      for (const key of ['user', 'impersonated-user']) this.#noteAudited(record.access.fields.get(key), 'user');
    if (record.kind !== 'event' || !record.event.subject) return;
    const { signal, subject, status } = record.event;
    if (signal === 'etcd-starting') remember(this.#logs, subject, this.show('address', subject));
    // A request that could not be authenticated has no user.
    if (isAudited(record.event)) this.#noteAudited(subject, status === UNAUTHORIZED ? 'program' : 'user');
  }

  /** `copies` gets each node's copy. */
  trace(trace: Trace, copies: Map<TraceNode, TraceNode>): Trace {
    const { show } = this;
    const copyOfNode = (node: TraceNode): TraceNode => {
      const { name, error, children } = node;
      const copy = {
        ...node,
        name: show('operation', name),
        fields: fieldsOf(node, trace, show),
        error: error && show('text', error),
        children: children.map(copyOfNode),
      };
      copies.set(node, copy);
      return copy;
    };
    const { method, path, resource } = trace.request ?? {};
    return {
      ...trace,
      identity: this.identity(trace.identity),
      root: copyOfNode(trace.root),
      request: trace.request && {
        method: method && show('verb', method),
        path: path && show('path', path),
        resource: resource && show('resource', resource),
      },
      origin: this.origin(trace.origin),
      writer: show('log', trace.writer),
      position: this.position(trace.position),
    };
  }

  /** Ids are plain hashes of it, with which anyone could test a guess at a name. So one with a name in it is keyed. */
  identity(identity: string): string {
    const name = OF_BLOCK.exec(identity)?.groups?.name;
    const isNameless =
      name === undefined ? OF_REQUEST.test(identity) : this.show('operation', withoutSecrets(name)) === name;
    return isNameless ? identity : this.keyed(identity);
  }

  keyed(identity: string): string {
    return digestOf(this.#key, identity).slice(0, 32);
  }

  origin({ service, cluster, host, namespace, pod, podUid, container }: Origin): Origin {
    const parts: [keyof Origin, Sort, string | undefined][] = [
      ['service', 'service', service],
      ['cluster', 'cluster', cluster],
      ['host', 'address', host],
      ['namespace', 'namespace', namespace],
      ['pod', 'object', pod],
      ['podUid', 'id', podUid],
      ['container', 'service', container],
    ];
    return Object.fromEntries(parts.flatMap(([key, sort, name]) => (name ? [[key, this.show(sort, name)]] : [])));
  }

  position({ file, line }: Position): Position {
    return { file: this.show('file', file), line };
  }

  #otherLog(name: string): string {
    if (MEMBER_ID.test(name)) return this.show('member', name);
    const { log, label = '' } = WITH_LABEL.exec(name)?.groups ?? {};
    return log
      ? `${this.#logs.get(log) ?? this.show('file', log)} (${this.show('service', label)})`
      : this.show('file', name);
  }

  #noteWriter({ writer, origin }: LogRecord): void {
    if (this.#logs.has(writer) || !(origin.pod || origin.host)) return;
    const shown = this.origin(origin);
    for (const keys of [
      ['namespace', 'pod', 'container'],
      ['host', 'service'],
    ] as const) {
      const nameIn = (parts: Origin): string => keys.flatMap((key) => parts[key] ?? []).join('/');
      if (nameIn(origin) === writer) remember(this.#logs, writer, nameIn(shown));
    }
  }

  /** The first word on a name holds, so that it has one pseudonym throughout. */
  #noteAudited(name: string | undefined, sort: Sort): void {
    if (name && !this.#audited.has(name)) remember(this.#audited, name, sort);
  }

  /** Only an audit log names users. */
  #sortOfSender(name: string): Sort {
    return this.#audited.get(name) ?? (this.#audited.size < MOST_REMEMBERED ? 'client' : 'user');
  }
}

/** Past the limit a name has the same digits, after another kind. */
function remember<T>(map: Map<string, T>, name: string, value: T): void {
  if (map.size < MOST_REMEMBERED) map.set(copyOf(name), value);
}

/** The API server's own is random. A client can choose another, which the logs cut at different lengths. */
function showAuditId(id: string, hide: Hide): string {
  const fields = new Map([['audit-id', id]]);
  return auditIdOf(fields) ? id : hide('id', sharedIdOf(fields) ?? '');
}
