import { basename, dirname, join } from 'node:path';
import { compareText } from '../common/text.ts';
import { originOfPath } from '../kubernetes/pod-paths.ts';
import type { Log } from '../model/line.ts';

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

/** The path that a rotated file had while it was written to. */
export function liveFileOf(path: string): string {
  return join(dirname(path), liveNameOf(basename(path)));
}

/** The same for a log that has been collected: a must-gather keeps the rotations in a folder below the live file. */
export function gatheredLiveFileOf(path: string): string {
  return liveFileOf(path).replace(/(?<=[\\/]logs[\\/])rotated[\\/]\d+\.log$/, 'current.log');
}

export function liveNameOf(fileName: string): string {
  return parseRotation(fileName).liveName;
}

/** Sorts the names of one log's files, oldest first. */
export function compareAge(a: string, b: string): number {
  return compareText(parseRotation(a).order, parseRotation(b).order);
}

/** `liveName` is that of the file that is written to. */
function parseRotation(fileName: string): { liveName: string; order: string } {
  const name = fileName.replace(/\.gz$/, '');
  for (const suffix of ROTATION_SUFFIXES) {
    const { stem, count, date, extension = '' } = suffix.exec(name)?.groups ?? {};
    if (!stem) continue;
    const order = count ? `2 ${99_999 - Number(count)}` : `1 ${date?.replace(/\D/g, '') ?? ''}`;
    return { liveName: stem + extension, order };
  }
  return { liveName: name, order: name === fileName ? '4' : '3' };
}

/** `name` is the live file as the user would write it, and `paths` are its absolute paths, the most telling first. */
export function describeLog(name: string, paths: string[]): Log {
  const origin = paths.map(originOfPath).find(Boolean);
  const fallbackService = basename(name).replace(/\.(?:log|txt|jsonl?|ndjson|csv|out)$/i, '') || undefined;
  return { name, origin, fallbackService };
}
