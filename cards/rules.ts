import type { Block } from './card.ts';
import { type Card, card, note, row, shortcut, text } from './card.ts';
import { excerpt } from './common.ts';
import { describeRule, type RuleView } from './permission.ts';
import { type Lang, wording } from './wording.ts';

export const ruleWords = wording({
  zh: {
    help: { rules: ['查看、添加和移除「总是允许」的规则', '[add <命令>]'] },
    title: (project: string) => `${project} 的规则`,
    added: (project: string) => `已添加到 ${project} 的规则`,
    none: '还没有规则。在请求卡片上点「总是允许」就会添加。',
    how: '管理员也可以直接添加，每行一条，例如：/rules add npm test',
    usage: '发送 /rules 查看和移除规则。管理员可以添加规则，每行一条，例如：/rules add npm test',
    saved: '整个项目',
    session: '本次会话',
    remove: '移除',
    tooMany: (most: number) => `一次最多添加 ${most} 条规则。没有添加任何规则。`,
    notPlain: (line: string) =>
      `${excerpt(line)} 不能作为规则：里面有变量、重定向、括号或没配对的引号。请只写命令本身，例如 npm test；或者等它请求时点「总是允许」。`,
    notOne: (line: string) => `${excerpt(line)} 不能作为规则：一条规则只能是一条命令。请每行写一条。`,
    notCommand: (line: string) => `${excerpt(line)} 不能作为规则：它不像是一条命令。请写出命令本身，例如 npm test。`,
    noFolder: (line: string) => `${excerpt(line)} 不能作为规则：项目里没有这个文件夹。`,
    tooWide: (line: string) =>
      `${excerpt(line)} 不能作为规则：这等于允许运行或删除任何东西。请写出完整的命令；不想逐条批准的话，可以用 /mode sandbox。`,
  },
  en: {
    help: { rules: ['List, add and remove "always allow" rules', '[add <command>]'] },
    title: (project) => `Rules for ${project}`,
    added: (project) => `Added to the rules for ${project}`,
    none: 'There are none. "Always allow" on a request adds one.',
    how: 'An owner can also type them, one to a line: /rules add npm test',
    usage: 'Send /rules to list and remove rules. An owner can add them, one to a line: /rules add npm test',
    saved: 'Project',
    session: 'This session',
    remove: 'Remove',
    tooMany: (most) => `Add at most ${most} rules at a time. None was added.`,
    notPlain: (line) =>
      `${excerpt(line)} cannot be a rule: it has a variable, a redirection, brackets or an open quote. Give just the command, such as npm test, or press "Always allow" when it asks.`,
    notOne: (line) => `${excerpt(line)} cannot be a rule: a rule is one command. Put each on a line of its own.`,
    notCommand: (line) =>
      `${excerpt(line)} cannot be a rule: it does not look like a command. Give the command itself, such as npm test.`,
    noFolder: (line) => `${excerpt(line)} cannot be a rule: the project has no such folder.`,
    tooWide: (line) =>
      `${excerpt(line)} cannot be a rule: it would let anything be run or deleted. Give the whole command, or use /mode sandbox for fewer taps.`,
  },
});

interface RulesView {
  project: { name: string; path: string };
  saved: RuleView[];
  session: RuleView[];
  /** The card lists only rules that have just been typed. */
  added?: boolean;
}

export function rulesCard(lang: Lang, { project, saved, session, added }: RulesView): Card {
  const t = ruleWords[lang];
  const rows = (rules: RuleView[], isSaved: boolean): Block[] =>
    rules.map((rule) => {
      const remove = { action: 'remove-rule', data: { project: project.path, saved: isSaved, rule } };
      return row(`${isSaved ? t.saved : t.session} · ${describeRule(lang, rule)}`, shortcut(t.remove, remove));
    });
  const all = [...rows(saved, true), ...rows(session, false)];
  if (added) return card('done', t.added(project.name), all);
  return card('neutral', t.title(project.name), [all, all.length === 0 && text(t.none), note(t.how)]);
}
