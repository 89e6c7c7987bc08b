// The names of files and containers in pseudonyms. The words that say which program wrote a log stay, and in their places.

import { STANDARD_NAMESPACES, STANDARD_PROGRAMS } from '../../kubernetes/standard-names.ts';
import type { Hide } from './hide.ts';

/** All that kubernetes/programs.ts goes by, and `audit`. */
const ROLE =
  /(^(?:kube-?)?api(?:server)?(?![a-z])|^k[03]s|^rke2|(?<![a-z])etcd(?:-operator)?|(?:kube-)?(?:apiserver|scheduler|controller-manager)|kubelet|kube-proxy|kubelite|microk8s|\bkine\b|dqlite|audit)/;
const ENDING = /(?:[-_.]previous)?(?:\.(?:log(?:\.\d\d?)?|txt|jsonl?|ndjson|csv|out|html|md|tar|tgz|zip))?(?:\.gz)?$/;
const EDGES = /^(?<before>[-_.]{0,3})(?<piece>.*?)(?<after>[-_.]{0,3})$/s;
const PLAIN_WORD =
  /^(?:\d\d?|logs?|logs-by-pod|var|tmp|pods|containers|namespaces|current|rotated|messages|syslog|journal|stdin|stream|cluster-snapshot|bundle|spans|report|page|incident|state|out)$/;

/** `logs/file-3f9a1c07be/etcd-1.log` */
export function logName(kind: 'file' | 'program', name: string, hide: Hide): string {
  return name
    .split('/')
    .map((part) => (STANDARD_PROGRAMS.has(part) ? part : partOf(kind, part, hide)))
    .join('/');
}

function partOf(kind: 'file' | 'program', part: string, hide: Hide): string {
  const [ending = ''] = ENDING.exec(part) ?? [];
  const pieces = part.slice(0, part.length - ending.length).split(ROLE);
  const shown = pieces.map((text, index) => {
    const { before = '', piece = '', after = '' } = EDGES.exec(text)?.groups ?? {};
    if (index % 2 === 1 || piece === '' || PLAIN_WORD.test(piece) || STANDARD_NAMESPACES.has(piece)) return text;
    return (before || (index > 0 ? '-' : '')) + hide(kind, piece) + (after || (index < pieces.length - 1 ? '-' : ''));
  });
  return shown.join('') + ending;
}
