import { type ApiPath, isStream } from '../../kubernetes/requests.ts';
import type { Call } from '../../model/traffic.ts';
import { TOO_MANY_REQUESTS } from '../../parse/requests/request-events.ts';

/** One that has no answer yet has not failed. */
export function outcomeOf(status: number): 'succeeded' | 'clientErrors' | 'throttled' | 'serverErrors' {
  if (status >= 500) return 'serverErrors';
  if (status === TOO_MANY_REQUESTS) return 'throttled';
  return status >= 400 ? 'clientErrors' : 'succeeded';
}

export function hasLatency({ verb, status }: Call, path: ApiPath): boolean {
  return status !== 0 && !isStream(verb, path, status);
}
