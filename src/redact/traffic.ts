import { getOrAdd } from '../common/collections.ts';
import type { Figures } from '../evidence/top/table.ts';
import type { TrafficKey } from '../model/traffic.ts';
import type { Sort } from './pseudonyms/sorts.ts';
import type { Redactor } from './redactor.ts';

/** The fields that each key's values are made of. */
const FIELDS: Record<TrafficKey, string[]> = {
  user: ['user', 'impersonated-user'],
  verb: ['verb'],
  resource: ['resource', 'api-group', 'url'],
  namespace: ['namespace'],
  status: ['status'],
  'user-agent': ['user-agent'],
};

export const SORT_OF_KEY: Record<TrafficKey, Sort> = {
  user: 'user',
  verb: 'verb',
  resource: 'resource',
  namespace: 'namespace',
  status: 'text',
  'user-agent': 'userAgent',
};

/** Changes them in place. A dropped value gets a number, so that its rows can still be told from others. */
export function redactFigures({ by, rows, slo }: Figures, redactor: Redactor): void {
  redactor.noteCountedRequests();
  const numbers = new Map<string, number>();
  const show = (key: TrafficKey, value: string): string =>
    hidesValue(key, value, redactor)
      ? `(dropped ${getOrAdd(numbers, `${key} ${value}`, () => numbers.size + 1)})`
      : redactor.show(SORT_OF_KEY[key], value);
  for (const row of rows) {
    for (const key of by) {
      if (key !== 'status') row[key] = row[key] && show(key, row[key]);
      else if (hidesValue(key, '', redactor)) row.status = undefined;
    }
  }
  for (const row of slo) {
    Object.assign(row, { verb: show('verb', row.verb), resource: show('resource', row.resource) });
    row.subresource &&= redactor.show('subresource', row.subresource);
  }
}

export function hidesValue(key: TrafficKey, value: string, redactor: Redactor): boolean {
  // A service account's name has its namespace in it.
  const hasNamespace = key === 'user' && value.includes(':serviceaccount:');
  return [...FIELDS[key], ...(hasNamespace ? FIELDS.namespace : [])].some((field) => redactor.drops(field));
}
