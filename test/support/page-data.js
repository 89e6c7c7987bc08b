import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { klogtrace, scratch } from './processes.js';

/** What `report --html` hands to its page, for files by name and content. */
export async function pageDataOf(files, flags = []) {
  const cwd = scratch(files);
  const { code, stderr } = await klogtrace(['report', ...Object.keys(files), ...flags, '--html', 'page.html'], { cwd });
  expect(code, stderr).toBe(0);
  return JSON.parse(/id="data">(.*?)<\/script>/s.exec(readFileSync(join(cwd, 'page.html'), 'utf8'))[1]);
}
