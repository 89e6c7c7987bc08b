// Prints the tables of docs/reference/testing.md.
import { diagnose } from '../../dist/index.js';
import { measureBlocks } from './blocks.js';
import { examplePath, INCIDENTS } from './recordings.js';
import { measureRequests } from './requests.js';

async function judge({ name, cause, culprit }) {
  const { id, culprit: named, basis } = (await diagnose(examplePath(`incidents/${name}`))).cause;
  const isWrong = id !== cause || (named !== undefined && named !== culprit);
  const grade = isWrong ? 'wrong' : named === culprit ? 'right' : 'right, with no culprit';
  return [name, id, basis, grade];
}

function printTable(titles, rows) {
  const widths = titles.map((title, column) => Math.max(title.length, ...rows.map((row) => row[column].length)));
  const lines = [titles, widths.map((width) => '-'.repeat(width)), ...rows];
  for (const cells of lines) console.log(`| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`);
  console.log();
}

printTable(['Spans', 'Right', 'Share'], await measureBlocks());
printTable(['Joining', 'Right', 'Share'], await measureRequests());
printTable(['Incident', 'Cause named', 'Basis', 'Verdict'], await Promise.all(INCIDENTS.map(judge)));
