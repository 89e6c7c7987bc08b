// A whole line of a log as a bundle may hold it: in its own form, so that it reads as before, but without its secrets.

import { isObject, parseJson } from '../common/json.ts';
import { withoutSecrets } from './secrets.ts';

/** What the kubelet or the runtime puts before a line. */
const PREFIX = /^(?:\d{4}-\S{15,35} (?:std(?:out|err) [FP] )?)?/;
/** An audit event can have whole objects, a webhook's patch of one, and what a login says of its user. */
const SECRET_KEY =
  /^(?:requestObject|responseObject|extra|env|data|stringData|binaryData|body|variable-value)$|^patch\.webhook\.|^[\w.-]*(?:password|passwd|token|secret|authorization|api[_-]?key)$/i;
/** As OpenShift's etcd prints them when it starts, and as etcd 3.4 does. */
const VARIABLE = /^((?:export )?[A-Z][A-Z\d_]*=|.*? environment variable [A-Z][A-Z\d_]*=).*/;
/** Such a key in JSON that cannot be parsed, as when it is cut, and what client-go prints from --v=8. */
const BODY = /(Re(?:quest|sponse) Body"?:?|"(?:requestObject|responseObject|extra|env)\\*":).*/;
const HEX_DUMP = /^\s*[\da-f]{8} {2}(?:[\da-f]{2} ){1,8}.*/;
const KEY_BEGINS = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?!.*-----END)/;
/** Each of its lines may have a logger's prefix. */
const OF_KEY = /(?<=^|\s)[A-Za-z\d+/]{1,76}={0,2}$/;
/** Those of an RSA key of 8,192 bits. */
const MOST_KEY_LINES = 100;
// These two options are read: one tells a watch that lists first, and the other which call to a webhook timed out.
const INITIAL_EVENTS = 'sendInitialEvents=true';
const WEBHOOK_TIMEOUT = /call webhook: Post \\*"[^"]{1,2000}[?&](timeout=\d{1,3}s)\\*"/;
const WEBHOOK_URL = /call webhook: Post \\*"[^"\\]*/;

/** For the lines of one log, in order. A private key takes many. */
export function createLineCleaner(): (line: string) => string {
  let keyLinesLeft = 0;
  return (line) => {
    const isInKey = keyLinesLeft > 0;
    keyLinesLeft--;
    if (line.includes('PRIVATE KEY')) keyLinesLeft = KEY_BEGINS.test(line) ? MOST_KEY_LINES : 0;
    return lineWithoutSecrets(isInKey ? line.replace(OF_KEY, '') : line);
  };
}

export function lineWithoutSecrets(line: string): string {
  const [prefix = ''] = PREFIX.exec(line) ?? [];
  const text = line.slice(prefix.length);
  const json = text.startsWith('{') ? parseJson(text) : undefined;
  if (json !== undefined) return clean(json) ? prefix + JSON.stringify(json) : line;
  return prefix + readableWithoutSecrets(text.replace(VARIABLE, '$1').replace(BODY, '$1').replace(HEX_DUMP, ''));
}

/** Changes it in place, and says whether it did. */
function clean(json: unknown): boolean {
  if (!isObject(json) && !Array.isArray(json)) return false;
  const members = json as Record<string, unknown>;
  let hasChanged = false;
  for (const [key, value] of Object.entries(members)) {
    const shown = SECRET_KEY.test(key)
      ? undefined
      : typeof value === 'string'
        ? readableWithoutSecrets(value, key)
        : value;
    members[key] = shown;
    hasChanged = clean(shown) || shown !== value || hasChanged;
  }
  return hasChanged;
}

/** It keeps the two options that are read. `key` is the one that the text stands under. */
export function readableWithoutSecrets(text: string, key?: string): string {
  const shown = withoutSecrets(text);
  if (shown === text) return text;
  if (key === 'requestURI' && text.includes(INITIAL_EVENTS)) return `${shown}&${INITIAL_EVENTS}`;
  const timeout = WEBHOOK_TIMEOUT.exec(text)?.[1];
  return timeout ? shown.replace(WEBHOOK_URL, `$&?${timeout}`) : shown;
}
