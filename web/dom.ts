export type DomChild = Node | string | false | undefined;

const present = (children: DomChild[]): (Node | string)[] =>
  children.filter((child): child is Node | string => !!child);

/** Builds an element. A string is always a text node: nothing on the page is ever parsed as HTML. */
export function h<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  properties: string | Partial<Omit<HTMLElementTagNameMap[K], 'innerHTML' | 'outerHTML'>> = {},
  ...children: DomChild[]
): HTMLElementTagNameMap[K] {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === 'string' ? { className: properties } : properties);
  element.append(...present(children));
  return element;
}

export const fill = (element: Element, ...children: DomChild[]): void => element.replaceChildren(...present(children));

export const button = (className: string, onclick: () => unknown, ...children: DomChild[]): HTMLButtonElement =>
  h('button', { type: 'button', className, onclick }, ...children);

const ICONS = {
  send: 'M12 19V5m-6 6 6-6 6 6',
  down: 'M12 5v14m-6-6 6 6 6-6',
  attach: 'M12 5v14M5 12h14',
  close: 'M6 6l12 12M18 6 6 18',
  reply: 'M9 6 4 11l5 5m-5-5h10a6 6 0 0 1 6 6v1',
  copy: 'M9 9h11v11H9zM5 15H4V4h11v1',
  file: 'M6 3h8l5 5v13H6zm8 0v5h5',
  panel: 'M4 5h16v14H4zm10 0v14',
};

export function icon(name: keyof typeof ICONS): SVGElement {
  const svg = document.createElementNS('http://www.w3.org/2000/svg', 'svg');
  svg.setAttribute('viewBox', '0 0 24 24');
  svg.ariaHidden = 'true';
  svg.appendChild(document.createElementNS('http://www.w3.org/2000/svg', 'path')).setAttribute('d', ICONS[name]);
  return svg;
}

export const iconButton = (name: keyof typeof ICONS, label: string, onclick: () => unknown): HTMLButtonElement =>
  Object.assign(button(`icon ${name}`, onclick, icon(name)), { title: label, ariaLabel: label });

export const logo = (): HTMLElement => h('img', { className: 'logo', src: 'icon.svg', alt: '' });

export interface View<T> {
  node: HTMLElement;
  update?(item: T): void;
}

/** Shows a changing list. A node whose key stays is left in place, with its focus, selection and typed input. */
export function list<T>(parent: Element, key: (item: T) => string, create: (item: T) => View<T>): (items: T[]) => void {
  let views = new Map<string, View<T>>();
  return (items) => {
    const next = new Map<string, View<T>>();
    for (const item of items) {
      let name = key(item);
      while (next.has(name)) name += '+';
      const view = views.get(name) ?? create(item);
      view.update?.(item);
      next.set(name, view);
    }
    for (const [name, { node }] of views) if (!next.has(name)) node.remove();
    let place = parent.firstChild;
    for (const { node } of next.values()) {
      if (node === place) place = node.nextSibling;
      else parent.insertBefore(node, place);
    }
    views = next;
  };
}

export function toast(tone: 'success' | 'warning' | 'error', text: string): void {
  document.querySelector('.toast')?.remove();
  // An open dialog covers all the rest.
  const parent = document.querySelector('dialog[open]') ?? document.body;
  const node = parent.appendChild(h('div', { className: `toast ${tone}`, role: 'status' }, text));
  setTimeout(() => node.remove(), tone === 'success' ? 2000 : 6000);
}
