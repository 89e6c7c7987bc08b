// What requests are grouped and filtered by.

import { UsageError } from '../../common/errors.ts';
import { type ApiPath, programOf, targetOf } from '../../kubernetes/requests.ts';
import { type Call, TRAFFIC_KEYS, type TrafficKey, type TrafficQuery } from '../../model/traffic.ts';
import { UNAUTHORIZED } from '../../parse/requests/request-events.ts';

export type Filter = (call: Call, path: ApiPath) => boolean;

/** Between a row's values. No value keeps one. */
export const SEPARATOR = '\0';
const LONGEST_VALUE = 256;

const VALUES: Record<TrafficKey, (call: Call, path: ApiPath) => string> = {
  user: ({ user, status }) => user || (status === UNAUTHORIZED ? '(unauthenticated)' : '(not logged)'),
  verb: ({ verb }) => verb,
  resource: (call, path) => targetOf(call.path, path),
  namespace: (_call, { namespace, resource, name }) =>
    namespace ?? (resource === 'namespaces' ? name : undefined) ?? '',
  status: ({ status }) => String(status),
  'user-agent': ({ userAgent }) => userAgent || '(not logged)',
};

/** What else a value is known by in a filter. */
const OTHER_FORMS: Partial<Record<TrafficKey, (value: string, path: ApiPath) => (string | undefined)[]>> = {
  verb: (verb) => [verb.toUpperCase()],
  resource: (_value, { resource, subresource }) => [resource, subresource && `${resource}/${subresource}`],
  status: (status) => [`${status[0]}xx`],
  'user-agent': (userAgent) => [programOf(userAgent)],
};

export function rowKeyOf(by: TrafficKey[], call: Call, path: ApiPath): string {
  let joined: string | undefined;
  for (const key of by) {
    const value = valueUnder(key, call, path);
    joined = joined === undefined ? value : joined + SEPARATOR + value;
  }
  return joined ?? '';
}

export function valueUnder(key: TrafficKey, call: Call, path: ApiPath): string {
  const value = VALUES[key](call, path);
  const isPlain = value.length <= LONGEST_VALUE && !value.includes(SEPARATOR);
  return isPlain ? value : value.slice(0, LONGEST_VALUE).replaceAll(SEPARATOR, '\ufffd');
}

export function trafficKeyOf(text: string): TrafficKey {
  const key = TRAFFIC_KEYS.find((known) => known === text);
  if (key) return key;
  throw new UsageError(`"${text}" is not a key of a request. Use one of: ${TRAFFIC_KEYS.join(', ')}.`);
}

export function filterOf(where: TrafficQuery['where'] = {}): Filter {
  const tests = Object.entries(where).map(([name, given]): Filter => {
    const key = trafficKeyOf(name);
    const patterns = [given].flat().map((pattern) => String(pattern).split('*'));
    const fits = (value: string | undefined): boolean =>
      value !== undefined && patterns.some((parts) => fitsPattern(value, parts));
    return (call, path) => {
      const value = valueUnder(key, call, path);
      return fits(value) || (OTHER_FORMS[key]?.(value, path).some(fits) ?? false);
    };
  });
  return (call, path) => tests.every((test) => test(call, path));
}

/** `parts` are what stands between the stars. */
function fitsPattern(value: string, [first = '', ...rest]: string[]): boolean {
  const last = rest.at(-1);
  if (last === undefined || !value.startsWith(first)) return value === first;
  let at = first.length;
  for (const part of rest.slice(0, -1)) {
    at = value.indexOf(part, at);
    if (at === -1) return false;
    at += part.length;
  }
  return value.length - last.length >= at && value.endsWith(last);
}
