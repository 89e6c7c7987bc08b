import yargs, { type Argv, type Options } from 'yargs';
import { UsageError } from '../common/errors.ts';
import { VERSION } from '../common/package.ts';
import type { Command, ExitCode, Flags } from './command.ts';
import { COMMANDS } from './commands.ts';
import { filterMessages } from './messages.ts';
import { IS_PLUGIN } from './plugin.ts';

const PATH_HELP = 'PATH is a file, a directory, an archive or a glob. "-", or no PATH in a pipe, is stdin.';
const RUN_HELP = 'RUN is all the logs of one run: a file, a directory, an archive or a glob in quotes.';
const WIDEST_HELP = 110;

export async function runCommandLine(args: string[]): Promise<ExitCode> {
  let chosen: Command | undefined;
  filterMessages(undefined);
  const parser = yargs(joinNegativeValues(args))
    .scriptName(IS_PLUGIN ? 'kubectl klogtrace' : 'klogtrace')
    .usage(
      'Says why a Kubernetes API was slow or failing, and rebuilds its requests from the logs as OpenTelemetry spans.\n\nUsage: $0 COMMAND [PATH...] [flags]',
    )
    .epilogue(`${PATH_HELP}\nRun "klogtrace COMMAND --help" for flags and examples.`)
    .parserConfiguration({ 'parse-positional-numbers': false, 'dot-notation': false })
    .detectLocale(false)
    .wrap(Math.min(WIDEST_HELP, process.stdout.columns ?? WIDEST_HELP))
    .version(VERSION)
    .alias('help', 'h')
    .strictOptions()
    .fail((message, error) => {
      const help = `klogtrace ${chosen ? `${chosen.name} ` : ''}--help`;
      throw new UsageError(`${(message ?? error.message).replace(/\s+/g, ' ')}. See "${help}".`);
    });
  for (const command of COMMANDS) {
    parser.command(command.name, command.summary, (builder) => {
      chosen = command;
      return describe(command, builder);
    });
  }
  parser.completion('completion', 'Print a script for bash or zsh completion');

  // Paths are not declared as positionals, because yargs would then lose "-".
  const { _: words, ...flags } = await parser.parseAsync();
  if (chosen) {
    refuseValuesOfSwitches(chosen, args);
    return run(chosen, { ...flags, paths: words.slice(1).map(String) } as Flags);
  }
  if (words.length === 0) parser.showHelp('error');
  const names = COMMANDS.map(({ name }) => name).join(', ');
  const mistake = words.length === 0 ? 'No command given' : `"${words[0]}" is not a command`;
  throw new UsageError(`${mistake}. Use one of: ${names}.`);
}

async function run(command: Command, flags: Flags): Promise<ExitCode> {
  const isRedacted = flags.redact || flags.redactMap !== undefined;
  const pseudonyms = isRedacted ? (await import('./redaction.ts')).startRedacting(flags) : undefined;
  return (await command.load()).run({ ...flags, pseudonyms });
}

function describe({ name, usage, summary, flags, examples }: Command, builder: Argv): Argv {
  builder.usage(`${summary}.\n\nUsage: $0 ${name} ${usage}`);
  for (const [heading, options] of Object.entries(flags))
    builder.options(options).group(Object.keys(options), `${heading}:`);
  for (const [commandLine, purpose] of examples) builder.example(`$0 ${commandLine}`, purpose);
  if (usage.includes('RUN')) return builder.epilogue(RUN_HELP);
  return usage.includes('PATH') ? builder.epilogue(PATH_HELP) : builder;
}

/** yargs takes any value but `true` for false, so `--redact=yes` would leave every name in. */
function refuseValuesOfSwitches({ flags }: Command, args: string[]): void {
  for (const [name, { type }] of Object.values(flags).flatMap(Object.entries<Options>)) {
    const given = args.find((arg) => arg.startsWith(`--${name}=`) && !/^[^=]*=(?:true|false)$/.test(arg));
    if (given && type === 'boolean') throw new UsageError(`${given} is neither true nor false. Give --${name} alone.`);
  }
}

/** yargs would take the value in `--timezone -05:00` for flags. */
function joinNegativeValues(args: string[]): string[] {
  const isValueAt = (index: number): boolean =>
    /^-\d/.test(args[index] ?? '') && /^--[a-z-]+$/.test(args[index - 1] ?? '');
  return args.flatMap((arg, index) => {
    if (isValueAt(index)) return [];
    return isValueAt(index + 1) ? `${arg}=${args[index + 1]}` : arg;
  });
}
