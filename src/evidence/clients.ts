import { getOrAdd, intern, largestFirst, MOST_NAMES } from '../common/collections.ts';
import { roundMs } from '../common/time.ts';
import type { Lease } from '../kubernetes/leases.ts';
import type { ClientFinding, LeaseFinding } from '../model/findings.ts';
import type { Operation } from './operation.ts';
import { blockCountOf, waitedMsOf, weightOf } from './operation.ts';

/** Who waited, and for which leases. */
export class Clients {
  readonly #leases = new Map<string, Map<string, LeaseFinding>>();

  addLease(found: Lease, shownName: string, client: string, waitedMs: number): void {
    const leases = getOrAdd(this.#leases, client, () => new Map<string, LeaseFinding>());
    const hasRoom = leases.size < MOST_NAMES || leases.has(`${found.kind} ${found.name}`);
    const lease = getOrAdd(leases, intern(`${found.kind} ${hasRoom ? found.name : 'others'}`), () => ({
      name: hasRoom ? intern(shownName) : 'others',
      kind: found.kind,
      count: 0,
      worstMs: 0,
    }));
    lease.count++;
    lease.worstMs = Math.max(lease.worstMs, roundMs(waitedMs));
  }

  describe(operations: Operation[]): ClientFinding[] {
    const clients = new Map<string, ClientFinding>();
    for (const operation of operations) {
      const { client: name, first, last } = operation;
      if (!name) continue;
      const client = getOrAdd(clients, name, () => {
        const leases = largestFirst(this.#leases.get(name)?.values() ?? [], ({ worstMs }) => worstMs);
        return { name, blocks: 0, operations: 0, waitedMs: 0, worstMs: 0, leases };
      });
      client.blocks += blockCountOf(operation);
      client.operations += weightOf(operation);
      client.waitedMs = roundMs(client.waitedMs + waitedMsOf(operation));
      client.worstMs = Math.max(client.worstMs, roundMs(last - first));
    }
    return largestFirst(clients.values(), ({ waitedMs }) => waitedMs);
  }
}
