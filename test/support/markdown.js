import MarkdownIt from 'markdown-it';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { gfmFromMarkdown } from 'mdast-util-gfm';
import { gfm } from 'micromark-extension-gfm';

/** As GitHub reads it. */
export const treeOf = (markdown) =>
  fromMarkdown(markdown, { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] });
export const nodesIn = (node) => [node, ...(node.children ?? []).flatMap(nodesIn)];
export const textOf = (node) => node.value ?? (node.children ?? []).map(textOf).join('');

/** As a chat program reads it, which also links a bare host name. */
export const htmlOf = (markdown) => new MarkdownIt({ html: true, linkify: true }).render(markdown);

/** The blocks under each heading of that text. */
export function sectionsOf({ children }, title) {
  return children.flatMap((node, at) => {
    if (node.type !== 'heading' || textOf(node) !== title) return [];
    const end = children.findIndex(({ type }, index) => index > at && type === 'heading');
    return [children.slice(at + 1, end === -1 ? undefined : end)];
  });
}

export const rowsOf = (blocks) =>
  blocks.find(({ type }) => type === 'table').children.map((row) => row.children.map(textOf));
