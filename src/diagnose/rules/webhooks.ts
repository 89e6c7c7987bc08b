import type { Cause } from '../../model/findings.ts';
import { listInWords } from '../format.ts';
import type { Show } from '../shown-names.ts';
import {
  askForBlocks,
  basisOf,
  holdsMost,
  is,
  MAJORITY,
  type Rule,
  type Ruling,
  ranking,
  type Scene,
} from './scene.ts';

/** A webhook with less of the time is not worth naming beside the others. */
const NOTABLE_SHARE = 0.1;

export const admissionWebhook: Rule = (scene) =>
  holdsMost(scene, is('admission-webhook')) ? inAdmission(scene, basisOf(scene, is('admission-webhook'))) : undefined;

export const conversionWebhook: Rule = (scene) => {
  const test = is('conversion-webhook');
  if (!holdsMost(scene, test)) return undefined;
  const [first] = ranking(scene, test);
  return first && inConversion(first.name, basisOf(scene, test), scene.setting.show);
};

export function inAdmission(scene: Scene, basis: Cause['basis']): Ruling {
  const slow = ranking(scene, is('admission-webhook')).filter(({ share }) => share >= NOTABLE_SHARE);
  const [first, second] = slow;
  // A call that only an audit event measured has no name, and is most likely of the webhook that the others name.
  const culprit = first && (!second || first.share > MAJORITY) ? first.name : undefined;
  const { show } = scene.setting;
  const names = culprit ? show(culprit) : listInWords(slow.slice(0, 3).map(({ name }) => show(name)));
  return {
    cause: { id: 'admission-webhook', culprit, basis },
    headline: culprit ? `waiting on the admission webhook ${names}` : 'waiting on admission webhooks',
    next: first
      ? `Check the pods behind ${names}, and the timeoutSeconds and failurePolicy set there.`
      : `Only a block names a slow webhook. ${askForBlocks(scene.setting)}`,
  };
}

export function inConversion(culprit: string, basis: Cause['basis'], show: Show): Ruling {
  const crd = show(culprit);
  // The command is for pasting, and the name is from a log.
  const name = /^\w[\w.-]*$/.test(crd) ? crd : 'NAME';
  return {
    cause: { id: 'conversion-webhook', culprit, basis },
    headline: `waiting on the conversion webhook of ${crd}`,
    next: `Check the pods behind that webhook, which this shows: kubectl get crd ${name} -o jsonpath='{.spec.conversion}'.`,
  };
}
