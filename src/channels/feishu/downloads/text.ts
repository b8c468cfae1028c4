import { downloadWords } from '../../../../cards/feishu-downloads.ts';
import type { Phrase } from '../../../../cards/wording.ts';
import type { Attachment } from '../../../chat/channel.ts';
import { hasFault } from '../errors.ts';

/** A document, a forward or a voice message, as text. */
export interface AsText {
  text: string;
  title?: string;
  parts?: Attachment[];
  omitted?: Phrase[];
}

/** Names the scope that a call lacked. Feishu's own answer lists wider ones first. */
export const ifScopeMissing =
  (scope: string) =>
  (error: unknown): never => {
    throw hasFault(error, 'scope') ? downloadWords.refusal((t) => t.needsScope(scope)) : error;
  };
