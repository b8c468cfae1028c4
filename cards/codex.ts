import { wording } from './wording.ts';

export const codexWords = wording({
  zh: { refused: (reason: string) => `Codex 拒绝了这个操作。请按它给出的原因处理后再试：\n${reason}` },
  en: { refused: (reason) => `Codex refused this. Deal with the reason it gives, then try again:\n${reason}` },
});
