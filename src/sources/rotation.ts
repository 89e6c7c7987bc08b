import { basename, dirname, join } from 'node:path';
import { MOST_NAMES, memoise } from '../common/collections.ts';
import { compareText } from '../common/text.ts';

const ROTATION_SUFFIXES = [
  // logrotate and Docker: apiserver.log.1, syslog.2, but not api-10.0.0.1
  /^(?<stem>.+)(?<!\.\d+)\.(?<count>\d{1,4})$/,
  // the kubelet, and logrotate with dateext: 0.log.20240102-150405, messages-20240102
  /^(?<stem>.+?)[.-](?<date>(?:19|20)\d\d-?\d\d-?\d\d[\dTZ_.:-]{0,20})$/,
  // logrotate with another dateformat: apiserver.log.1704207845
  /^(?<stem>.+\.log)[._-](?<date>\d[\dTZ_.:-]{4,30})$/,
  // kube-log-runner and lumberjack: apiserver-20240102-150405.log, k3s-2024-01-02T15-04-05.000.log
  /^(?<stem>.+?)-(?<date>(?:19|20)\d\d-?\d\d-?\d\d[T-]\d\d[\d.-]{0,20})(?<extension>\.log)$/,
  // by hand: apiserver.log.old
  /^(?<stem>.+)[.-](?<word>old|bak|prev|rotated)$/,
];
/** node-1.2 is a rotation only if there is a node-1, and apiserver-1.28 has no apiserver-1. */
const MAY_BE_VERSION = /(?:^|[-_ v])\d+\.\d{1,4}$/;

/** Tells whether there is a log of this path or name. */
type IsLog = (live: string) => boolean;

/** The path that a rotated file had while it was written to. */
export function liveFileOf(path: string, isLog: IsLog): string {
  const beside = (name: string): string => join(dirname(path), name);
  return beside(liveNameOf(basename(path), (name) => isLog(beside(name))));
}

/** The same for a log that has been collected: a must-gather keeps the rotations in a folder below the live file. */
export function gatheredLiveFileOf(path: string, isLog: IsLog): string {
  return liveFileOf(path, isLog).replace(/(?<=[\\/]logs[\\/])rotated[\\/]\d+\.log$/, 'current.log');
}

export function liveNameOf(fileName: string, isLog: IsLog): string {
  const { liveName } = parseRotation(fileName);
  const name = fileName.replace(/\.gz$/, '');
  return MAY_BE_VERSION.test(name) && !isLog(liveName) ? name : liveName;
}

/** Sorts the names of one log's files, oldest first. */
export function compareAge(a: string, b: string): number {
  return compareText(parseRotation(a).order, parseRotation(b).order);
}

/** `liveName` is that of the file that is written to. A growing log's files are sorted again at each write. */
const parseRotation = memoise((fileName): { liveName: string; order: string } => {
  const name = fileName.replace(/\.gz$/, '');
  for (const suffix of ROTATION_SUFFIXES) {
    const { stem, count, date, extension = '' } = suffix.exec(name)?.groups ?? {};
    if (!stem) continue;
    const order = count ? `2 ${99_999 - Number(count)}` : `1 ${date?.replace(/\D/g, '') ?? ''}`;
    return { liveName: stem + extension, order };
  }
  return { liveName: name, order: name === fileName ? '4' : '3' };
}, 10 * MOST_NAMES);
