import { type Card, card, choice, code, command, type Intent, note, row, shortcut, text } from '../card.ts';
import { ago, confirmation } from '../common.ts';
import { type Lang, wording } from '../wording.ts';
import { repairButton } from './run.ts';

export const checkWords = wording({
  zh: {
    help: { check: ['运行、查看或设置项目的检查命令', '[命令 | status | off]'] },
    set: (project: string) => `已设置 ${project} 的检查`,
    warning:
      '改动了文件的长任务和 /code 任务结束时都会运行它，不再询问。它会执行智能体写的代码；除 sandbox 模式外，都在沙箱之外。',
    remove: '发送 /check off 可以取消。',
    removed: (project: string) => `已取消 ${project} 的检查`,
    was: '原来是：',
    putBack: '恢复',
    current: (project: string) => `${project} 的检查`,
    passed: (when: string) => `✓ 上次通过（${when}）`,
    failed: (when: string) => `✗ 上次未通过（${when}）`,
    neverRan: '还没有在这里运行过。',
    replace: (project: string) => `替换 ${project} 的检查？`,
    now: '现在是：',
    instead: '换成：',
    none: (project: string) => `${project} 还没有检查命令`,
    suggested: '根据项目里的文件，可以用：',
    how: '管理员可以发送 /check <命令> 来设置，例如 /check npm test。',
    use: '使用',
    run: '运行',
    ownersOnly: '只有管理员可以设置检查命令。不带参数的 /check 会运行已设置的命令。',
    notCommand: (typed: string) =>
      `“${typed}”不像是命令，所以检查没有变。/check 运行检查，/check status 查看，/check npm test 设置。`,
    repair: '修复检查发现的问题',
    noLongerFails: '检查后来已经通过或被更换，没有要修复的了。发送 /check 可以再运行一次。',
    repairing: '已经有一个修复任务了。发送 /runs 查看。',
  },
  en: {
    help: { check: ["Run, show or set the project's check", '[command | status | off]'] },
    set: (project) => `The check of ${project} is set`,
    warning:
      'Every run and /code task that changes files ends with it, without asking. It runs code that the agent wrote, uncontained except in sandbox mode.',
    remove: '/check off removes it.',
    removed: (project) => `The check of ${project} is removed`,
    was: 'It was:',
    putBack: 'Put it back',
    current: (project) => `The check of ${project}`,
    passed: (when) => `✓ It last passed, ${when}`,
    failed: (when) => `✗ It last failed, ${when}`,
    neverRan: 'It has not run here yet.',
    replace: (project) => `Replace the check of ${project}?`,
    now: 'It is now:',
    instead: 'It would be:',
    none: (project) => `${project} has no check`,
    suggested: "Going by the project's files:",
    how: 'An owner sets one with /check <command>, such as /check npm test.',
    use: 'Use',
    run: 'Run',
    ownersOnly: 'Only an owner can set the check. /check by itself runs the one that is set.',
    notCommand: (typed) =>
      `"${typed}" does not look like a command, so the check is as it was. /check runs it, /check status shows it, and /check npm test sets it.`,
    repair: 'Fix what the check found',
    noLongerFails: 'The check has passed or been replaced since, so there is nothing to repair. /check runs it again.',
    repairing: 'A repair is open already. Send /runs to see it.',
  },
});

interface Project {
  name: string;
  path: string;
}

/** `old` is the check that the person was shown, which this one may replace. */
const setting = (project: Project, line: string, old?: string): Intent => ({
  action: 'set-check',
  data: { project, line, old },
});

export function checkSetCard(lang: Lang, project: string, line: string): Card {
  const t = checkWords[lang];
  return card('done', t.set(project), [
    code(line),
    text(t.warning),
    note(t.remove),
    shortcut(t.run, command('/check'), 'primary'),
  ]);
}

export function replaceCheckCard(lang: Lang, project: Project, old: string, line: string): Card {
  const t = checkWords[lang];
  return card('waiting', t.replace(project.name), [
    text(t.now),
    code(old),
    text(t.instead),
    code(line),
    confirmation(lang, setting(project, line, old)),
  ]);
}

export function checkRemovedCard(lang: Lang, project: Project, old: string): Card {
  const t = checkWords[lang];
  return card('neutral', t.removed(project.name), [text(t.was), code(old), choice(t.putBack, setting(project, old))]);
}

export function checkStatusCard(
  lang: Lang,
  project: string,
  line: string,
  last?: { ok: boolean; output: string; agoMs: number; run: string },
): Card {
  const t = checkWords[lang];
  const failed = last?.ok === false;
  return card(failed ? 'failed' : 'neutral', t.current(project), [
    code(line),
    text(last ? t[failed ? 'failed' : 'passed'](ago(lang, last.agoMs)) : t.neverRan),
    failed && last.output && code(last.output),
    failed && repairButton(lang, last.run),
    shortcut(t.run, command('/check')),
  ]);
}

export function noCheckCard(lang: Lang, project: Project, suggestions: string[]): Card {
  const t = checkWords[lang];
  const offers = suggestions.map((line) => row(line, choice(t.use, setting(project, line))));
  const offered = offers.length > 0 ? [text(t.suggested), ...offers, text(t.warning)] : [];
  return card('neutral', t.none(project.name), [offered, note(t.how)]);
}
