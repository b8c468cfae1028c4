import { fileSize } from '../cards/text.ts';
import type { SharedFile } from '../src/channels/web/protocol.ts';
import { type PageContext, showError } from './context.ts';
import { showDialog } from './dialog.ts';
import { button, h, icon } from './dom.ts';

/** Files need the token, which neither a link nor an image can send. */
const objectUrl = async ({ api }: PageContext, key: string): Promise<string> =>
  URL.createObjectURL(await (await api.call(`files/${key}`)).blob());

/** An image that opens at full size, or `otherwise` if the browser cannot show it. */
export function picture(context: PageContext, key: string, alt: string, otherwise: () => Node): HTMLElement {
  const image = h('img', { alt });
  const node = button('picture', () => enlarge(image.src, alt), image);
  const giveUp = (): void => node.replaceWith(otherwise());
  image.onerror = giveUp;
  objectUrl(context, key).then((src) => Object.assign(image, { src }), giveUp);
  return node;
}

function enlarge(src: string, alt: string): void {
  const dialog = showDialog('enlarged', h('img', { src, alt }));
  dialog.onclick = () => dialog.close();
}

export function sharedFile(context: PageContext, { kind, key, name, bytes }: SharedFile): HTMLElement {
  const save = (): Promise<void> =>
    objectUrl(context, key).then(
      (href) => h('a', { href, download: name }).click(),
      (error) => showError(context.t, error),
    );
  const chip = (): HTMLElement =>
    button('file', save, icon('file'), h('span', {}, name), h('small', {}, fileSize(bytes)));
  return kind === 'image' ? picture(context, key, name, chip) : chip();
}
