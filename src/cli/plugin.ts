import { basename } from 'node:path';

/** It was run as `kubectl klogtrace`. */
export const IS_PLUGIN = basename(process.argv[1] ?? '') === 'kubectl-klogtrace';
