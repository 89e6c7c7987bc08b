import { DROPPED } from '../common/text.ts';
import type { Gap, Observation, Platform, Snapshot } from '../model/snapshot.ts';
import type { Show, Sort } from './pseudonyms/sorts.ts';
import type { Redactor } from './redactor.ts';

/** What an observation's name is, and the field that would hold it, by the first word of its kind. */
const NAMES: Record<string, [Sort, field?: string]> = {
  webhook: ['webhook', 'webhook'],
  lease: ['objectInNamespace', 'name'],
  leader: ['objectInNamespace', 'name'],
  apiservice: ['apiService', 'resource'],
  check: ['check'],
  node: ['address'],
};

/** A copy that may be shown. */
export function redactSnapshot(snapshot: Snapshot, redactor: Redactor): Snapshot {
  const { context, configPath, platform, pods, observations, gaps } = snapshot;
  const show = (sort: Sort, text: string | undefined, ...fields: (string | undefined)[]): string | undefined =>
    text && (fields.some((field) => field && redactor.drops(field)) ? DROPPED : redactor.show(sort, text));
  // Nothing says which of an error's words are a dropped field's.
  const words = (detail: string | undefined): string | undefined =>
    redactor.dropsAny ? undefined : show('text', detail);
  const shownObservation = (observation: Observation): Observation => {
    const [sort, field] = NAMES[observation.observed.replace(/-.*/, '')] ?? ['object'];
    return { ...observation, name: show(sort, observation.name, field), detail: words(observation.detail) };
  };
  const chosenPods = (choice: string | undefined): string | undefined =>
    show(choice?.includes('/') ? 'objectInNamespace' : 'namespace', choice, 'namespace', 'name');
  const shownGap = (gap: Gap): Gap => ({
    ...gap,
    name:
      gap.unseen === 'pods'
        ? chosenPods(gap.name)
        : show(gap.unseen === 'control-plane' ? 'service' : 'object', gap.name),
    node: show('address', gap.node),
    path: show('file', gap.path),
    user: show('user', gap.user, 'user'),
    detail: words(gap.detail),
  });
  return {
    ...snapshot,
    context: redactor.show('cluster', context),
    configPath: show('file', configPath),
    platform: platform && shownPlatform(platform, redactor.show),
    pods: pods?.flatMap((choice) => chosenPods(choice) ?? []),
    observations: observations.map(shownObservation),
    gaps: gaps.map(shownGap),
  };
}

function shownPlatform({ name, cluster, region, project }: Platform, show: Show): Platform {
  return {
    name,
    cluster: cluster && show('cluster', cluster),
    region: region && show('id', region),
    project: project && show('id', project),
  };
}
