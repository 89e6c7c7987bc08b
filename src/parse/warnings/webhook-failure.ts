// One that fails open is logged again as an E line. Only the W line has these words:
// Failed calling webhook, failing open a.example: failed calling webhook "a.example": connection refused

import { shorten } from '../../common/text.ts';
import type { RecordKind } from '../kinds.ts';

const FAILURE = /Failed calling webhook, failing (?<mode>open|closed) (?<webhook>[^\s:]{1,253}): (?<rest>.*)/;
const LONGEST_ERROR = 2000;

export const webhookFailures: RecordKind = {
  markers: ['Failed calling webhook'],
  read({ text }) {
    const { mode, webhook, rest = '' } = FAILURE.exec(text)?.groups ?? {};
    if (!webhook) return undefined;
    const error = shorten(rest.trim(), LONGEST_ERROR);
    return { kind: 'webhook-failure', webhook, failedOpen: mode === 'open', reason: reasonOf(text), error };
  },
};

/** Go wraps errors from the outside in, so the root cause comes last. */
function reasonOf(text: string): string {
  if (text.includes('an error on the server')) return 'an error on the server';
  return shorten(text.slice(text.lastIndexOf(': ') + 2).trim(), 100);
}
