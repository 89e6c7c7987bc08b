import { existsSync } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { tryTo, UsageError } from '../common/errors.ts';
import { counted } from '../common/text.ts';
import { isoTime } from '../common/time.ts';
import { OutputFile } from '../export/output-file.ts';
import { describeGaps, gapsInLines } from '../report/wording/gaps.ts';
import { collectAsAsked } from './cluster.ts';
import type { ExitCode, Flags } from './command.ts';
import { isLogFile } from './log-file.ts';
import { say } from './messages.ts';
import { readingSettings } from './settings.ts';
import { stopSignal } from './signals.ts';

const ARCHIVE = /\.(?:tar\.gz|tgz)$/;
const OWNER_ONLY = 0o600;

export async function run(flags: Flags): Promise<ExitCode> {
  const { paths, output = `klogtrace-${isoTime(Date.now()).replace(/[-:]|\.\d+/g, '')}.tar.gz` } = flags;
  if (paths.length > 0) throw new UsageError(`collect takes no PATH. To name the bundle: -o ${paths[0]}`);
  if (output === '-') throw new UsageError('-o needs the name of a file, so that only you can read the bundle.');
  if (!ARCHIVE.test(output) && existsSync(output) && isLogFile(output))
    throw new UsageError(`-o ${output} would overwrite a log. Write to another file.`);
  const { selection } = readingSettings(flags);
  const signal = stopSignal();
  const file = await tryTo(`write ${output}`, () => new OutputFile(output, { mode: OWNER_ONLY }));
  process.once('exit', () => file.discard());

  const { bundle, snapshot, logCount, failure } = await collectAsAsked(flags, selection, signal);
  // An earlier bundle may have what the cluster no longer gives.
  const path = failure && file.replacesFile ? `${output}.partial` : output;
  await tryTo(`write ${path}`, async () => {
    await pipeline(bundle.tar(), createGzip(), async (chunks) => {
      for await (const chunk of chunks) file.write(chunk);
    });
    file.commit(path === output ? file.path : path);
  });
  if (failure) say(failure);
  say(`${path} has ${counted(logCount, 'log file')} and the cluster's state. To read it: klogtrace report ${path}`);
  for (const line of gapsInLines(describeGaps(snapshot))) say(line);
  return failure ? 1 : 0;
}
