import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { getOrAdd } from '../common/collections.ts';
import { counted } from '../common/text.ts';
import type { Trace } from '../model/trace.ts';
import type { Findings } from './findings.ts';
import type { PageData } from './page/data.ts';
import type { Kept } from './survey.ts';
import { caveatsOf, headingOf, tabulate } from './tables.ts';
import { toWaterfall } from './waterfall.ts';

export const MOST_PAGE_BLOCKS = 10_000;
const MOST_ROWS = 50;

/** One page that needs nothing else. Log text reaches it only as JSON, and its script writes only text nodes. */
export function renderHtml(findings: Findings, kept: Kept[]): string {
  // This path holds from dist/report, and from dist/cli, where the CLI's bundle has a copy of this file.
  const [script, style] = ['main.js', 'style.css'].map((name) =>
    readFileSync(new URL(`../report/page/${name}`, import.meta.url), 'utf8'),
  );
  const allow = (source = ''): string => `'sha256-${hash('sha256', source, 'base64')}'`;
  const data = JSON.stringify(pageData(findings, kept)).replaceAll('<', '\\u003c');
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src ${allow(script)}; style-src ${allow(style)}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>klogtrace report</title>
<style>${style}</style>
</head>
<body>
<noscript>This report needs JavaScript. It loads nothing from anywhere.</noscript>
<script type="application/json" id="data">${data}</script>
<script>${script}</script>
</body>
</html>
`;
}

function pageData(findings: Findings, kept: Kept[]): PageData {
  const { verdict, evidence, next, servers, stalls, blocks } = findings;
  const offsetMs = servers[0]?.offsetMs ?? 0;
  const groups = new Map<unknown, { entry: Kept; blocks: [Trace, ...Trace[]] }>();
  for (const entry of kept) {
    const group = getOrAdd(groups, entry.operation?.host ?? entry.operation ?? entry, () => ({
      entry,
      blocks: [entry.trace] as [Trace],
    }));
    if (group.entry !== entry) group.blocks.push(entry.trace);
  }
  return {
    servers: servers.map((server) => headingOf(server, offsetMs)),
    offsetMs,
    start: servers.reduce(
      (earliest, { start }) => Math.min(earliest, Date.parse(start)),
      Date.parse(servers[0]?.start ?? '') || 0,
    ),
    end: servers.reduce((latest, { end }) => Math.max(latest, Date.parse(end) + 1), 0),
    verdict,
    evidence,
    next: next.filter((step) => !step.includes('--trace')),
    caveats: caveatsOf(findings),
    tables: tabulate(findings, () => MOST_ROWS),
    stalls: stalls.map(({ start, durationMs, server }) => ({ start: Date.parse(start), durationMs, server })),
    requests: [...groups.values()].map(({ entry: { server, operation }, blocks: own }) => ({
      ...toWaterfall(own),
      server: server.name,
      isLongByDesign: operation ? undefined : true,
    })),
    omission:
      kept.length < blocks
        ? `This page keeps the slowest ${counted(kept.length, 'block')} of ${counted(blocks, 'block')}. The findings cover them all.`
        : undefined,
  };
}
