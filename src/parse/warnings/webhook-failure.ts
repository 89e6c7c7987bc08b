// One that fails open is logged again as an E line. Only the W line has these words:
// Failed calling webhook, failing open a.example: failed calling webhook "a.example": connection refused
// From 1.29, where one that fails open was still running when the client left, the W line is only:
// Context canceled when calling webhook a.example

import { shorten } from '../../common/text.ts';
import type { LineReading, RecordKind } from '../record-kind.ts';

const FAILURE = /Failed calling webhook, failing (?<mode>open|closed) (?<webhook>[^\s:]{1,253}): (?<rest>.*)/;
const CANCELED = /Context canceled when calling webhook (?<webhook>[\w.-]{1,253})/;
const LONGEST_ERROR = 2000;

export const webhookFailures: RecordKind = {
  markers: ['Failed calling webhook', 'when calling webhook'],
  read({ text }) {
    const { mode, webhook, rest = '' } = FAILURE.exec(text)?.groups ?? {};
    if (!webhook) return readCanceled(text);
    const error = shorten(rest.trim(), LONGEST_ERROR);
    return { kind: 'webhook-failure', webhook, failedOpen: mode === 'open', reason: reasonOf(text), error };
  },
};

/** Earlier releases log this as failing open, with the same reason. */
function readCanceled(text: string): LineReading | undefined {
  const match = CANCELED.exec(text);
  const webhook = match?.groups?.webhook;
  if (!match || !webhook) return undefined;
  return { kind: 'webhook-failure', webhook, failedOpen: true, reason: 'context canceled', error: match[0] };
}

/** Go wraps errors from the outside in, so the root cause comes last. */
function reasonOf(text: string): string {
  if (text.includes('an error on the server')) return 'an error on the server';
  return shorten(text.slice(text.lastIndexOf(': ') + 2).trim(), 100);
}
