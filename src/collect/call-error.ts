// Why a call failed. kubectl exits 1 whatever the cause, so only its words tell.

import { describeError } from '../common/errors.ts';
import { cutAtSpace } from '../common/text.ts';
import type { Gap } from '../model/snapshot.ts';
import { withoutSecrets } from '../redact/secrets.ts';

/** The first that fits counts. */
const REASONS: [RegExp, Gap['reason']][] = [
  // The API server passes on a kubelet's refusal in the words of its own.
  [/has asked for the client to provide credentials \( ?pods\/log/, 'failed'],
  [
    /You must be logged in|getting credentials|remote error: tls: (?:expired|bad) certificate|Please enter Username/,
    'logged-out',
  ],
  [/\(Forbidden\).* User "/, 'forbidden'],
  [/^(?:Unable to connect to the server|The connection to the server)/m, 'unreachable'],
  [/\(Timeout\)|\(ServerTimeout\)/, 'timeout'],
];

export class CallError extends Error {
  readonly reason: Gap['reason'];

  /** `message` is all that kubectl and its login plugin said. */
  constructor(reason: Gap['reason'], message = '') {
    super(message);
    this.reason = reason;
  }
}

export function errorOfKubectl(stderr: string): CallError {
  return new CallError(REASONS.find(([pattern]) => pattern.test(stderr))?.[1] ?? 'failed', stderr.trim());
}

/** As a bundle may hold it. A login plugin may print anything, so only kubectl's last line is kept. */
export function causeOf(error: unknown): Pick<Gap, 'reason' | 'user' | 'detail'> {
  if (!(error instanceof CallError)) return { reason: 'failed', detail: shown(describeError(error)) };
  const { reason, message } = error;
  if (reason === 'forbidden') return { reason, user: / User "([^"]{1,1000})"/.exec(message)?.[1] };
  const isTold = reason === 'failed' || reason === 'unreachable';
  return { reason, detail: isTold ? shown(message.split('\n').at(-1) ?? '') : undefined };
}

function shown(text: string): string | undefined {
  return cutAtSpace(withoutSecrets(text), 300) || undefined;
}
