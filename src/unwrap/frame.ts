import type { Wrapper } from './wrapper.ts';

const BORDER = '│';

/** The pane of k9s: `│ text │`. A selection's last row lacks the right border. */
export const frameWrapper: Wrapper = {
  name: 'frame',
  open(row) {
    if (!row.startsWith(BORDER)) return undefined;
    const text = row.slice(BORDER.length).trimEnd();
    const padding = text.startsWith(' ') ? 1 : 0;
    if (!text.endsWith(BORDER)) return { text: text.slice(padding) };
    const inside = text.slice(padding, -BORDER.length);
    const unpadded = padding ? inside.replace(/ $/, '') : inside;
    // A row that does not reach the border was wrapped at a space, if at all.
    return { text: unpadded.slice(0, unpadded.trimEnd().length + 1) };
  },
};

/** A selection that begins at the text leaves out its first row's left border. */
export function withLeftBorder(row: string): string {
  if (!row.includes(BORDER)) return row;
  return row.trimEnd().endsWith(` ${BORDER}`) && !row.slice(0, row.lastIndexOf(BORDER)).includes(BORDER)
    ? `${BORDER} ${row}`
    : row;
}
