// A record in pseudonyms, for a bundle that is to be shared. It is diagnosed after this, so all that the join and the
// detectors compare must get the same pseudonym, and keep its shape. Each key is named here, so that a new one stays out.

import type { FaultId } from '../../kubernetes/faults.ts';
import { parseApiPath, requestOf } from '../../kubernetes/requests.ts';
import type { Access, FailedAccess } from '../../model/access.ts';
import type { LineEvent, SignalId } from '../../model/event.ts';
import type { LogRecord, Notice } from '../../model/record.ts';
import { alone } from '../../model/request.ts';
import type { BlockTrace } from '../../model/trace.ts';
import type { Call } from '../../model/traffic.ts';
import { ETCD_SIGNALS } from '../../signals/etcd.ts';
import { SIGNALS } from '../../signals/signals.ts';
import { readableWithoutSecrets } from '../log-line.ts';
import { Redactor } from '../redactor.ts';
import { fieldsOf } from './fields.ts';
import type { Pseudonyms } from './pseudonyms.ts';
import { type Show, type Sort, sortOfObjectsIn } from './sorts.ts';

/** What is kept of a line or a block, other than where and when it was logged. */
type Content = Exclude<Notice, { kind: 'snapshot' | 'call' }> | { kind: 'trace'; trace: BlockTrace };

export type SavedRecord = LogRecord & Content;

/** Any other subject is who sent a request. */
const SUBJECTS: Partial<Record<SignalId, Sort>> = {
  ...Object.fromEntries(ETCD_SIGNALS.map(({ id }) => [id, 'member'])),
  'etcd-starting': 'address',
  'logged-failure': 'program',
  'cache-failed': 'resource',
  'apiservice-back': 'apiService',
  'renewal-failed': 'object',
  'lease-lost': 'objectInNamespace',
  'lease-acquired': 'objectInNamespace',
};
/** Any other is an address in an error. */
const CULPRITS: Partial<Record<FaultId, Sort>> = {
  webhook: 'webhook',
  conversion: 'resource',
  apiservice: 'apiService',
};
const MARKERS = new Set(SIGNALS.map(({ marker }) => marker));

export class RecordRedactor {
  readonly #pseudonyms: Pseudonyms;
  readonly #redactor: Redactor;
  readonly #show: Show;

  constructor(pseudonyms: Pseudonyms) {
    this.#pseudonyms = pseudonyms;
    this.#redactor = new Redactor({ pseudonyms });
    this.#show = this.#redactor.show;
  }

  /** It must be dated. */
  record(record: SavedRecord): LogRecord {
    const { identity } = record;
    return {
      ...this.#content(record),
      ...this.place(record),
      time: record.time && { ...record.time, open: undefined },
      // Any other only tells copies apart, and those are gone.
      identity: record.kind === 'access' && identity ? this.#pseudonyms.identity(identity) : undefined,
    };
  }

  place({ writer, origin, position }: LogRecord): Pick<LogRecord, 'writer' | 'origin' | 'position'> {
    const pseudonyms = this.#pseudonyms;
    return {
      writer: this.#show('log', writer),
      origin: pseudonyms.origin(origin),
      position: pseudonyms.position(position),
    };
  }

  /** Nothing counts requests by their objects, whose names would take most of the room. */
  call({ verb, path, user, userAgent, status }: Call): Omit<Call, 'durationMs'> {
    const show = this.#show;
    const { resource, name } = parseApiPath(path);
    const isCountedBy = !name || resource === 'namespaces';
    const nameless = isCountedBy ? path : path.replace(`/${resource}/${name}`, `/${resource}/(removed)`);
    return {
      verb: show('verb', verb),
      path: show('path', nameless),
      user: show('user', user),
      userAgent: show('userAgent', userAgent),
      status,
    };
  }

  #content(record: Content): Content {
    const show = this.#show;
    switch (record.kind) {
      case 'trace':
        return { kind: record.kind, trace: this.#redactor.request(alone(record.trace), 'report').lead as BlockTrace };
      case 'access':
        return { kind: record.kind, access: this.#access(record.access) };
      case 'event':
        return { kind: record.kind, event: this.#event(record.event) };
      case 'webhook-failure': {
        const { kind, webhook, failedOpen, reason, error } = record;
        const shownError = this.#pseudonyms.show('text', readableWithoutSecrets(error));
        return { kind, webhook: show('webhook', webhook), failedOpen, reason: show('text', reason), error: shownError };
      }
      case 'list-failure':
        return { kind: record.kind, error: show('text', record.error) };
      case 'etcd-write':
        return { kind: record.kind, key: show('etcdKey', record.key), period: record.period };
      case 'traffic': {
        const { kind, period, requests } = record;
        const actions = new Map([...record.actions].map(([action, count]) => [show('action', action), count]));
        const failedActions = new Set([...record.failedActions].map((action) => show('action', action)));
        return { kind, period, requests, actions, failedActions };
      }
      case 'senders': {
        const users = record.users.map(({ name, count, action }) => ({
          name: show('sender', name),
          count,
          action: show('action', action),
        }));
        return { kind: record.kind, secondMs: record.secondMs, users };
      }
      case 'silence': {
        const { first, last, position } = record.silence;
        const arrivals = record.silence.arrivals.map(({ ms, client }) => ({ ms, client: show('program', client) }));
        return { kind: record.kind, silence: { first, last, arrivals, position: this.#pseudonyms.position(position) } };
      }
      case 'version':
        return { kind: record.kind, version: show('version', record.version) };
      case 'unused-audit':
        return { kind: record.kind, why: record.why };
      case 'line':
        return { kind: record.kind, isEtcds: record.isEtcds };
      case 'blocks-on':
        return { kind: record.kind };
    }
  }

  #event(event: LineEvent): LineEvent {
    const { signal, subject, fault, culprit, reason, status, action, tookMs, outOf, memberId, folded } = event;
    const { quote, note, phrase, access, isOwnLease } = event;
    const show = this.#show;
    const culpritSort = signal === 'edit' ? sortOfObjectsIn(action?.split(' ')[1]) : fault && CULPRITS[fault];
    return {
      signal,
      subject: subject && show(SUBJECTS[signal] ?? 'sender', subject),
      fault,
      culprit: culprit && show(culpritSort ?? 'address', culprit),
      reason,
      status,
      action: action && show('action', action),
      quote: show('text', quote),
      note: note && show('text', note),
      phrase: MARKERS.has(phrase) ? phrase : show('text', phrase),
      tookMs,
      outOf,
      isOwnLease,
      memberId: memberId && show('member', memberId),
      access: access && this.#failedAccess(access),
      folded,
    };
  }

  #access({ source, fields, durationMs, waits, failedWebhooks, isEstimated, order }: Access): Access {
    const webhooks = failedWebhooks.map((webhook) => this.#show('webhook', webhook));
    return {
      source,
      fields: this.#fields(source, fields),
      durationMs,
      waits,
      failedWebhooks: webhooks,
      isEstimated,
      order,
    };
  }

  #failedAccess({ source, fields, durationMs, waits, isEstimated, identity, auditId }: FailedAccess): FailedAccess {
    const shown = fields && Object.fromEntries(this.#fields(source, new Map(Object.entries(fields))));
    return {
      source,
      fields: shown,
      durationMs,
      waits,
      isEstimated,
      identity: this.#pseudonyms.identity(identity),
      auditId,
    };
  }

  #fields(dialect: Access['source'], fields: Access['fields']): Access['fields'] {
    const node = { kind: 'request', name: '', fields } as const;
    return fieldsOf(node, { dialect, request: requestOf(node) }, this.#show);
  }
}
