import { printable } from '../../common/text.ts';

type Child = Node | string | false | undefined;

/** Makes an element, as in `element('td.numeric', text)`. Strings become text nodes, never markup. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  selector: Tag | `${Tag}.${string}`,
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const [tag, ...classes] = selector.split('.');
  const node = document.createElement(tag as Tag);
  node.classList.add(...classes.filter(Boolean));
  fill(node, ...children);
  return node;
}

/** Replaces what a node holds. Marks that would reorder the text are spelled out, and the focus stays near. */
export function fill(node: Element, ...children: Child[]): void {
  if (node.contains(document.activeElement)) node.closest<HTMLElement>('[tabindex]')?.focus({ preventScroll: true });
  const present = children.filter((child) => child !== false && child !== undefined);
  node.replaceChildren(
    ...present.map((child) => (typeof child === 'string' ? child.split(/\r?\n/).map(printable).join('\n') : child)),
  );
}

/** A part of the page, whose heading is explained under it. */
export function card(className: string, heading: string, about: string, ...children: Child[]): HTMLElement {
  const node = element<'section'>(
    `section.card.${className}`,
    element('h2', heading),
    element('p.note', about),
    ...children,
  );
  return withAttributes(node, { 'aria-label': heading });
}

/** A long name in it goes whole to the next line. One that is longer than a line breaks after its own punctuation. */
export function breakable(text: string): HTMLElement {
  const renderName = (name: string): HTMLElement =>
    element('span.whole', ...name.split(/(?<=[:/.@,_=])(?=\w)/).flatMap((part) => [part, element('wbr')]));
  return element(
    'span',
    ...text.split(/(\S{20,})/).map((piece, index) => (index % 2 === 1 ? renderName(piece) : piece)),
  );
}

/** On one line. Where that is too short it loses its start, since names differ at their ends. */
export function keepingEnd(name: string): HTMLElement {
  return withAttributes(element('span.keep-end', withAttributes(element('bdi', name), { dir: 'ltr' })), {
    title: name,
  });
}

export function withAttributes<T extends Element>(node: T, attributes: Record<string, string>): T {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, printable(value));
  return node;
}

/** Names a control whose own text is only a sign. */
export function labelled<T extends Element>(node: T, label: string): T {
  return withAttributes(node, { 'aria-label': label, title: label });
}

export function button(className: string, onClick: () => void, ...children: Child[]): HTMLButtonElement {
  const node = withAttributes(element<'button'>(`button.${className}`, ...children), { type: 'button' });
  node.addEventListener('click', onClick);
  return node;
}

export function checkbox(onChange: (isChecked: boolean) => void): HTMLInputElement {
  const node = withAttributes(element('input'), { type: 'checkbox' });
  node.addEventListener('change', () => onChange(node.checked));
  return node;
}

export function select(
  label: string,
  options: [value: string, text: string][],
  onChange: (value: string) => void,
): HTMLSelectElement {
  const choices = options.map(([value, text]) => withAttributes(element('option', text), { value }));
  const node = withAttributes(element('select', ...choices), { 'aria-label': label });
  node.addEventListener('change', () => onChange(node.value));
  return node;
}

/** Places a bar in its track. Both numbers are shares of the track's width. */
export function placeBar<T extends HTMLElement>(node: T, from: number, length: number): T {
  node.style.left = `${100 * from}%`;
  node.style.width = `${100 * length}%`;
  return node;
}

/** The width at which the stylesheet puts everything in one column. */
export function isNarrow(): boolean {
  return matchMedia('(max-width: 860px)').matches;
}
