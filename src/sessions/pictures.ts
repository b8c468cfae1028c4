import { statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { unescape as decodeUrl } from 'node:querystring';
import type { Token } from 'markdown-it';
import { markdownTokens, targetOf } from '../../cards/markdown.ts';
import { isInside } from '../projects/paths.ts';

const EXTENSION = /\.(?:png|jpe?g|gif|webp)/i;
const PICTURE_NAME = new RegExp(`^.+${EXTENSION.source}(?=$|[?#])`, 'i');
const MOST_PICTURES = 9;

export interface Picture {
  path: string;
  alt: string;
}

/**
 * The pictures that an agent's Markdown names, as an image, a link or a path in backticks. Only files inside `folder`
 * are taken, whatever the text points to.
 */
export function picturesIn(text: string, folder: string, stateDir: string): Picture[] {
  if (!EXTENSION.test(text)) return [];
  const found = new Map<string, Picture>();
  for (const token of markdownTokens(text).flatMap(({ children }) => children ?? [])) {
    const [name] = PICTURE_NAME.exec(nameIn(token)) ?? [];
    const path = name && resolve(folder, name);
    if (!path || found.has(path) || !isInside(folder, path) || isInside(stateDir, path)) continue;
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) continue;
    found.set(path, { path, alt: (token.type === 'image' && token.content) || basename(path) });
    if (found.size === MOST_PICTURES) break;
  }
  return [...found.values()];
}

function nameIn(token: Token): string {
  if (token.type === 'code_inline') return token.content;
  return token.type === 'image' || token.type === 'link_open' ? decodeUrl(targetOf(token)) : '';
}
