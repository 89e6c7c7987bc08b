// The findings are reached with every name in place. One that a dropped field held is given a number as they are put in
// words, so that it can still be told from others. With --redact, any other is given its pseudonym.

import { getOrAdd } from '../common/collections.ts';
import { actingUserOf, clientOf, resourceOf, userOf } from '../evidence/describe.ts';
import { failedWebhookOf, unreachedAddressOf } from '../kubernetes/errors.ts';
import type { FaultId } from '../kubernetes/faults.ts';
import { webhookOf } from '../kubernetes/operations.ts';
import { CONVERTED } from '../kubernetes/resources.ts';
import type { LineEvent, SignalId, Topic } from '../model/event.ts';
import type { LogRecord } from '../model/record.ts';
import { failureOf, handlerOf, type Request, tracesAndUnplacedIn } from '../model/request.ts';
import { nodesOf } from '../model/trace.ts';
import type { TrafficKey } from '../model/traffic.ts';
import type { Show } from './pseudonyms/sorts.ts';
import type { Redactor } from './redactor.ts';
import { withoutSecrets } from './secrets.ts';
import { hidesValue, SORT_OF_KEY } from './traffic.ts';

/** The findings shorten a long name, and so it is known by its start. */
const TELLING_LENGTH = 100;

const OF_RESOURCE = ['resource', 'url', 'api-group', CONVERTED];
/** A configuration is often named after its webhook, and a CRD always after its resource. */
const OF_EDITED = ['name', 'webhook', 'configuration', ...OF_RESOURCE];
const SUBJECT_FIELDS: Partial<Record<SignalId, string[]>> = {
  'cache-failed': OF_RESOURCE,
  'lease-lost': ['name', 'url'],
};
const CULPRITS_WITHOUT_FAULT: Partial<Record<SignalId, string[]>> = {
  edit: OF_EDITED,
  'sampled-slow-webhook': ['webhook'],
};
/** Any other is an address in an error. */
const CULPRIT_FIELDS: Partial<Record<FaultId, string[]>> = {
  webhook: ['webhook'],
  conversion: OF_RESOURCE,
  apiservice: OF_RESOURCE,
};

export class Aliases {
  readonly redactor: Redactor;
  readonly #hidden = new Set<string>();
  readonly #numbers = new Map<string, number>();

  constructor(redactor: Redactor) {
    this.redactor = redactor;
  }

  /** The request as a report may show it. The names that it loses are hidden in the findings too. */
  request(request: Request): Request {
    const { redactor } = this;
    const kept = redactor.withoutDropped(request, 'report');
    if (redactor.dropsAny) {
      const keptNames = namesIn(kept);
      for (const [role, name] of namesIn(request)) if (!keptNames.has(role)) this.#hide(name);
    }
    return redactor.inPseudonyms(kept);
  }

  noteRecord(record: LogRecord): void {
    const { redactor } = this;
    if (record.kind === 'event' && redactor.dropsAny) this.#noteEvent(record.event);
    if (record.kind === 'senders') redactor.noteCountedRequests();
    if (record.kind === 'senders' && redactor.dropsAny)
      for (const { name, action } of record.users)
        this.#noteEvent({ signal: 'requests-of-user', subject: name, action });
    if (record.kind !== 'webhook-failure') return;
    const { webhook, reason } = record;
    if (redactor.drops('webhook')) this.#hide(webhook);
    if (redactor.drops('err') || (redactor.drops('webhook') && reason.includes(webhook))) this.#hide(reason);
  }

  /** The name as it may be shown. */
  readonly show: Show = (sort, name) => {
    if (!this.#hidden.has(name.slice(0, TELLING_LENGTH))) return this.redactor.show(sort, name);
    return `(dropped ${getOrAdd(this.#numbers, name, () => this.#numbers.size + 1)})`;
  };

  /** What time was spent on. Only a step of no known cause goes by a name from the log. */
  showCause(name: string): string {
    return name.startsWith('step "') ? this.show('operation', name) : name;
  }

  /** For a name that requests are only counted by, which no finding may have had. */
  showCounted(key: TrafficKey, name: string): string {
    if (hidesValue(key, name, this.redactor)) this.#hide(name);
    return this.show(SORT_OF_KEY[key], name);
  }

  /** Nothing says which of a line's words are a dropped field's, so only those that every such line has are left. */
  quote({ quote, note, phrase }: Pick<LineEvent, 'quote' | 'note' | 'phrase'>): Pick<LineEvent, 'quote' | 'note'> {
    if (this.redactor.dropsAny) return { quote: `… ${phrase} …`, note: undefined };
    // Only the message may say that a URL in the fields is a webhook's.
    const [shown = '', ...fields] = withoutSecrets(note ? `${quote} \n ${note}` : quote).split(' \n ');
    const inWords = (text: string): string => this.redactor.pseudonyms?.show('text', text) ?? text;
    return { quote: inWords(shown), note: inWords(fields.join(' ')) || undefined };
  }

  /** A line outside any block has no fields, but says what they would. */
  #noteEvent(event: Topic): void {
    const { signal, subject, fault, culprit, status, action } = event;
    const hideFor = (keys: string[] = [], ...names: (string | undefined)[]): void => {
      if (keys.some((key) => this.redactor.drops(key))) for (const name of names) this.#hide(name);
    };
    const isOfProgram = signal === 'logged-failure' || status === 401;
    const sender = isOfProgram ? ['user-agent'] : ['user', 'impersonated-user'];
    if (subject?.includes(':serviceaccount:')) sender.push('namespace');
    hideFor(action ? sender : SUBJECT_FIELDS[signal], subject, subject?.split('/').at(-1));
    hideFor(CULPRITS_WITHOUT_FAULT[signal] ?? (fault && (CULPRIT_FIELDS[fault] ?? ['err'])), culprit);
    hideFor(OF_RESOURCE, action?.slice(action.indexOf(' ') + 1));
  }

  #hide(name: string | undefined): void {
    if (name) this.#hidden.add(name.slice(0, TELLING_LENGTH));
  }
}

/** All that the findings can name of a request, each under its role and itself. */
function namesIn(request: Request): Map<string, string> {
  const handler = handlerOf(request);
  const nodes = tracesAndUnplacedIn(request).flatMap(({ root }) => nodesOf(root));
  const { fields } = request.lead.root;
  const byRole = {
    user: [userOf(request), actingUserOf(request)],
    client: [clientOf(handler)],
    resource: [resourceOf(handler)],
    address: [unreachedAddressOf(failureOf(request) ?? '')],
    crd: nodes.map((node) => node.fields.get(CONVERTED)),
    webhook: [...nodes.map(webhookOf), ...(fields.get('failed-open')?.split(',') ?? [])],
    failedWebhook: [failedWebhookOf(fields.get('err'))],
  };
  return new Map(
    Object.entries(byRole).flatMap(([role, names]) =>
      names.flatMap((name) => (name ? [[`${role} ${name}`, name]] : [])),
    ),
  );
}
