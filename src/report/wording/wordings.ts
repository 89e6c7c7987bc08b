import type { ConditionId } from '../../model/incident.ts';
import { OF_CLIENTS } from './of-clients.ts';
import { OF_REQUESTS } from './of-requests.ts';
import { OF_STORE } from './of-store.ts';
import type { Wording } from './wording.ts';

export const WORDINGS: Record<ConditionId, Wording> = { ...OF_STORE, ...OF_REQUESTS, ...OF_CLIENTS };
