// What of a line is kept to be quoted. Its secrets are taken out later, with those of every other output.

import { scalarText } from '../common/json.ts';
import { cutAtSpace } from '../common/text.ts';
import type { LineEvent } from '../model/event.ts';
import type { Message } from './message.ts';
import type { Signal } from './signal.ts';

/** Any other field is noise, or may hold an object. */
const TELLING_FIELDS = new Set([
  'name',
  'lock',
  'alarm',
  'peer-id',
  'remote-peer-id',
  'response type',
  'took',
  'time spent',
  'exceeded-duration',
  'duration',
  'delay',
  'newStatus',
  'reason',
  'method',
  'path',
  'err',
  'error',
]);
/** etcd's keys name objects, and before 3.3 a request has its value too. */
const ETCD_CONTENT = /^((?:read-only range |failed to apply )?request ").*(?=" (?:took too long|took \())/s;

export function quoteOf(
  { quote, marker }: Signal,
  { own, fields }: Message,
): Pick<LineEvent, 'quote' | 'note' | 'phrase'> {
  if (quote) {
    const part = quote.exec(own)?.[0] ?? quote.exec(scalarText(fields.err ?? fields.error))?.[0];
    return { quote: cutAtSpace(part ?? marker), phrase: marker };
  }
  const pairs = Object.entries(fields)
    .filter(([key, value]) => TELLING_FIELDS.has(key) && typeof value === 'string')
    .map(([key, value]) => `${key}="${cutAtSpace(String(value))}"`);
  return { quote: cutAtSpace(own.replace(ETCD_CONTENT, '$1…')), note: pairs.join(' ') || undefined, phrase: marker };
}
