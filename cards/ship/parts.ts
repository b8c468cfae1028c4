import { type Button, type Content, code, markdown, shortcut } from '../card.ts';
import { listed } from '../text.ts';
import type { Lang } from '../wording.ts';
import { shipWords } from './words.ts';

const LISTED = 50;

export interface PullView {
  number: number;
  title: string;
  url: string;
}

/** `followed` is the key of the pull request, and `head` the commit that merging it may take. */
export interface MergeTarget {
  followed: string;
  head: string;
}

export const list = (lang: Lang, lines: string[]): Content => code(listed(lang, lines, LISTED));

/** An address that came from outside. It is shown in full, and nothing in it can end the link. */
export function link(url: string): Content {
  const safe = url.replace(/[\s<>()[\]`*\\]/g, (letter) => `%${letter.charCodeAt(0).toString(16).padStart(2, '0')}`);
  return /^https?:\/\//.test(safe) ? markdown(`[${safe.replaceAll('_', '\\_')}](${safe})`) : code(url);
}

/** Starts a preview of this checkout, which need not be the one that the chat is in by then. */
export const shipButton = (label: string, checkout: object): Button =>
  shortcut(label, { action: 'ship', data: checkout });

export const withSecretFilesButton = (label: string, checkout: object): Button =>
  shortcut(label, { action: 'ship-with-secret-files', data: checkout });

export const mergeButton = (lang: Lang, { followed, head }: MergeTarget): Button =>
  shortcut(shipWords[lang].merge, { action: 'pull-merge', data: { followed, head } }, 'primary');

export const resolveButton = (lang: Lang, followed: string): Button =>
  shortcut(shipWords[lang].resolve, { action: 'pull-resolve', data: followed }, 'primary');
