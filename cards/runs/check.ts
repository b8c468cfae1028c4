import { type Card, card, choice, code, command, note, row, shortcut, text } from '../card.ts';
import { type Lang, wording } from '../wording.ts';

export const checkWords = wording({
  zh: {
    help: { check: ['运行或设置项目的检查命令', '[命令 | off]'] },
    set: (project: string) => `已设置 ${project} 的检查`,
    warning: '改动了文件的后台任务结束时都会运行它，不再询问。它会在沙箱之外执行智能体写的代码。',
    remove: '发送 /check off 可以取消。',
    removed: (project: string) => `已取消 ${project} 的检查`,
    none: (project: string) => `${project} 还没有检查命令`,
    suggested: '根据项目里的文件，可以用：',
    how: '管理员可以发送 /check <命令> 来设置，例如 /check npm test。',
    use: '使用',
    run: '运行',
    ownersOnly: '只有管理员可以设置检查命令。不带参数的 /check 会运行已设置的命令。',
  },
  en: {
    help: { check: ["Run or set the project's check", '[command | off]'] },
    set: (project) => `The check of ${project} is set`,
    warning:
      'Every run that changes files ends with it, without asking. It runs code that the agent wrote, outside any sandbox.',
    remove: '/check off removes it.',
    removed: (project) => `The check of ${project} is removed`,
    none: (project) => `${project} has no check`,
    suggested: "Going by the project's files:",
    how: 'An owner sets one with /check <command>, such as /check npm test.',
    use: 'Use',
    run: 'Run',
    ownersOnly: 'Only an owner can set the check. /check by itself runs the one that is set.',
  },
});

export function checkSetCard(lang: Lang, project: string, line: string): Card {
  const t = checkWords[lang];
  const content = [code(line), text(t.warning), note(t.remove)];
  return card('done', t.set(project), content, [shortcut(t.run, command('/check'), 'primary')]);
}

export function noCheckCard(lang: Lang, project: { name: string; path: string }, suggestions: string[]): Card {
  const t = checkWords[lang];
  const offers = suggestions.map((line) => row(line, choice(t.use, { action: 'set-check', data: { project, line } })));
  const offered = offers.length > 0 ? [text(t.suggested), ...offers, text(t.warning)] : [];
  return card('neutral', t.none(project.name), [...offered, note(t.how)]);
}
