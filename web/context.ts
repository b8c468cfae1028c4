import type { PageWords } from '../cards/page.ts';
import type { Lang } from '../cards/wording.ts';
import { type BotApi, Refused } from './api.ts';
import { toast } from './dom.ts';

/** What every part of the chat page is built from. */
export interface PageContext {
  api: BotApi;
  lang: Lang;
  t: PageWords;
}

export const reason = (t: PageWords, error: unknown): string =>
  error instanceof Refused ? error.message : t.unreachable;

export const showError = (t: PageWords, error: unknown): void => toast('error', reason(t, error));
