// What a collection could not see, why, and the one command that would get it.

import { groupBy } from '../../common/collections.ts';
import { compareText } from '../../common/text.ts';
import { isOfRotations } from '../../model/bundle.ts';
import type { Unseen } from '../../model/findings.ts';
import type { Gap, Snapshot } from '../../model/snapshot.ts';
import { CLOUDS } from '../advice.ts';
import { listInWords, listSome } from '../format.ts';
import { collectAgain, exportOf, fromNodes, grantTo, journalOf, logInCheck } from './commands.ts';
import { said } from './phrases.ts';

type Group = [Gap, ...Gap[]];
type Remedy = (gaps: Group, snapshot: Snapshot) => Pick<Unseen, 'why' | 'command'>;

const MOST_NAMED = 3;

/** Most telling first. `names` are of programs, pods or nodes. */
const WHAT: Record<Gap['unseen'], (names: string) => string> = {
  'control-plane': (names) => (names ? `the log of ${names}` : "the control plane's logs"),
  pods: (names) => (names ? `the pods ${names}` : "the control plane's pods"),
  'pod-log': (names) => `the log of ${names}`,
  'previous-log': (names) => `the log of ${names} before its restart`,
  'audit-log': (names) => `the audit log on ${names}`,
  metrics: () => '/metrics',
  readyz: () => '/readyz',
  apiservices: () => 'the APIServices',
  leases: () => 'the leases',
  events: () => 'the events',
  'audit-rotations': (names) => `any rotated audit logs on ${names}`,
  'pod-rotations': (names) => `the rotated logs of ${names}`,
};

const REMEDIES = {
  export: (_gaps, snapshot) => {
    const { name = 'k3s' } = snapshot.platform ?? {};
    const why =
      name === 'k3s'
        ? 'k3s runs them in its own process. On each server node:'
        : `${CLOUDS[name]} runs the control plane out of sight. If its logging was on, this exports it for klogtrace report:`;
    return { why, command: exportOf(snapshot) };
  },
  journal: (gaps, snapshot) => ({
    why: 'No such pod was found, so it is managed or runs outside the cluster. Ask its provider, or on its hosts:',
    command: journalOf(gaps, snapshot),
  }),
  'turn-on-audit': () => ({
    why: 'The API server writes none to a file. For next time, give it --audit-policy-file and --audit-log-path.',
  }),
  'no-match': () => ({ why: 'No pod matches.' }),
  narrow: ([{ unseen }]) => ({
    why: `There are too many, so only the first were taken.${unseen === 'pods' ? ' Narrow --pods.' : ''}`,
  }),
  grant: ([{ user }]) => ({
    why: `Forbidden (403)${user ? ` for ${user}` : ''}. An admin can apply klogtrace's examples/kubernetes/collect-roles.yaml, and then:`,
    command: grantTo(user),
  }),
  'log-in': (_gaps, snapshot) => ({ why: 'The login expired meanwhile. To see how:', command: logInCheck(snapshot) }),
  'from-node': (gaps) => ({ why: `${whyNot(gaps)} This needs no API server:`, command: fromNodes(gaps) }),
  again: (gaps, snapshot) => ({ why: whyNot(gaps), command: collectAgain(gaps[0], snapshot) }),
} satisfies Record<string, Remedy>;

/** Those that one command would get are told together. */
export function describeGaps(snapshot: Snapshot): Unseen[] {
  const keyOf = (gap: Gap): string => {
    const remedy = remedyFor(gap, snapshot);
    return [remedy, gap.reason, remedy === 'from-node' && [gap.path, isOfRotations(gap)]].join();
  };
  const order = Object.keys(WHAT);
  const sorted = snapshot.gaps.toSorted(
    (a, b) => order.indexOf(a.unseen) - order.indexOf(b.unseen) || compareText(nameOf(a), nameOf(b)),
  );
  return [...groupBy(sorted, keyOf).values()].map((gaps) => {
    const parts = [...groupBy(gaps, ({ unseen }) => unseen)].map(([unseen, own]) =>
      WHAT[unseen](listSome([...new Set(own.map(nameOf))].filter(Boolean), MOST_NAMED)),
    );
    const what = listInWords(parts).replace(/^[a-z]/, (letter) => letter.toUpperCase());
    return { what, ...REMEDIES[remedyFor(gaps[0], snapshot)](gaps, snapshot) };
  });
}

function nameOf({ name, node }: Gap): string {
  return name ?? node ?? '';
}

/** A line for each, and under it one for its command. */
export function gapsInLines(unseen: Unseen[]): string[] {
  return unseen.flatMap(({ what, why, command }) => said([`not seen: ${what}. ${why}`, command && `  ${command}`]));
}

function remedyFor({ unseen, reason, node }: Gap, { platform }: Snapshot): keyof typeof REMEDIES {
  if (unseen === 'control-plane') return platform ? 'export' : 'journal';
  if (reason === 'absent') return unseen === 'pods' ? 'no-match' : 'turn-on-audit';
  if (reason === 'too-many') return 'narrow';
  if (reason === 'logged-out') return 'log-in';
  if (reason === 'interrupted' || reason === 'full') return 'again';
  // Whoever may use the node proxy may do far more, so nobody is told to grant it.
  if (reason === 'forbidden' && !/^audit|rotations$/.test(unseen)) return 'grant';
  return node ? 'from-node' : 'again';
}

function whyNot(gaps: Group): string {
  const [{ reason, detail, path }, another] = gaps;
  const quoted = detail ? `: ${detail.replace(/[.?]$/, '')}.` : '.';
  switch (reason) {
    case 'forbidden':
      return 'Forbidden (403): it takes nodes/proxy, which also lets its holder run commands in any pod.';
    case 'unreachable':
      return `The API server stopped answering${quoted}`;
    case 'timeout':
      return `The ${another ? 'calls' : 'call'} timed out.`;
    case 'interrupted':
      return 'The collection was interrupted.';
    case 'full': {
      const cuts = gaps.flatMap(({ keptFrom }) => (keptFrom ? new Date(keptFrom).toISOString() : []));
      const latest = cuts.sort().at(-1)?.slice(0, 19);
      return `The bundle reached --max-size, so the oldest lines went${latest ? `, up to ${latest}Z` : ''}.`;
    }
    case 'out-of-reach':
      return `It is at ${path}, and the kubelet serves only /var/log.`;
    case 'other-replicas':
      return 'No two samples were known to be of one API server, so none were compared.';
    default:
      return `${another ? 'The calls failed, the first with' : 'The call failed'}${quoted}`;
  }
}
