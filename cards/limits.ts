import { type Card, card, code, mention, note, type Person, shortcut, text } from './card.ts';
import { common, excerpt, statusButton } from './common.ts';
import { joined } from './text.ts';
import { stopButton, type TurnRef } from './turn.ts';
import { type Lang, wording } from './wording.ts';

export const limitWords = wording({
  zh: {
    waiting: '等待额度恢复',
    resumesAt: (time: string) => `${time} 自动继续，不用守着。`,
    triesAt: (time: string) => `服务商没有说何时恢复。${time} 会再试一次，之后最多每半小时试一次。`,
    trying: '正在重试……',
    queueWaits: '排在后面的消息和步骤也会等着，之后按顺序执行。',
    tryNow: '立即重试',
    switchTo: (name: string) => `改用 ${name}`,
    switchHint: '改用其他账号，会把这段对话发给那个账号的服务商。',
    profile: (name: string) => `账号 ${name}`,
    paused: '遇到用量上限，见下方',
    resumed: '用量上限的等待已结束，任务已继续',
    ended: '已不再等待额度恢复',
    movedOn: (from: string, to: string) => `${from} 的额度用完了，已改用 ${to}`,
    movesBackAt: (name: string, time: string) => `${time} 之后的任务会换回 ${name}。`,
    movesBack: (name: string) => `额度恢复后会换回 ${name}。`,
    passedOver: (name: string) => `备用账号 ${name} 用不了，已跳过`,
    mendIt: '请给它充值或更换密钥。任务会改用下一个备用账号，或等额度恢复。',
    movedBack: (name: string) => `已换回 ${name}`,
  },
  en: {
    waiting: 'Waiting for a usage limit to reset',
    resumesAt: (time) => `Work resumes by itself at ${time}.`,
    triesAt: (time) =>
      `The provider gave no time. The next try is at ${time}, and later ones are at most half an hour apart.`,
    trying: 'Trying again…',
    queueWaits: 'Messages and steps behind it wait too, and then run in order.',
    tryNow: 'Try now',
    switchTo: (name) => `Use ${name}`,
    switchHint: "Using another profile sends this conversation to that profile's provider.",
    profile: (name) => `profile ${name}`,
    paused: 'Met a usage limit; see below',
    resumed: 'The wait for the usage limit is over, and work has resumed',
    ended: 'No longer waiting for the usage limit',
    movedOn: (from, to) => `Moved to ${to}, since ${from} is at its limit`,
    movesBackAt: (name, time) => `Work that starts after ${time} goes back to ${name}.`,
    movesBack: (name) => `Work goes back to ${name} once the limit resets.`,
    passedOver: (name) => `Passed over the fallback ${name}, which cannot be used`,
    mendIt: 'Top it up or replace its key. Work goes on with the next fallback, or waits for the reset.',
    movedBack: (name) => `Moved back to ${name}`,
  },
});

/** In this machine's time zone, which it names, since the reader may be in another. */
export const dateAndTime = (lang: Lang, at: number): string =>
  new Intl.DateTimeFormat(lang === 'zh' ? 'zh-CN' : 'en-GB', {
    month: 'short',
    day: 'numeric',
    hour: '2-digit',
    minute: '2-digit',
    timeZoneName: 'short',
  }).format(at);

export interface WaitView extends TurnRef {
  title: string;
  asker?: Person;
  where: string;
  /** Absent for the agent's own account. */
  profile?: string;
  words: string;
  /** Whether `until` is the provider's time, and not a guess. */
  stated: boolean;
  until: number;
  /** How often it has been refused. Each time gets a fresh button. */
  refusals: number;
  trying: boolean;
  /** The profiles that it could move to. */
  others: string[];
}

const OFFERED_PROFILES = 4;

export function waitCard(lang: Lang, view: WaitView): Card {
  const t = limitWords[lang];
  const { session, turn, refusals, trying } = view;
  const time = dateAndTime(lang, view.until);
  const others = trying ? [] : view.others.slice(0, OFFERED_PROFILES);
  const nextTry = view.stated ? t.resumesAt(time) : t.triesAt(time);
  const when = trying ? t.trying : nextTry;
  return card('waiting', t.waiting, [
    view.asker ? mention([view.asker], when) : text(when),
    code(view.words),
    text(t.queueWaits),
    others.length > 0 && note(t.switchHint),
    note(joined([excerpt(view.title), view.where, view.profile && t.profile(view.profile)])),
    !trying && shortcut(t.tryNow, { action: 'try-now', data: { session, refusals } }, 'primary'),
    others.map((profile) =>
      shortcut(t.switchTo(profile), { action: 'use-profile', data: { session, profile, refusals } }),
    ),
    stopButton(common[lang].stop, { session, turn }),
  ]);
}

/** A turn has a progress card and a wait card. This short note replaces whichever is not the current one. */
export const waitNote = (lang: Lang, state: 'paused' | 'resumed' | 'ended', title: string): Card =>
  card('neutral', limitWords[lang][state], [title && note(excerpt(title))]);

export function passedOverCard(lang: Lang, view: { name: string; words: string; where: string }): Card {
  const t = limitWords[lang];
  return card('neutral', t.passedOver(view.name), [code(view.words), text(t.mendIt), note(view.where)]);
}

export interface MoveView {
  chosen: string;
  to: string;
  where: string;
  /** The limit on the chosen profile. Absent when moving back to it. */
  limit?: { words: string; resetsAt?: number };
}

export function movedCard(lang: Lang, { chosen, to, where, limit }: MoveView): Card {
  const t = limitWords[lang];
  if (!limit) return card('neutral', t.movedBack(to), [note(where)]);
  const back = limit.resetsAt ? t.movesBackAt(chosen, dateAndTime(lang, limit.resetsAt)) : t.movesBack(chosen);
  return card('neutral', t.movedOn(chosen, to), [code(limit.words), text(back), note(where), statusButton(lang)]);
}
