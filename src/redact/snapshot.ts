import { DROPPED } from '../common/text.ts';
import type { Gap, Observation, Snapshot } from '../model/snapshot.ts';
import type { Redactor } from './redactor.ts';
import { withoutSecrets } from './secrets.ts';

/** The field that would hold an observation's name, by the first word of its kind. */
const NAME_FIELDS: Record<string, string> = { webhook: 'webhook', lease: 'name', leader: 'name' };

/** A copy that may be shown. */
export function redactSnapshot(snapshot: Snapshot, redactor: Redactor): Snapshot {
  const unless = (field: string | undefined, text: string | undefined): string | undefined =>
    text && (field && redactor.drops(field) ? DROPPED : text);
  // Nothing says which of an error's words are a dropped field's.
  const words = (detail: string | undefined): string | undefined =>
    detail && !redactor.dropsAny ? withoutSecrets(detail) : undefined;
  const observations = snapshot.observations.map(
    (each): Observation => ({
      ...each,
      name: unless(NAME_FIELDS[each.observed.replace(/-.*/, '')], each.name),
      detail: words(each.detail),
    }),
  );
  const gaps = snapshot.gaps.map((gap): Gap => ({ ...gap, user: unless('user', gap.user), detail: words(gap.detail) }));
  return { ...snapshot, observations, gaps };
}
