import { getOrAdd, Heaviest, keyWithinBound } from '../../common/collections.ts';
import { shorten } from '../../common/text.ts';
import { type Period, roundMs } from '../../common/time.ts';
import { causeTimesOf, type Inference } from '../../evidence/causes.ts';
import { clientOf, labelOf } from '../../evidence/describe.ts';
import type { Measure } from '../../evidence/evidence.ts';
import { nameOfCause } from '../../evidence/time-shares.ts';
import { isRoutineError } from '../../kubernetes/errors.ts';
import { parseApiPath } from '../../kubernetes/requests.ts';
import { failureOf, handlerOf, type Request, tracesIn } from '../../model/request.ts';
import { durationMsOf, periodOf } from '../../model/trace.ts';
import { isFailure } from '../../parse/requests/request-events.ts';
import type { Aliases } from '../../redact/aliases.ts';
import type { Facts, PageRequest } from '../page/data.ts';
import { mainSharesOf } from '../shares.ts';
import { idsIn } from '../trace-finder.ts';
import { LONGEST_VALUE, toWaterfall } from '../waterfall.ts';
import type { Membership } from './incidents.ts';
import type { Writer } from './lanes.ts';
import { PackedList } from './packed-list.ts';

export const MOST_ETCD_MARKS = 50_000;

/** What is needed to choose among the requests, without unpacking them. */
export interface StoredRequest extends Omit<Measure, 'request' | 'causeTimes' | 'server'> {
  server: Writer;
  index: number;
  durationMs: number;
  /** That of its JSON. */
  length: number;
  isLongByDesign: boolean;
  /** The findings name it as the first with its error. */
  isExample: boolean;
  /** Its answer is one that the audit log's failures count. */
  hasFailedStatus: boolean;
  /** Those of a quick failure, which no finding lists. */
  quick?: Pick<Facts, 'user' | 'client'>;
  membership?: Membership;
}

export interface EtcdRecord extends Period {
  name: string;
  number: string;
  writer: string;
}

/** Keeps every request for the page. Which of them a stall holds is known only when all have been read. */
export class RequestStore {
  readonly requests: StoredRequest[] = [];
  /** Their facts are those that no finding counts. */
  readonly packed = new PackedList<Omit<PageRequest, 'lane'>>();
  /** One more than a page takes, which shows where its cut is. */
  readonly etcdRecords = new Heaviest<EtcdRecord>(MOST_ETCD_MARKS + 1);

  /** By the name of a share of the time. */
  readonly inferences = new Map<string, Set<Inference>>();

  /** How many came after the store was full. */
  unstored = 0;

  /** The request is as it may be shown. */
  add(request: Request, measure: Measure, aliases: Aliases): void {
    const { server, operation, webhooks, failure, causeTimes } = measure;
    const time = operation && mainSharesOf(durationMsOf(request.lead.root), causeTimes);
    for (const share of time ?? []) share.name = aliases.showCause(share.name);
    this.#keep(request, time, { server, operation, webhooks: webhooks?.length ? webhooks : undefined, failure });
    for (const [cause, { inferredMs, inferredFrom }] of operation ? causeTimes : []) {
      if (!inferredFrom || inferredMs <= 0) continue;
      const name = keyWithinBound(this.inferences, aliases.showCause(nameOfCause(cause)));
      getOrAdd(this.inferences, name, () => new Set()).add(inferredFrom);
    }
    const writers = tracesIn(measure.request).map(({ writer }) => writer);
    for (const [index, trace] of tracesIn(request).entries()) {
      if (trace.dialect !== 'etcd') continue;
      const record = { name: labelOf(trace), number: trace.number, writer: writers[index] ?? '', ...periodOf(trace) };
      this.etcdRecords.add(record, durationMsOf(trace.root));
    }
  }

  addQuickFailure(request: Request, known: Pick<StoredRequest, 'server' | 'quick' | 'membership'>): void {
    const time = mainSharesOf(durationMsOf(request.lead.root), causeTimesOf(request));
    this.#keep(request, time, known);
  }

  #keep(
    request: Request,
    time: PageRequest['time'],
    known: Pick<StoredRequest, 'server'> & Partial<StoredRequest>,
  ): void {
    const { server, operation, webhooks, failure, quick, membership } = known;
    const shown = toPageRequest(request, time, quick !== undefined);
    this.requests.push({
      server,
      operation,
      webhooks,
      failure,
      quick,
      membership,
      index: this.requests.length,
      durationMs: durationMsOf(request.lead.root),
      length: this.packed.add(shown),
      isLongByDesign: request.lead.longRunning,
      isExample: failure?.count === 1,
      hasFailedStatus: isFailure(Number(shown.facts.status)),
    });
  }
}

function toPageRequest(
  request: Request,
  time: PageRequest['time'],
  isQuickFailure: boolean,
): Omit<PageRequest, 'lane'> {
  const { root } = request.lead;
  const handler = handlerOf(request);
  const { traceId, ...waterfall } = toWaterfall(request);
  const { namespace, name, subresource } = parseApiPath(handler.request?.path);
  const status = root.kind === 'request' ? root.fields.get('status') : undefined;
  // A disruption budget answers 429 by design.
  const isRefused = isQuickFailure || (isFailure(Number(status)) && subresource !== 'eviction');
  const refusal = isRefused ? `HTTP ${status ?? 'error'}` : undefined;
  const error = failureOf(request) ?? refusal;
  return {
    ...waterfall,
    // A span's status leaves a 429 and a 401 to the client.
    bars: waterfall.bars.map((bar) => (bar.depth === 0 && refusal ? { ...bar, error: bar.error ?? refusal } : bar)),
    durationMs: roundMs(durationMsOf(root)),
    ids: [traceId, ...idsIn(request).filter((id) => id !== traceId)],
    facts: {
      client: clientOf(handler),
      verb: handler.request && (root.fields.get('verb') || handler.request.method),
      resource: handler.request?.resource,
      namespace,
      name,
      status,
      failed: error === undefined ? undefined : 'yes',
    },
    error: error && shorten(error, LONGEST_VALUE),
    isRoutineError: (error !== undefined && isRoutineError(error)) || undefined,
    time,
  };
}
