import { createHmac } from 'node:crypto';

/** What a pseudonym begins with. */
type Kind =
  | 'address'
  | 'agent'
  | 'cluster'
  | 'file'
  | 'group'
  | 'host'
  | 'id'
  | 'member'
  | 'namespace'
  | 'object'
  | 'path'
  | 'program'
  | 'resource'
  | 'step'
  | 'user'
  | 'verb'
  | 'webhook';

/** Gives `user-3f9a1c07be`, and `ending` after it. */
export type Hide = (kind: Kind, name: string, ending?: string) => string;

export type OnPseudonym = (pseudonym: string, name: string) => void;

/** Two names with one pseudonym would pass for one. At this length that happens once in 200 logs of 100,000 names. */
const HEX_DIGITS = 10;
/** klogtrace's own words for a name that it lacks, or for the rest of a list. */
const STAND_IN = /^(?:\((?:dropped(?: \d+)?|removed|unknown|not logged|unauthenticated)\)|others?|)$/;

export function digestOf(key: string, text: string): string {
  return createHmac('sha256', key).update(text).digest('hex');
}

/** The digits are the name's alone, so a node can be recognised as a host and as an object. */
export function createHide(key: string, onPseudonym?: OnPseudonym): Hide {
  return (kind, name, ending = '') => {
    if (STAND_IN.test(name)) return name;
    const pseudonym = `${kind}-${digestOf(key, name).slice(0, HEX_DIGITS)}${ending}`;
    onPseudonym?.(pseudonym, name);
    return pseudonym;
  };
}
