// What the logs could not have shown, so that nobody takes their silence for proof.

import { overlapping } from '../../common/periods.ts';
import type { Period } from '../../common/time.ts';
import type { Outlook } from '../../diagnose/outlook.ts';
import type { Evidence } from '../../evidence/evidence.ts';
import { isComponentName } from '../../kubernetes/programs.ts';
import { said, when } from './phrases.ts';

export function blindSpotsDuring(period: Period, { coverage, logs }: Evidence): string[] {
  const hasClientLog = logs.all.some(({ writer }) => isComponentName(coverage.programOf(writer)));
  return said([
    !coverage.isAudited(period) &&
      'No audit log covers this time in full, so quick failures may be missing, and there is no total of requests.',
    !coverage.hasApiServerLog &&
      "The API server's own log was not read, so its errors and a request's steps are missing.",
    coverage.hasApiServerLog &&
      !coverage.logsBlocks(period) &&
      'The API server logged no Trace blocks at this time, so the steps inside a request are missing.',
    !coverage.sqlStore &&
      overlapping(coverage.ofEtcd, period).length === 0 &&
      'No log of etcd covers this time, so nothing shows its disks, its peers or its elections.',
    !hasClientLog &&
      'No log was known to be of the scheduler or the controller manager, so a lost lease may be missing.',
    'A request that never reached an API server is in none of its logs.',
  ]);
}

/** `period` is the time that was asked for. */
export function timeLeftOut({ first, last }: Period, logs: Outlook): string[] {
  const at = (ms: number): string => when({ first: ms, last: ms }, logs).replace(/^at /, '');
  return said([
    Number.isFinite(first) &&
      `Nothing before ${at(first)} was read (--since), so it may have begun earlier and done more harm.`,
    Number.isFinite(last) && `Nothing after ${at(last)} was read (--until), so it may have gone on.`,
  ]);
}

export function doubtsOnTime({ isZoneAssumed, isYearGuessed }: Outlook): string[] {
  return said([
    isZoneAssumed && 'A log does not show its time zone, which was taken to be UTC.',
    isYearGuessed && 'A log does not show its year, which was guessed.',
  ]);
}
