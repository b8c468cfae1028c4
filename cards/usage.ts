import { type Card, card, facts, fold, named, type Person, text } from './card.ts';
import { common } from './common.ts';
import { dateAndTime } from './limits.ts';
import { profileWords } from './profiles.ts';
import { type Lang, wording } from './wording.ts';

export const usageWords = wording({
  zh: {
    help: { usage: ['查看本月的 token、剩余额度和飞书调用量'] },
    title: '本月用量',
    tokens: (input: string, output: string, cached: string) => `输入 ${input} · 输出 ${output} · 缓存 ${cached} tokens`,
    noTokens: '本月还没有使用 token。',
    byPerson: '按人',
    byProject: '按项目',
    hours: (count: number) => `${count} 小时`,
    left: (period: string, percent: number) => `${period}额度剩余 ${percent}%`,
    resets: (time: string) => `（${time} 重置）`,
    calls: '飞书调用',
  },
  en: {
    help: { usage: ["Show this month's tokens, the quota that is left, and Feishu calls"] },
    title: 'This month',
    tokens: (input, output, cached) => `${input} in · ${output} out · ${cached} cached tokens`,
    noTokens: 'No tokens have been used this month.',
    byPerson: 'By person',
    byProject: 'By project',
    hours: (count) => `${count}h`,
    left: (period, percent) => `${percent}% of the ${period} quota left`,
    resets: (time) => ` (resets ${time})`,
    calls: 'Feishu calls',
  },
});

interface Tokens {
  input: number;
  output: number;
  cached: number;
}

export interface UsageView {
  agents: { name: string; tokens: Tokens }[];
  people: { person: Person; tokens: Tokens }[];
  projects: { name: string; tokens: Tokens }[];
  quotas: { account: string; minutes: number; usedPercent: number; resetsAt?: number }[];
  limits: { account: string; resetsAt?: number }[];
  calls?: { calls: number; limit: number };
}

const DAY_MINUTES = 24 * 60;

const number = (value: number): string => value.toLocaleString('en');

export function usageCard(lang: Lang, { agents, people, projects, quotas, limits, calls }: UsageView): Card {
  const t = usageWords[lang];
  const used = ({ input, output, cached }: Tokens): string => t.tokens(number(input), number(output), number(cached));
  const rowsOf = (all: UsageView['agents']): [string, string][] => all.map(({ name, tokens }) => [name, used(tokens)]);
  const left = quotas.map(({ account, minutes, usedPercent, resetsAt }): [string, string] => {
    const period = minutes < DAY_MINUTES ? t.hours(minutes / 60) : common[lang].days(Math.round(minutes / DAY_MINUTES));
    const resets = resetsAt ? t.resets(dateAndTime(lang, resetsAt)) : '';
    return [account, t.left(period, Math.max(0, Math.round(100 - usedPercent))) + resets];
  });
  const atLimit = limits.map(({ account, resetsAt }): [string, string] => [
    account,
    resetsAt ? profileWords[lang].limitedUntil(dateAndTime(lang, resetsAt)) : profileWords[lang].limited,
  ]);
  const byPerson = people.map(({ person, tokens }) => named([person], used(tokens)));
  return card('neutral', t.title, [
    agents.length > 0 ? facts(rowsOf(agents)) : text(t.noTokens),
    people.length > 0 && fold(t.byPerson, byPerson),
    projects.length > 0 && fold(t.byProject, [facts(rowsOf(projects))]),
    atLimit.length + left.length > 0 && facts([...atLimit, ...left]),
    calls &&
      facts([[t.calls, calls.limit > 0 ? `${number(calls.calls)} / ${number(calls.limit)}` : number(calls.calls)]]),
  ]);
}
