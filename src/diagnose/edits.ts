// Who changed the API server's own configuration in the minutes before an incident.

import { groupBy } from '../common/collections.ts';
import { isoTime, MINUTE_MS, SECOND_MS } from '../common/time.ts';
import { countOf } from '../evidence/events.ts';
import type { Evidence } from '../evidence/evidence.ts';
import type { Edit, RootCauseId } from '../model/incident.ts';
import type { IncidentFacts } from './facts.ts';

const BEFORE_MS = 10 * MINUTE_MS;
/** An incident's first line can come before the answer to the edit that broke it. */
const LAG_MS = 2 * SECOND_MS;
/** An injector of certificates rewrites its objects all day. */
const ROUTINE_EDITS = 4;
const MOST_EDITS = 10;

/** The resources that configure each cause. */
const RESOURCES: Partial<Record<RootCauseId, RegExp>> = {
  'admission-webhook': /webhookconfigurations$/,
  'conversion-webhook': /^customresourcedefinitions$/,
  apiservice: /^apiservices$/,
  queueing: /^(?:flowschemas|prioritylevelconfigurations)$/,
};

/** The last of each user's like edits of one object. The likeliest to matter come first, and then the latest. */
export function editsBefore({ first, cause }: Pick<IncidentFacts, 'first' | 'cause'>, { events }: Evidence): Edit[] {
  const isOfCause = (resource: string): boolean => RESOURCES[cause.id]?.test(resource) === true;
  const logged = events.of('edit').during({ first: first - BEFORE_MS, last: first + LAG_MS });
  const edits = [...groupBy(logged, ({ subject, action, culprit }) => `${action} ${culprit} ${subject}`).values()].map(
    (own): Edit => {
      const { subject: user = '', action = '', culprit: name, last, position } = own.at(-1) ?? own[0];
      const [verb = '', resource = ''] = action.split(' ');
      const count = countOf(own);
      const isCulprit = name !== undefined && name === cause.culprit && isOfCause(resource) && count < ROUTINE_EDITS;
      return { verb, resource, name, user, time: isoTime(last), count, isCulprit, ...position };
    },
  );
  const weightOf = ({ isCulprit, resource, count }: Edit): number =>
    4 * Number(isCulprit) + 2 * Number(isOfCause(resource)) + Number(count < ROUTINE_EDITS);
  return edits
    .sort((a, b) => weightOf(b) - weightOf(a) || Date.parse(b.time) - Date.parse(a.time))
    .slice(0, MOST_EDITS);
}
