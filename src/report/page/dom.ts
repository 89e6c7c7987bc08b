type Child = Node | string | false | undefined;

/** Makes an element, as in `element('td.numeric', text)`. Strings become text nodes, never markup. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  selector: Tag | `${Tag}.${string}`,
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const [tag, ...classes] = selector.split('.');
  const node = document.createElement(tag as Tag);
  node.classList.add(...classes.filter(Boolean));
  node.append(...children.filter((child) => child !== false && child !== undefined));
  return node;
}

export function withAttributes<T extends Element>(node: T, attributes: Record<string, string>): T {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

export function button(className: string, onClick: () => void, ...children: Child[]): HTMLButtonElement {
  const node = withAttributes(element<'button'>(`button.${className}`, ...children), { type: 'button' });
  node.addEventListener('click', onClick);
  return node;
}

/** Places a bar in its track. Both numbers are shares of the track's width. */
export function placeBar<T extends HTMLElement>(node: T, from: number, length: number): T {
  node.style.left = `${100 * from}%`;
  node.style.width = `${100 * length}%`;
  return node;
}
