import { type Card, card, facts, text } from '../card.ts';
import { excerpt } from '../common.ts';
import { type Lang, wording } from '../wording.ts';
import { changeWords, stepButton } from './change.ts';

export const helpWords = wording({
  zh: {
    help: {
      clawspec: ['先讨论需求，再规划、实现、归档', '[子命令]'],
      plan: ['按讨论的需求写出或更新规划'],
      work: ['在后台逐项实现规划里的任务'],
      status: ['查看变更的状态'],
      pause: ['做完当前任务后暂停'],
      continue: ['继续规划或实现'],
      attach: ['把聊天记入需求'],
      detach: ['回到普通聊天，不再记录需求'],
      cancel: ['放弃变更并还原文件（先预览）'],
    },
    subcommands: {
      'workspace [路径]': '查看或设置工作区',
      'use <项目>': '选择或新建项目',
      'proposal <名称> [说明]': '新建变更',
      'worker [智能体 | status]': '查看或更换执行者',
      archive: '校验并归档已完成的变更',
      'doctor [fix]': '检查环境',
    } as Record<string, string>,
    either: '每个 cs-x 也可以写成 /clawspec x。',
    unknown: (word: string, matches: string[]) =>
      `没有 ${word} 这个命令。${matches.length ? `是想用 ${matches.join('、')} 吗？` : ''}`,
    attached: ['已接入', '聊天里的需求会继续记入这个变更。'],
    detached: ['已分离', '现在是普通聊天，不再记录需求；后台进度照常推送。'],
  },
  en: {
    help: {
      clawspec: ['Discuss a change, then plan, build and archive it', '[subcommand]'],
      plan: ['Write or update the plan from the discussion'],
      work: ["Work through the plan's tasks in the background"],
      status: ['Show where the change stands'],
      pause: ['Pause after the current task'],
      continue: ['Go on planning or working'],
      attach: ['Record the chat as requirements'],
      detach: ['Go back to ordinary chat'],
      cancel: ['Abandon the change and revert its files, after a preview'],
    },
    subcommands: {
      'workspace [path]': 'Show or set the workspace',
      'use <project>': 'Choose or create a project',
      'proposal <name> [description]': 'Start a change',
      'worker [agent | status]': 'Show or choose the worker',
      archive: 'Validate and archive a finished change',
      'doctor [fix]': 'Check the set-up',
    },
    either: 'Each cs-x can also be written /clawspec x.',
    unknown: (word, matches) =>
      `There is no command ${word}.${matches.length ? ` Did you mean ${matches.join(' or ')}?` : ''}`,
    attached: ['Attached', 'Requirements in this chat are recorded for the change again.'],
    detached: ['Detached', 'This is ordinary chat now, and nothing is recorded. Progress still arrives.'],
  },
});

export function helpCard(lang: Lang, { unknown, matches }: { unknown?: string; matches: string[] }): Card {
  const t = helpWords[lang];
  const { clawspec: _, ...keywords } = t.help;
  const rows = [
    ...Object.entries(t.subcommands).map(([usage, summary]): [string, string] => [`/clawspec ${usage}`, summary]),
    ...Object.entries(keywords).map(([name, [summary = '']]): [string, string] => [`cs-${name}`, summary]),
  ];
  return card('neutral', 'ClawSpec', [
    unknown && text(t.unknown(excerpt(unknown, 30), matches)),
    facts(rows),
    text(t.either),
    stepButton(changeWords[lang], 'status'),
  ]);
}

export function attachedCard(lang: Lang, title: string, attached: boolean): Card {
  const [heading, body = ''] = helpWords[lang][attached ? 'attached' : 'detached'];
  return card('done', `${heading} · ${excerpt(title)}`, [
    text(body),
    stepButton(changeWords[lang], attached ? 'plan' : 'attach'),
  ]);
}
