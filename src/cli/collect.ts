import { existsSync } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import type { Bundle } from '../collect/bundle.ts';
import { tryTo, UsageError } from '../common/errors.ts';
import { counted } from '../common/text.ts';
import { isoTime } from '../common/time.ts';
import { OutputFile, OWNER_ONLY } from '../export/output-file.ts';
import type { Pseudonyms } from '../redact/pseudonyms/pseudonyms.ts';
import { describeGaps, gapsInLines } from '../report/wording/gaps.ts';
import { collectAsAsked } from './cluster.ts';
import type { ExitCode, Flags } from './command.ts';
import { Inputs } from './inputs.ts';
import { isLogFile } from './log-file.ts';
import { say } from './messages.ts';
import { namesCluster, readingSettings } from './settings.ts';
import { onAnyExit, stopSignal } from './signals.ts';

const ARCHIVE = /\.(?:tar\.gz|tgz)$/;

export async function run(flags: Flags): Promise<ExitCode> {
  const { paths, pseudonyms, output = `klogtrace-${isoTime(Date.now()).replace(/[-:]|\.\d+/g, '')}.tar.gz` } = flags;
  if (paths.length > 0 && !pseudonyms)
    throw new UsageError(`collect takes a PATH only with --redact. To name the bundle: -o ${paths[0]}`);
  if (flags.until !== undefined && !pseudonyms) throw new UsageError('collect takes --until only with --redact.');
  if (output === '-') throw new UsageError('-o needs the name of a file, so that only you can read the bundle.');
  if (!ARCHIVE.test(output) && existsSync(output) && isLogFile(output))
    throw new UsageError(`-o ${output} would overwrite a log. Write to another file.`);
  return pseudonyms ? collectRedacted(flags, output, pseudonyms) : collectWhole(flags, output);
}

async function collectWhole(flags: Flags, output: string): Promise<ExitCode> {
  const { selection } = readingSettings(flags);
  const signal = stopSignal();
  const file = await create(output);
  process.once('exit', () => file.discard());
  const { bundle, snapshot, logCount, failure } = await collectAsAsked(flags, selection, signal);
  const path = await write(bundle, file, output, failure !== undefined);
  if (failure) say(failure);
  say(`${path} has ${counted(logCount, 'log file')} and the cluster's state. To read it: klogtrace report ${path}`);
  for (const line of gapsInLines(describeGaps(snapshot))) say(line);
  return failure ? 1 : 0;
}

/** What a cluster gives is never in a file that has a name, until it is redacted. */
async function collectRedacted(flags: Flags, output: string, pseudonyms: Pseudonyms): Promise<ExitCode> {
  const isOfCluster = namesCluster(flags) || flags.paths.length === 0;
  // Tried first, so that a directory that cannot be written costs the cluster nothing.
  (await create(output)).discard();
  const inputs = await Inputs.open(flags, isOfCluster);
  inputs.refuseToOverwriteInput('-o', output);
  const redacted = await inputs.redactedBundle(pseudonyms);
  inputs.summarise(undefined, true);
  if (redacted.isEmpty) throw new Error('nothing was found that klogtrace understands, so there is no bundle.');
  const file = await create(output);
  onAnyExit(() => file.discard(), inputs);
  const path = await write(redacted.end(), file, output, inputs.exitCode !== 0);
  if (path !== output) say('the earlier bundle is unchanged, since not all could be read; this one ends in .partial');
  const bundle = flags.output === undefined ? path : 'the bundle';
  say(
    `${bundle} has ${counted(redacted.recordCount, 'record')} in pseudonyms. Give it to klogtrace report to see what it tells`,
  );
  return inputs.exitCode;
}

function create(output: string): Promise<OutputFile> {
  return tryTo(`write ${output}`, () => new OutputFile(output, { mode: OWNER_ONLY }));
}

/** Says where. An earlier bundle may have what could not be read this time. */
async function write(bundle: Bundle, file: OutputFile, output: string, isPartial: boolean): Promise<string> {
  const path = isPartial && file.replacesFile ? `${output}.partial` : output;
  await tryTo(`write ${path}`, async () => {
    await pipeline(bundle.tar(), createGzip(), async (chunks) => {
      for await (const chunk of chunks) file.write(chunk);
    });
    file.commit(path === output ? file.path : path);
  });
  return path;
}
