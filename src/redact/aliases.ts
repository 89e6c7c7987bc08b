// The findings are reached with every name in place. One that a dropped field held is given a number as they are put in
// words, so that it can still be told from others.

import { getOrAdd } from '../common/collections.ts';
import { clientOf, resourceOf, userOf } from '../evidence/describe.ts';
import { failedWebhookOf, unreachedAddressOf } from '../kubernetes/errors.ts';
import { webhookOf } from '../kubernetes/operations.ts';
import { CONVERTED } from '../kubernetes/resources.ts';
import type { LogRecord } from '../model/record.ts';
import { failureOf, handlerOf, type Request, tracesAndUnplacedIn } from '../model/request.ts';
import { nodesOf } from '../model/trace.ts';
import type { Redactor } from './redactor.ts';
import { withoutSecrets } from './secrets.ts';

/** The findings shorten a long name, and so it is known by its start. */
const TELLING_LENGTH = 100;

export class Aliases {
  readonly #redactor: Redactor;
  readonly #hidden = new Set<string>();
  readonly #numbers = new Map<string, number>();

  constructor(redactor: Redactor) {
    this.#redactor = redactor;
  }

  /** `shown` is the same request after redaction. */
  noteRequest(request: Request, shown: Request): void {
    if (!this.#redactor.dropsAny) return;
    const kept = namesIn(shown);
    for (const [role, name] of namesIn(request)) if (!kept.has(role)) this.#hide(name);
  }

  noteRecord(record: LogRecord): void {
    const redactor = this.#redactor;
    if (record.kind === 'traffic' && redactor.drops('user')) for (const { user } of record.refusals) this.#hide(user);
    if (record.kind === 'dial-failure' && redactor.drops('err')) this.#hide(record.address);
    if (record.kind === 'list-failure' && redactor.drops('err')) this.#hide(unreachedAddressOf(record.error));
    if (record.kind !== 'webhook-failure') return;
    const { webhook, reason } = record;
    if (redactor.drops('webhook')) this.#hide(webhook);
    if (redactor.drops('err') || (redactor.drops('webhook') && reason.includes(webhook))) this.#hide(reason);
  }

  /** The name as it may be shown. */
  readonly show = (name: string): string => {
    if (!this.#hidden.has(name.slice(0, TELLING_LENGTH))) return withoutSecrets(name);
    return `(dropped ${getOrAdd(this.#numbers, name, () => this.#numbers.size + 1)})`;
  };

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
    user: [userOf(request)],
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
