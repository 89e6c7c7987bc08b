import { hash } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { inColumns } from '../page/columns.ts';
import type { PageData } from '../page/data.ts';

/** The bundles of page/. */
export type PageAssets = Record<'script' | 'style', string>;

/** One page that needs nothing else. Log text reaches it only as packed JSON, and its script writes only text nodes. */
export function renderHtml(data: PageData, { script, style }: PageAssets): string {
  const allow = (source: string): string => `'sha256-${hash('sha256', source, 'base64')}'`;
  const packed = gzipSync(JSON.stringify(inColumns(data))).toString('base64');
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
<script type="application/gzip" id="data">${packed}</script>
<script>${script}</script>
</body>
</html>
`;
}
