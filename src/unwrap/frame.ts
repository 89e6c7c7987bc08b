import type { Wrapper } from './wrapper.ts';

const BORDER = '│';

/** The pane of k9s: `│ text │`. A selection's first row lacks the left border, and its last the right. */
export const frameWrapper: Wrapper = {
  name: 'frame',
  open(row) {
    const hasLeftBorder = row.startsWith(`${BORDER} `) || row === BORDER;
    if (!hasLeftBorder && !hasRightBorder(row)) return undefined;
    const text = hasLeftBorder ? row.slice(BORDER.length + 1) : row;
    if (!hasRightBorder(text)) return { text: text.trimEnd() };
    const padded = text.trimEnd().slice(0, -BORDER.length).replace(/ $/, '');
    // A row that does not reach the border was wrapped at a space, if at all.
    return { text: padded.slice(0, padded.trimEnd().length + 1) };
  },
};

export function hasRightBorder(row: string): boolean {
  return row.trimEnd().endsWith(BORDER);
}
