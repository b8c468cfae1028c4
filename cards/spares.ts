import { type Card, card, choice, code, note, text } from './card.ts';
import { common } from './common.ts';
import { listed } from './text.ts';
import { type Lang, wording } from './wording.ts';

export const spareWords = wording({
  zh: {
    lost: '快照之外的文件被删除或覆盖了',
    kept: '/undo 管不到这些文件，但它们的副本会保留 14 天。如果本来就是要删除或改掉，不用理会。',
    bringBack: '找回',
    back: '已找回',
    incomplete: '没有全部找回',
    failed: '这些文件没能找回，可能是原来的位置被占用了：',
    expired: '这些文件的副本只保留 14 天，已经清理了。',
  },
  en: {
    lost: 'Files outside the snapshots were deleted or overwritten',
    kept: '/undo does not cover these, but a copy of each is kept for 14 days. If this was meant, there is nothing to do.',
    bringBack: 'Bring back',
    back: 'Brought back',
    incomplete: 'Not all were brought back',
    failed: 'These could not be brought back, perhaps because something else is in their place:',
    expired: 'The copies of these files were kept for 14 days, and are gone.',
  },
});

export function lossCard(lang: Lang, id: string, names: string[]): Card {
  const t = spareWords[lang];
  const button = choice(t.bringBack, { action: 'bring-back', data: id });
  return card('neutral', t.lost, [code(listed(lang, names)), note(t.kept), button]);
}

export function broughtBackCard(lang: Lang, id: string, files: { restored: string[]; failed: string[] }): Card {
  const t = spareWords[lang];
  const restored = files.restored.length > 0 && code(listed(lang, files.restored));
  if (files.failed.length === 0) return card('done', t.back, [restored]);
  const retry = choice(common[lang].retry, { action: 'bring-back', data: id });
  return card('failed', t.incomplete, [restored, text(t.failed), code(listed(lang, files.failed)), retry]);
}
