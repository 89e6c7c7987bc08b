import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect } from 'vitest';
import { inRows } from '../../src/report/page/columns.ts';
import { klogtrace, scratch } from './processes.js';

/** What `report --html` hands to its page, for a list of paths or for files by name and content. */
export async function pageDataOf(files, flags = []) {
  const cwd = scratch(Array.isArray(files) ? {} : files);
  const paths = Array.isArray(files) ? files : Object.keys(files);
  const { code, stderr } = await klogtrace(['report', ...paths, ...flags, '--html', 'page.html'], { cwd });
  expect(code, stderr).toBe(0);
  return dataIn(join(cwd, 'page.html'));
}

export function dataIn(path) {
  const [, packed] = /id="data">([^<]*)/.exec(readFileSync(path, 'utf8'));
  return inRows(JSON.parse(gunzipSync(Buffer.from(packed, 'base64'))));
}
