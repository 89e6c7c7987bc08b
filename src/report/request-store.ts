import { Heaviest } from '../common/collections.ts';
import { type Period, roundMs } from '../common/time.ts';
import { clientOf, labelOf } from '../evidence/describe.ts';
import type { Measure } from '../evidence/evidence.ts';
import { divide } from '../evidence/time-shares.ts';
import { isRoutineError } from '../kubernetes/errors.ts';
import { failureOf, handlerOf, type Request, tracesIn } from '../model/request.ts';
import { durationMsOf, periodOf } from '../model/trace.ts';
import { PackedList } from './packed-list.ts';
import type { PageRequest } from './page/data.ts';
import { listMainShares } from './shares.ts';
import { idsIn } from './trace-finder.ts';
import { toWaterfall } from './waterfall.ts';

export const MOST_ETCD_MARKS = 50_000;

/** What is needed to choose among the requests, without unpacking them. */
export interface StoredRequest extends Omit<Measure, 'causeTimes'> {
  index: number;
  durationMs: number;
  /** That of its JSON. */
  length: number;
  isLongByDesign: boolean;
  /** The findings name it as the first with its error. */
  isExample: boolean;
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

  readonly add = (request: Request, measure: Measure): void => {
    const { server, operation, webhooks, failure } = measure;
    this.requests.push({
      server,
      operation,
      webhooks: webhooks?.length ? webhooks : undefined,
      failure,
      index: this.requests.length,
      durationMs: durationMsOf(request.lead.root),
      length: this.packed.add(toPageRequest(request, measure)),
      isLongByDesign: request.lead.longRunning,
      isExample: failure?.count === 1,
    });
    for (const trace of tracesIn(request).filter(({ dialect }) => dialect === 'etcd')) {
      const { number, writer, root } = trace;
      this.etcdRecords.add({ name: labelOf(trace), number, writer, ...periodOf(trace) }, durationMsOf(root));
    }
  };
}

function toPageRequest(request: Request, { causeTimes, operation }: Measure): Omit<PageRequest, 'lane'> {
  const { root } = request.lead;
  const handler = handlerOf(request);
  const { traceId, ...waterfall } = toWaterfall(request);
  const error = failureOf(request);
  return {
    ...waterfall,
    durationMs: roundMs(durationMsOf(root)),
    ids: [traceId, ...idsIn(request).filter((id) => id !== traceId)],
    facts: {
      client: clientOf(handler),
      verb: handler.request && (root.fields.get('verb') || handler.request.method),
      resource: handler.request?.resource,
      status: root.kind === 'request' ? root.fields.get('status') : undefined,
      failed: error === undefined ? undefined : 'yes',
    },
    isRoutineError: (error !== undefined && isRoutineError(error)) || undefined,
    time: operation && listMainShares(divide(durationMsOf(root), causeTimes)),
  };
}
