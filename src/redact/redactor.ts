// The last pass before any output. Secrets always go, then the fields that the user drops, and with --redact all names.
// All that rests on them is known by then: the trees, the ids and the verdict.

import type { Problem } from '../common/problem.ts';
import { textBefore } from '../common/text.ts';
import { waitedForIn } from '../evidence/waited-for.ts';
import type { Fields } from '../kubernetes/operations.ts';
import { type ApiRequest, actionOfHandler, methodOf } from '../kubernetes/requests.ts';
import { ATTRIBUTE_OF_FIELD } from '../model/names.ts';
import { type Request, tracesAndUnplacedIn } from '../model/request.ts';
import { nodesOf, type Trace, type TraceNode } from '../model/trace.ts';
import { withoutUserAgent } from '../parse/fields.ts';
import { canHoldName, coveringKeyOf, createNameRemover, namesUnder } from './dropped-names.ts';
import type { Pseudonyms } from './pseudonyms/pseudonyms.ts';
import type { Show } from './pseudonyms/sorts.ts';
import { withoutSecrets } from './secrets.ts';

/** A span has attributes. A report, and a metric, show the fields that those are made of. */
export type Output = 'spans' | 'report';

const RENAMED = new Map([...ATTRIBUTE_OF_FIELD].map(([field, attribute]) => [attribute, field]));
/** The attributes that stand beside their fields. */
const DERIVED = new Map(
  Object.entries({
    'http.request.method': 'verb',
    'url.path': 'url',
    'user_agent.original': 'user-agent',
    'client.address': 'client',
  }),
);
/** The attributes that are made of no one field. */
const OWN_ATTRIBUTE = /^klogtrace\.|^url\.scheme$|^error\.type$/;
const ERROR_KEYS = ['err', 'error'];
const COUNTED_FIELDS =
  'user impersonated-user user-agent client audit-id verb url api-group resource subresource namespace name status err webhook'.split(
    ' ',
  );

/** What one request loses. */
interface Loss {
  fields: ReadonlySet<string>;
  clean(text: string): string;
  /** Each node's copy. */
  copies: Map<TraceNode, TraceNode>;
}

export interface Redaction {
  droppedFields?: Iterable<string>;
  pseudonyms?: Pseudonyms;
}

export class Redactor {
  hasCountedRequests = false;
  readonly pseudonyms: Pseudonyms | undefined;
  readonly #fields: Record<Output, ReadonlySet<string>>;
  readonly #attributes: ReadonlySet<string>;
  readonly #unmet: Set<string>;

  constructor({ droppedFields = [], pseudonyms }: Redaction = {}) {
    this.pseudonyms = pseudonyms;
    const keys = [...droppedFields];
    const isAttribute = (key: string): boolean => DERIVED.has(key) || OWN_ATTRIBUTE.test(key);
    this.#attributes = new Set(keys.filter(isAttribute));
    this.#fields = {
      spans: new Set(keys.map((key) => RENAMED.get(key) ?? key)),
      report: new Set(keys.map((key) => RENAMED.get(key) ?? DERIVED.get(key) ?? key)),
    };
    this.#unmet = new Set(keys.filter((key) => !isAttribute(key) && !RENAMED.has(key)));
  }

  get dropsAny(): boolean {
    return this.#fields.report.size > 0;
  }

  /** Those that the user dropped, and that are no field's other name. */
  get droppedAttributes(): string[] {
    return [...this.#attributes];
  }

  /** For a line outside any block, which has no fields but says what they would. */
  drops(key: string): boolean {
    return (key === 'err' ? ERROR_KEYS : [key]).some((each) => this.#fields.report.has(each));
  }

  /** Quick requests are only counted, so no request shows that an audit log has these fields. */
  noteCountedRequests(): void {
    this.hasCountedRequests = true;
    for (const key of COUNTED_FIELDS) this.#unmet.delete(key);
  }

  /** A misspelt key would leave in what the user believes is out. */
  describeUnmetKeys(): string[] {
    return [...this.#unmet].map((key) => `no block has a field "${key}" to drop; if one should, check its spelling`);
  }

  /** A name or a text without its secrets, and with --redact in pseudonyms. */
  readonly show: Show = (sort, text) => {
    const clean = sort === 'file' || sort === 'log' ? text : withoutSecrets(text);
    return this.pseudonyms ? this.pseudonyms.show(sort, clean) : clean;
  };

  /** A copy, unless there is nothing to take out. */
  request(request: Request, output: Output = 'spans'): Request {
    const shown = this.inPseudonyms(this.withoutDropped(request, output));
    const waitedFor = (this.dropsAny || this.pseudonyms) && output === 'spans' && waitedForIn(request);
    return waitedFor ? { ...shown, waitedFor } : shown;
  }

  /** And without its secrets, but with its real names. */
  withoutDropped(request: Request, output: Output): Request {
    const traces = tracesAndUnplacedIn(request);
    if (!this.dropsAny && !traces.some(({ root }) => hasSecret(root))) return request;
    const fields = this.#fields[output];
    const names = namesUnder(fields, traces);
    for (const [key] of names) this.#unmet.delete(key);
    const withoutNames = createNameRemover(names.map(([, name]) => name));
    const clean = (text: string): string => withoutNames(withoutSecrets(text));
    return copyOfRequest(request, (trace, copies) => this.#trace(trace, { fields, clean, copies }));
  }

  inPseudonyms(request: Request): Request {
    const { pseudonyms } = this;
    return pseudonyms ? copyOfRequest(request, (trace, copies) => pseudonyms.trace(trace, copies)) : request;
  }

  /** A damaged line is quoted, and nothing says which of its text is a dropped field's. */
  problem(problem: Problem): Problem {
    const { kind, file, message } = problem;
    const withheld = kind === 'unused-line' && (this.dropsAny || this.pseudonyms);
    const shown = withheld ? textBefore(': ', message) : withoutSecrets(message);
    return { ...problem, file: this.show('file', file), message: shown };
  }

  #trace(trace: Trace, loss: Loss): Trace {
    const { fields } = loss;
    const errorKeys = new Map(
      nodesOf(trace.root).flatMap((node) => ERROR_KEYS.map((key) => [node.fields.get(key), key] as const)),
    );
    const copyOf = (node: TraceNode): TraceNode => {
      // An error that came from another line is dropped under either name.
      const droppedAs = ERROR_KEYS.find((key) => fields.has(key) && key === (errorKeys.get(node.error) ?? key));
      if (node.error && droppedAs) this.#unmet.delete(droppedAs);
      const isHeader = node.kind === 'block' && trace.request !== undefined;
      const copy = {
        ...node,
        name: isHeader && fields.has('url') ? actionOfHandler(node.name) : cleanName(node.name, loss),
        fields: this.#fieldsOf(
          isHeader && fields.has('user-agent') ? withoutUserAgent(node.fields) : node.fields,
          loss,
        ),
        error: node.error && (droppedAs ? '' : loss.clean(node.error)),
        children: node.children.map(copyOf),
      };
      loss.copies.set(node, copy);
      return copy;
    };
    const root = copyOf(trace.root);
    const copy = { ...trace, root, request: trace.request && apiRequestOf(trace.request, root.fields, loss) };
    return this.#attributes.size > 0 ? { ...copy, droppedAttributes: this.#attributes } : copy;
  }

  #fieldsOf(given: Fields, { fields, clean }: Loss): Fields {
    const kept = new Map<string, string>();
    for (const [key, value] of given) {
      this.#unmet.delete(key);
      // An empty field gives nothing away, and an empty audit-id says that no request is behind a block.
      if (value !== '' && (fields.has(key) || fields.has(coveringKeyOf(key)))) continue;
      kept.set(key, canHoldName(key) ? clean(value) : withoutSecrets(value));
    }
    return kept;
  }
}

function copyOfRequest(request: Request, copyOf: (trace: Trace, copies: Loss['copies']) => Trace): Request {
  const copies: Loss['copies'] = new Map();
  const lead = copyOf(request.lead, copies);
  const parts = request.parts.map(({ trace, parent, joinedBy }) => ({
    trace: copyOf(trace, copies),
    parent: copies.get(parent) ?? lead.root,
    joinedBy,
  }));
  const unplaced = request.unplaced?.map((call) => copyOf(call, copies));
  return { ...request, lead, parts, ...(unplaced && { unplaced }) };
}

function hasSecret({ name, error = '', fields, children }: TraceNode): boolean {
  for (const value of fields.values()) if (withoutSecrets(value) !== value) return true;
  return withoutSecrets(name) !== name || withoutSecrets(error) !== error || children.some(hasSecret);
}

/** Before 1.16 a name goes on with its URL or key. The words before that are the library's own. */
function cleanName(name: string, { clean }: Loss): string {
  return withoutSecrets(name).replace(/[:/].*/s, clean);
}

function apiRequestOf({ method, path, resource }: ApiRequest, kept: Fields, { fields, clean }: Loss): ApiRequest {
  // A user agent can hold what passed for the verb.
  const trueMethod = fields.has('user-agent') ? methodOf(kept.get('verb') ?? method ?? '') : method;
  const namedResource = fields.has('url') ? kept.get('resource') || undefined : resource && clean(resource);
  return {
    method: fields.has('verb') ? undefined : trueMethod,
    path: fields.has('url') ? undefined : path && clean(path),
    resource: fields.has('resource') ? undefined : namedResource,
  };
}
