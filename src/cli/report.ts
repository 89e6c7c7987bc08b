import { readFileSync } from 'node:fs';
import { tryTo, UsageError } from '../common/errors.ts';
import { counted, printableJson } from '../common/text.ts';
import { replaceFile } from '../export/output-file.ts';
import type { Report } from '../report/findings.ts';
import { didHarm, whyBlind } from '../report/gate.ts';
import { renderHtml } from '../report/html/html.ts';
import { PageStore, toPageData } from '../report/html/page-data.ts';
import { renderMarkdown } from '../report/markdown/markdown.ts';
import { renderText } from '../report/text.ts';
import { TraceFinder } from '../report/trace-finder.ts';
import { toWaterfall } from '../report/waterfall.ts';
import { renderWaterfall } from '../report/waterfall-text.ts';
import type { ExitCode, Flags } from './command.ts';
import { Inputs } from './inputs.ts';
import { print, say, terminalWidth } from './messages.ts';

export async function run(flags: Flags): Promise<ExitCode> {
  const { json, markdown, html, trace, failOn } = flags;
  if (trace !== undefined && (json || markdown || html !== undefined || failOn))
    throw new UsageError(
      '--trace draws in the terminal, so it cannot go with --json, --markdown, --html or --fail-on.',
    );
  if (json && markdown) throw new UsageError('--json and --markdown both go to stdout. Leave one out.');
  if (html === '-') throw new UsageError('--html needs the name of a file, since stdout has the findings.');
  const finder = trace === undefined ? undefined : new TraceFinder(trace);
  const inputs = await Inputs.open(flags);
  const width = terminalWidth();
  if (finder) return drawTrace(inputs, finder, width);

  if (html !== undefined) inputs.refuseToOverwrite('--html', html);
  const report = await makeReport(inputs, html);
  const { findings } = report;
  const isShut = failOn !== undefined && didHarm(findings, failOn);
  const doubt = failOn !== undefined && !isShut ? whyBlind(findings) : undefined;
  const exitCode = doubt ? 1 : inputs.exitCode || (isShut ? 3 : 0);
  // A pipe that is closed ends the process while it prints, and that must not open the gate.
  if (failOn) process.exitCode = exitCode;
  if (markdown) await print(renderMarkdown(report, inputs.notes));
  else await print(json ? `${printableJson(findings)}\n` : renderText(findings, width, flags.details));
  inputs.summarise(html === undefined ? undefined : `report written to ${html}`, true);
  if (doubt) throw new Error(`--fail-on cannot judge: ${doubt}`);
  return exitCode;
}

/** Reads everything, and writes the page if there is a path for it. */
export async function makeReport(inputs: Inputs, htmlPath: string | undefined): Promise<Report> {
  const store = new PageStore();
  const report = await inputs.report(htmlPath === undefined ? undefined : store);
  if (inputs.requestCount + report.findings.incidents.length === 0 && inputs.hasUnread) {
    inputs.summarise();
    throw new Error('no slow operation was found, but not all could be read, so there is no report.');
  }
  if (htmlPath === undefined) return report;
  const asset = (name: string): string => readFileSync(new URL(`../report/page/${name}`, import.meta.url), 'utf8');
  const page = renderHtml(toPageData(report, store, inputs.notes), {
    script: asset('main.js'),
    style: asset('style.css'),
  });
  await tryTo(`write ${htmlPath}`, () => replaceFile(htmlPath, page));
  return report;
}

async function drawTrace(inputs: Inputs, finder: TraceFinder, width: number): Promise<ExitCode> {
  for await (const requests of inputs.requests({}, 'report')) for (const request of requests) finder.add(request);
  const { requests, matchCount } = finder;
  await print(requests.map((found) => renderWaterfall(toWaterfall(found), found.lead.offsetMs, width)).join('\n'));
  inputs.summarise();
  if (matchCount > requests.length)
    say(`${counted(matchCount, 'request')} match, and only the first are drawn; narrow the time with --since`);
  if (requests.length > 0) return inputs.exitCode;
  say('no block or request has that number or id. Run the report without --trace to see the slowest.');
  return 1;
}
