import { listInWords } from '../diagnose/format.ts';
import { isPart } from '../join/piece.ts';
import { meaningOf, SLOW_REQUEST_MS } from '../kubernetes/operations.ts';
import type { LogRecord } from '../model/record.ts';

/** Notes what `--join` would add to a reading that is done without it. */
export class JoinHint {
  readonly #seen = {
    audit: false,
    httplog: false,
    handler: false,
    part: false,
    etcd: false,
    call: false,
    failure: false,
  };

  add(record: LogRecord): void {
    const seen = this.#seen;
    if (record.kind === 'access' && record.access.durationMs >= SLOW_REQUEST_MS) seen[record.access.source] = true;
    if (record.kind === 'webhook-failure') seen.failure = true;
    if (record.kind !== 'trace') return;
    const { trace } = record;
    seen.handler ||= trace.request !== undefined;
    seen.part ||= isPart(trace);
    seen.etcd ||= trace.dialect === 'etcd';
    seen.call ||= [trace.root, ...trace.root.children].some((node) => meaningOf(node).role === 'webhook');
  }

  describe(): string | undefined {
    const { audit, httplog, handler, part, etcd, call, failure } = this.#seen;
    const gains = [
      audit && "add the audit log's slow requests, with their users",
      httplog && !audit && 'add the slow requests of the httplog lines',
      handler && part && "put a request's blocks in one trace",
      (handler || audit || httplog) && etcd && "put etcd's records under their requests",
      call && failure && 'mark the webhook calls that failed',
    ].filter((gain) => gain !== false);
    return gains.length > 0 ? `--join would ${listInWords(gains)}` : undefined;
  }
}
