import type { Block } from './card.ts';
import {
  type Button,
  type Card,
  type Content,
  card,
  choice,
  code,
  command,
  dismiss,
  type Intent,
  shortcut,
  type Tone,
  text,
} from './card.ts';
import { listed } from './text.ts';
import { explain, type Lang, Refusal, wording } from './wording.ts';

export const common = wording({
  zh: {
    confirm: '确认',
    cancel: '取消',
    submit: '提交',
    stop: '停止',
    retry: '重试',
    proceed: '继续',
    status: '状态',
    help: '帮助',
    none: '无',
    refused: '没有执行',
    broken: '出错了',
    brokenHint: '可以再试一次；如果还不行，发送 /doctor 检查环境。',
    units: ['小时', '分', '秒'],
    justNow: '刚刚',
    ago: (time: string) => `${time}前`,
    days: (count: number) => `${count} 天`,
  },
  en: {
    confirm: 'Confirm',
    cancel: 'Cancel',
    submit: 'Submit',
    stop: 'Stop',
    retry: 'Retry',
    proceed: 'Continue',
    status: 'Status',
    help: 'Help',
    none: 'none',
    refused: 'Not done',
    broken: 'Something went wrong',
    brokenHint: 'Try again. If it happens again, send /doctor.',
    units: ['h', 'm', 's'],
    justNow: 'just now',
    ago: (time) => `${time} ago`,
    days: (count) => `${count}d`,
  },
});

/** A card that is only a title and a sentence. */
export const notice = (tone: Tone, title: string, body?: string, actions: Button[] = []): Card =>
  card(tone, title, [body && text(body), actions]);

export const cancelButton = (lang: Lang): Button => choice(common[lang].cancel, dismiss);
export const helpButton = (lang: Lang): Button => shortcut(common[lang].help, command('/help'));
export const statusButton = (lang: Lang): Button => shortcut(common[lang].status, command('/status'));

export const confirmation = (lang: Lang, intent: Intent): Button[] => [
  choice(common[lang].confirm, intent, 'primary'),
  cancelButton(lang),
];

/** A list of files or the like under its heading, or nothing if it is empty. */
export const listUnder = (lang: Lang, heading: Block, lines: string[]): Block[] =>
  lines.length > 0 ? [heading, code(listed(lang, lines))] : [];

export function errorCard(lang: Lang, error: unknown): Card {
  const t = common[lang];
  return error instanceof Refusal
    ? notice('waiting', t.refused, error.say(lang), error.actions(lang))
    : card('failed', t.broken, [code(explain(lang, error)), text(t.brokenHint)]);
}

/** The two largest units of a time span: `3分5秒`, `3m 5s`. */
export function duration(lang: Lang, ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  const amounts = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60, seconds % 60];
  const first = seconds === 0 ? 2 : amounts.findIndex((amount) => amount > 0);
  const parts = amounts.map((amount, index) => `${amount}${common[lang].units[index]}`);
  return parts.slice(first, first + 2).join(lang === 'zh' ? '' : ' ');
}

export function ago(lang: Lang, ms: number): string {
  if (ms < 60_000) return common[lang].justNow;
  const days = Math.floor(ms / 86_400_000);
  return common[lang].ago(days > 0 ? common[lang].days(days) : duration(lang, ms));
}

/** A terminal's screen, less the long rules and empty lines that only wrap into noise on a phone. */
export const screenBlock = (screen: string): Content =>
  code(
    screen
      .replace(/([─━═╌▔])\1{24,}/g, (_, rule: string) => rule.repeat(24))
      .replace(/^\n+|(?<=\n\n)\n+/g, '')
      .replace(/ {24,}/g, '    '),
    'screen',
  );

export const oneLine = (source: string): string => source.replace(/\s+/g, ' ').trim();

/** The start of a text on one line, for titles and lists. */
export function excerpt(source: string, length = 60): string {
  const letters = [...oneLine(source.slice(0, length * 8))];
  return letters.length > length ? `${letters.slice(0, length - 1).join('')}…` : letters.join('');
}
