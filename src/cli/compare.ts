import { UsageError } from '../common/errors.ts';
import { printableJson } from '../common/text.ts';
import { compare, DEFAULT_FACTOR, type Run, whyNoPass } from '../report/compare.ts';
import { renderComparison } from '../report/comparison-text.ts';
import type { ExitCode, Flags } from './command.ts';
import { Inputs } from './inputs.ts';
import { print, say, terminalWidth } from './messages.ts';
import { makeReport } from './report.ts';

export async function run(flags: Flags): Promise<ExitCode> {
  const { paths, json, failAbove } = flags;
  const factor = failAbove === undefined ? DEFAULT_FACTOR : parseFactor(failAbove);
  const lastPath = paths.at(-1);
  if (lastPath === undefined || paths.length < 2)
    throw new UsageError('compare needs two runs or more, each a file, directory or archive. For one, use report.');
  if (paths.indexOf('-') !== paths.lastIndexOf('-')) throw new UsageError('Only one run can be "-", which is stdin.');

  let isAllRead = true;
  const readRun = async (path: string): Promise<Run> => {
    const name = flags.pseudonyms?.show('file', path) ?? path;
    const inputs = await Inputs.open({ ...flags, paths: [path] });
    const { findings } = await makeReport(inputs, undefined);
    for (const line of inputs.describe(undefined, true)) say(`${name}: ${line}`);
    isAllRead &&= inputs.exitCode === 0;
    return { name, findings };
  };
  const earlier: Run[] = [];
  for (const path of paths.slice(0, -1)) earlier.push(await readRun(path));
  const last = await readRun(lastPath);

  const comparison = compare(earlier, last, factor);
  const mayPass = isAllRead && failAbove !== undefined && !comparison.isRegression;
  const doubt = mayPass ? whyNoPass(earlier, last) : undefined;
  const gateCode = failAbove !== undefined && comparison.isRegression ? 3 : 0;
  const exitCode = !isAllRead || doubt ? 1 : gateCode;
  // A pipe that is closed ends the process while it prints, and that must not open the gate.
  process.exitCode = exitCode;
  await print(json ? `${printableJson(comparison)}\n` : renderComparison(comparison, terminalWidth()));
  if (doubt) throw new Error(`--fail-above cannot judge ${last.name}: ${doubt}`);
  return exitCode;
}

function parseFactor(text: string): number {
  const factor = Number(text);
  if (factor > 0 && Number.isFinite(factor)) return factor;
  throw new UsageError(`--fail-above is "${text}", which is not a factor. Give a number above 0, as in 2 or 1.5.`);
}
