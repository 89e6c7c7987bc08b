import { formatCount, formatRate } from '../../common/text.ts';
import type { IncidentFacts } from '../../diagnose/facts.ts';
import type { Outlook } from '../../diagnose/outlook.ts';
import type { Edit, Rise } from '../../model/incident.ts';
import { listSome } from '../format.ts';
import { between, said, timeOfDay } from './phrases.ts';

const MOST_TOLD = { edits: 3, rises: 2 };
const DID: Record<string, string> = { create: 'created', update: 'updated', patch: 'patched' };

/** What changed, a sentence each. A storm in the chain has its own figures. */
export function describeChanges({ changes, conditions }: IncidentFacts, logs: Outlook): string[] {
  const { edits } = changes;
  const rises = changes.rises.filter(
    ({ user }) => !conditions.some(({ subject, perSecond }) => perSecond && subject === user),
  );
  const leads = rises.filter(({ isEffect }) => !isEffect);
  const effects = rises
    .filter(({ isEffect }) => isEffect)
    .map(({ user, perSecond }) => `${user} (to ${formatRate(perSecond)} a second)`);
  return said([
    ...edits.slice(0, MOST_TOLD.edits).map((edit) => describeEdit(edit, logs)),
    edits.length > MOST_TOLD.edits && '--json has more edits of that kind.',
    ...leads.slice(0, MOST_TOLD.rises).map((rise) => describeRise(rise, logs)),
    effects.length > 0 &&
      `Requests rose from ${listSome(effects, MOST_TOLD.rises)}. The incident probably provoked that.`,
  ]);
}

export function whatWasEdited({ verb, resource, name, user }: Edit): string {
  return `${user} ${DID[verb] ?? 'deleted'} ${name ? `${resource}/${name}` : resource}`;
}

function describeEdit(edit: Edit, logs: Outlook): string {
  const { time, count, isCulprit } = edit;
  const times = count > 1 ? `, the last of ${formatCount(count)} times` : '';
  const weight = isCulprit ? ' That is the culprit, so this is the likely cause.' : '';
  return `At ${timeOfDay(Date.parse(time), logs)} ${whatWasEdited(edit)}${times}.${weight}`;
}

function describeRise({ user, start, end, perSecond, usualPerSecond, action }: Rise, logs: Outlook): string {
  const period = between({ first: Date.parse(start), last: Date.parse(end) }, logs);
  const usual = usualPerSecond > 0 ? formatRate(usualPerSecond) : 'none';
  return `${user} sent ${formatRate(perSecond)} requests a second ${period}, against ${usual} at calm times, mostly to ${action}.`;
}
