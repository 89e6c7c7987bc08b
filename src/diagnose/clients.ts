import { getOrAdd, intern, keyWithinBound, largestFirst } from '../common/collections.ts';
import { roundMs } from '../common/time.ts';
import { leaseOf } from '../kubernetes/leases.ts';
import { endMsOf, startMsOf, type Trace } from '../model/trace.ts';
import { clientOf } from './describe.ts';
import type { ClientFinding, LeaseFinding } from './findings.ts';
import type { Operation } from './server.ts';

/** Who waited, and for which leases. */
export class Clients {
  readonly #leases = new Map<string, Map<string, LeaseFinding>>();

  addLease(trace: Trace): void {
    const found = leaseOf(trace.root.fields, trace.request);
    const client = found && clientOf(trace);
    if (!found || !client) return;
    const leases = getOrAdd(this.#leases, client, () => new Map<string, LeaseFinding>());
    const name = intern(keyWithinBound(leases, found.name));
    const lease = getOrAdd(leases, name, () => ({ name, kind: found.kind, count: 0, worstMs: 0 }));
    lease.count++;
    lease.worstMs = Math.max(lease.worstMs, roundMs(endMsOf(trace) - startMsOf(trace)));
  }

  describe(operations: Operation[]): ClientFinding[] {
    const clients = new Map<string, ClientFinding>();
    for (const { client: name, blocks, start, end } of operations) {
      if (!name) continue;
      const client = getOrAdd(clients, name, () => {
        const leases = largestFirst(this.#leases.get(name)?.values() ?? [], ({ worstMs }) => worstMs);
        return { name, blocks: 0, operations: 0, waitedMs: 0, worstMs: 0, leases };
      });
      client.blocks += blocks;
      client.operations++;
      client.waitedMs = roundMs(client.waitedMs + end - start);
      client.worstMs = Math.max(client.worstMs, roundMs(end - start));
    }
    return largestFirst(clients.values(), ({ waitedMs }) => waitedMs);
  }
}
