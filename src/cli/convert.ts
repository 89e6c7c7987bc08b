import { sum } from '../common/collections.ts';
import { tryTo } from '../common/errors.ts';
import { counted } from '../common/text.ts';
import { OutputFile } from '../export/output-file.ts';
import { createToTraces } from '../spans/incident-spans.ts';
import { toJsonLines } from '../spans/json-lines.ts';
import type { ExitCode, Flags } from './command.ts';
import { Inputs } from './inputs.ts';
import { print, say } from './messages.ts';
import { spanSettings } from './settings.ts';
import { onAnyExit, stopSignal } from './signals.ts';

export async function run(flags: Flags): Promise<ExitCode> {
  const toTraces = createToTraces(spanSettings(flags));
  const inputs = await Inputs.open(flags);
  // Before the output exists, so that no Ctrl-C can leave it behind.
  const signal = inputs.isEndless ? stopSignal() : undefined;
  let spanCount = 0;

  async function writeAll(write: (text: string) => Promise<void> | void): Promise<void> {
    for await (const traceable of inputs.traceables({ signal, isPrompt: true })) {
      const traces = toTraces(traceable);
      spanCount += sum(traces, ({ length }) => length);
      const text = traces.map(toJsonLines).join('');
      if (text !== '') await write(text);
    }
  }

  const { output } = flags;
  if (output === undefined || output === '-') await writeAll(print);
  else {
    inputs.refuseToOverwrite('-o', output);
    await tryTo(`write ${output}`, async () => {
      const file = new OutputFile(output);
      onAnyExit(() => file.discard(), inputs);
      await writeAll((text) => file.write(text));
      const wouldWipe = inputs.wasInterrupted && spanCount === 0 && file.replacesFile;
      if (inputs.exitCode === 0 && !wouldWipe) file.commit();
      else if (spanCount > 0) keepPartial(file);
    });
  }
  inputs.summarise(counted(spanCount, 'span'));
  return inputs.exitCode;
}

/** What could be read is worth having, but not at the price of an earlier, whole result. */
function keepPartial(file: OutputFile): void {
  const path = file.replacesFile ? `${file.path}.partial` : file.path;
  file.commit(path);
  if (path !== file.path) say(`${file.path} is unchanged, since not all could be read; the rest is in ${path}`);
}
