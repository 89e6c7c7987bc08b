#!/usr/bin/env node
import { setFlagsFromString } from 'node:v8';
import { describeError, errorCode, UsageError } from '../common/errors.ts';
import { runCommandLine } from './command-line.ts';
import { say } from './messages.ts';

// V8 would let garbage grow to four times the live data before it collects, and a long log makes plenty.
setFlagsFromString('--heap-growing-percent=100');
// A log's first records are all held, from which V8 would learn to put every later one among its old objects.
setFlagsFromString('--no-allocation-site-pretenuring');
process.stdout.on('error', (error) => {
  // `klogtrace convert | head` is a fine way to look.
  if (errorCode(error) === 'EPIPE') process.exit();
  say(`cannot write the output: ${describeError(error)}`);
  process.exit(1);
});
process.stderr.on('error', () => {});

try {
  process.exitCode = await runCommandLine(process.argv.slice(2));
} catch (error) {
  say(error instanceof Error ? error.message : String(error));
  process.exitCode = error instanceof UsageError ? 2 : 1;
}
// A live input, or a connection that never answered, would keep the process.
process.stdout.write('', () => process.stderr.write('', () => process.exit()));
