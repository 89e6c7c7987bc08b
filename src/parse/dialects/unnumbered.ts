// Kubernetes before 1.8. Only END has the total, and only their order joins the lines.
//   Trace "name" (started 2016-06-07 10:14:02.418230117 +0000 UTC):
//   [cumulative] [step] message
//   [total] [tail] END
import type { Dialect } from '../block.ts';
import { readOldBlock } from './started.ts';

export const unnumbered: Dialect = {
  name: 'unnumbered',
  recognises: ({ number }) => number === '',
  read({ header, entries }) {
    const block = readOldBlock(header, entries);
    if (block.duration === undefined) block.incomplete = true;
    return block;
  },
};
