import { groupBy } from '../../common/collections.ts';
import { runsOf } from '../../common/periods.ts';
import { conditionOf, type Detector } from '../condition.ts';
import { PAUSE_MS } from './lines.ts';
import { basisOf, is, operationsThat, ranking, waitingFor } from './time-spent.ts';

/** A metrics adapter's "storage" is whatever it asks. */
export const backendSlow: Detector = (evidence) =>
  runsOf(waitingFor(evidence, 'backend'), PAUSE_MS.short).map((run) => {
    const names = ranking(run, is('backend'), (_spent, { resource }) => resource).map(({ name }) => name);
    return conditionOf('backend-slow', { operations: run, names, basis: basisOf(run, is('backend')) });
  });

/** Outside the API server, a block or step is named for what it did. */
export const operationSlow: Detector = ({ slowness }) =>
  [...groupBy(operationsThat(slowness.slow.all, is('operation')), ({ breakdown }) => breakdown[0]?.culprit)].flatMap(
    ([subject, own]) =>
      runsOf(own, PAUSE_MS.long).map((run) =>
        conditionOf('operation-slow', { subject, operations: run, basis: basisOf(run, is('operation')) }),
      ),
  );
