// Traffic is counted in cells. A cell is one number, made of a sender, an outcome and a latency.

const OUTCOMES = ['succeeded', 'clientErrors', 'throttled', 'serverErrors'] as const;
export type Outcome = (typeof OUTCOMES)[number];

/** A watch or a stream has no latency, and a log may not time a request that has. */
export const NO_LATENCY = { stream: 0, untimed: 1 };
export const FIRST_LATENCY = 2;
export const LATENCIES = 512;
const CELLS_OF_SENDER = OUTCOMES.length * LATENCIES;
/** Each latency is this much longer than the one before, so it is within 2% of the truth. */
const GROWTH = 1.04;
const SHORTEST_MS = 0.05;

export function cellOf(sender: number, outcome: Outcome, latency: number): number {
  return sender * CELLS_OF_SENDER + OUTCOMES.indexOf(outcome) * LATENCIES + latency;
}

export function senderIn(cell: number): number {
  return Math.floor(cell / CELLS_OF_SENDER);
}

export function outcomeIn(cell: number): Outcome {
  return OUTCOMES[Math.floor(cell / LATENCIES) % OUTCOMES.length] ?? 'succeeded';
}

export function latencyIn(cell: number): number {
  return cell % LATENCIES;
}

export function latencyOf(ms: number): number {
  const growths = Math.round(Math.log(Math.max(1, ms / SHORTEST_MS)) / Math.log(GROWTH));
  return Math.min(FIRST_LATENCY + growths, LATENCIES - 1);
}

export function msOfLatency(latency: number): number {
  return SHORTEST_MS * GROWTH ** (latency - FIRST_LATENCY);
}

export function forEachCell(counts: number[], visit: (cell: number, count: number) => void): void {
  for (let at = 0; at < counts.length; at += 2) visit(counts[at] ?? 0, counts[at + 1] ?? 0);
}
