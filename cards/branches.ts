import {
  type Button,
  type Card,
  card,
  code,
  command,
  type Fact,
  facts,
  fold,
  type Intent,
  named,
  note,
  type Person,
  row,
  shortcut,
  text,
} from './card.ts';
import { common, confirmation, notice } from './common.ts';
import { andMore, lastLines, listed, plural } from './text.ts';
import { type Lang, wording } from './wording.ts';

export const branchWords = wording({
  zh: {
    help: {
      topic: ['开一个话题，在独立分支上做这件事', '<任务>'],
      branch: ['查看分支；改用独立分支或项目文件夹', '[on | off | setup <命令>]'],
    },
    needsTask: '请写上要做的事，例如：/topic 修复登录超时',
    inTopic: '这里已经是一个话题了。要另开一个，请回到群里发。',
    unknown: (typed: string) =>
      `不认识 /branch ${typed}。可以用 /branch、/branch on、/branch off 或 /branch setup <命令>。`,
    noCommit: (project: string) =>
      `${project} 不在 git 里，或者还没有提交，所以开不了分支。先提交一次，再发 /branch on。`,
    failed: (reason: string) => `分支没有建成，你的消息已保留：\n${reason}`,
    preparing: '正在准备分支…',
    ready: (name: string) => `新分支 ${name}`,
    from: (project: string, base: string, mode: string) => `${project} · 基于 ${base} · ${mode} 模式`,
    detached: '项目目前不在任何分支上，所以从它所在的提交开始。',
    leftBehind: (count: number) => `项目文件夹里有 ${count} 个文件的改动还没提交，没有带到这个分支。`,
    missingSubmodules: (paths: string) =>
      `这些子模块没能检出：${paths}。需要的话，让助手运行 git submodule update --init。`,
    inProject: (project: string) => `在 ${project} 的项目文件夹里工作`,
    onBranch: (name: string) => `在分支 ${name} 上工作`,
    awaited: '还没有分支',
    awaitedHint: '说出第一个任务后，我会按它命名一个分支。',
    shared: '改动直接写进项目文件夹，别的聊天也可能在用它。',
    moved: (mode: string) => `这里有单独的一段对话，之前聊的内容不会带过来。当前是 ${mode} 模式。`,
    kept: (name: string) => `分支 ${name} 和上面的改动都还在，发送 /branch on 可以回去。`,
    stillWorking: '已经开始或排队的工作会在原来的文件夹里做完；不需要的话，发送 /stop。',
    branch: '分支',
    base: '基于',
    pullRequest: '合并请求',
    states: { open: '待合并', merged: '已合并', closed: '已关闭' },
    unshipped: '未交付',
    amounts: (files: number, commits: number) => `${files} 个文件，${commits} 个提交`,
    setup: '准备命令',
    others: '这个项目的其他分支',
    toBranch: '用独立分支',
    toProject: '改用项目文件夹',
    retry: '重试',
    discard: '删除分支',
    discardOther: '删除',
    discardTitle: (name: string) => `删除分支 ${name}？`,
    loses: (amounts: string) => `这些内容只在这个分支上，删除后无法找回：${amounts}。`,
    losesNothing: '这个分支上没有未交付的内容。',
    discarded: (name: string) => `已删除分支 ${name}`,
    notYours: '只有开这个分支的人或管理员可以删除它。',
    busy: '这个分支上还有工作没结束。先在它的话题里发送 /stop。',
    setupSet: (project: string) => `已设置 ${project} 的准备命令`,
    setupHint: '每个新分支开始前会运行一次，不在沙箱里。发送 /branch setup off 取消。',
    setupRemoved: (project: string) => `已取消 ${project} 的准备命令`,
    settingUp: '正在运行准备命令…',
    setUp: '分支已准备好',
    setupStopped: '准备命令已停止',
    setupFailed: (exitCode?: number) => `准备命令失败${exitCode ? `（退出码 ${exitCode}）` : ''}`,
    setupTimedOut: (minutes: number) => `准备命令超过 ${minutes} 分钟，已终止`,
    goesOn: '任务照常开始，但依赖可能不全。',
    output: '输出',
    sharedTitle: (project: string) => `另一个聊天也在改 ${project}`,
    isThere: '正在另一个聊天里改同一个文件夹。',
    mayMix: '两边的改动和提交可能混在一起。',
  },
  en: {
    help: {
      topic: ['Open a topic, and do this on a branch of its own', '<task>'],
      branch: ["Show the branch; move to one of the chat's own, or back", '[on | off | setup <command>]'],
    },
    needsTask: 'Say what to do, for example: /topic fix the login timeout',
    inTopic: 'This is a topic already. To open another, write in the group itself.',
    unknown: (typed) =>
      `There is no /branch ${typed}. Send /branch, /branch on, /branch off or /branch setup <command>.`,
    noCommit: (project) =>
      `${project} is not in git, or has no commit yet, so it cannot have a branch. Commit once, then send /branch on.`,
    failed: (reason) => `The branch could not be made. Your message is kept.\n${reason}`,
    preparing: 'Preparing a branch…',
    ready: (name) => `New branch ${name}`,
    from: (project, base, mode) => `${project} · from ${base} · ${mode} mode`,
    detached: 'The project is on no branch, so this one starts at its current commit.',
    leftBehind: (count) =>
      `Uncommitted changes to ${plural(count, 'file')} stayed in the project's folder, and are not on this branch.`,
    missingSubmodules: (paths) =>
      `These submodules could not be checked out: ${paths}. If you need them, have the agent run git submodule update --init.`,
    inProject: (project) => `Working in ${project}'s own folder`,
    onBranch: (name) => `Working on ${name}`,
    awaited: 'No branch yet',
    awaitedHint: 'Give me a task, and I will name a branch after it.',
    shared: "Changes go straight into the project's folder, which other chats may use too.",
    moved: (mode) =>
      `It has a conversation of its own, so what was said before does not come along. The mode is ${mode}.`,
    kept: (name) => `${name} and its changes are kept. Send /branch on to go back.`,
    stillWorking: 'Work that has started or is queued finishes in the old folder. Send /stop if you do not want that.',
    branch: 'Branch',
    base: 'From',
    pullRequest: 'Pull request',
    states: { open: 'open', merged: 'merged', closed: 'closed' },
    unshipped: 'Not shipped',
    amounts: (files, commits) => `${plural(files, 'file')}, ${plural(commits, 'commit')}`,
    setup: 'Set-up command',
    others: 'Other branches of this project',
    toBranch: 'Use a branch',
    toProject: "Use the project's folder",
    retry: 'Retry',
    discard: 'Delete branch',
    discardOther: 'Delete',
    discardTitle: (name) => `Delete ${name}?`,
    loses: (amounts) => `This exists only on the branch, and cannot be brought back: ${amounts}.`,
    losesNothing: 'Everything on this branch has been shipped.',
    discarded: (name) => `Deleted ${name}`,
    notYours: 'Only the person who started this branch, or an owner, can delete it.',
    busy: 'Work on this branch has not ended. Send /stop in its topic first.',
    setupSet: (project) => `Set ${project}'s set-up command`,
    setupHint: 'It runs once in each new branch, outside the sandbox. Send /branch setup off to remove it.',
    setupRemoved: (project) => `Removed ${project}'s set-up command`,
    settingUp: 'Running the set-up command…',
    setUp: 'The branch is set up',
    setupStopped: 'The set-up command was stopped',
    setupFailed: (exitCode) => `The set-up command failed${exitCode ? ` (exit code ${exitCode})` : ''}`,
    setupTimedOut: (minutes) => `The set-up command was ended after ${minutes} minutes`,
    goesOn: 'The task starts anyway, but dependencies may be missing.',
    output: 'Output',
    sharedTitle: (project) => `Another chat is changing ${project} too`,
    isThere: 'is working in the same folder, from another chat.',
    mayMix: 'Changes and commits from the two may get mixed.',
  },
});

interface BranchView {
  id: string;
  name: string;
  base?: string;
  baseCommit: string;
  folder: string;
  pullRequest?: { url: string; number: number; state: 'open' | 'merged' | 'closed' };
}

interface Unshipped {
  files: string[];
  commits: number;
}

const LISTED = 10;

const baseOf = ({ base, baseCommit }: BranchView): string => base ?? baseCommit.slice(0, 7);

export const discardButton = (label: string, { id }: { id: string }): Button =>
  shortcut(label, { action: 'discard-branch', data: { id } }, 'danger');

export function branchReadyCard(
  lang: Lang,
  view: BranchView & {
    project: { name: string };
    mode: string;
    start: { leftBehind: number; upstream?: string; missingSubmodules: string[] };
  },
): Card {
  const t = branchWords[lang];
  const { leftBehind, upstream, missingSubmodules } = view.start;
  return card('neutral', t.ready(view.name), [
    !view.base && text(t.detached),
    leftBehind > 0 && text(t.leftBehind(leftBehind)),
    missingSubmodules.length > 0 && text(t.missingSubmodules(missingSubmodules.join(', '))),
    note(t.from(view.project.name, upstream ?? baseOf(view), view.mode)),
  ]);
}

export const noBranchCard = (lang: Lang, { name }: { name: string }): Card =>
  notice('neutral', branchWords[lang].inProject(name), branchWords[lang].noCommit(name));

/** For `/status` and `/branch`. */
export function branchRows(lang: Lang, branch: BranchView): Fact[] {
  const t = branchWords[lang];
  const { name, pullRequest: pull } = branch;
  return [
    [t.branch, name],
    [t.base, baseOf(branch)],
    pull && [t.pullRequest, `#${pull.number} ${t.states[pull.state]} ${pull.url}`],
  ];
}

export function branchCard(
  lang: Lang,
  view: {
    project: string;
    branch?: BranchView & { unshipped: Unshipped };
    /** The chat gets a branch with its first task. */
    awaited: boolean;
    setup?: string;
    others: BranchView[];
  },
): Card {
  const t = branchWords[lang];
  const { project, branch, awaited, setup, others } = view;
  const rows = branch ? branchRows(lang, branch) : [];
  if (branch) {
    const { files, commits } = branch.unshipped;
    rows.push([t.unshipped, files.length + commits > 0 ? t.amounts(files.length, commits) : common[lang].none]);
  }
  if (setup) rows.push([t.setup, setup]);
  const withoutBranch = awaited ? t.awaited : t.inProject(project);
  const otherRow = ({ name, pullRequest }: BranchView): string =>
    pullRequest ? `${name} · #${pullRequest.number} ${t.states[pullRequest.state]}` : name;
  return card('neutral', branch ? t.onBranch(branch.name) : withoutBranch, [
    !branch && text(awaited ? t.awaitedHint : t.shared),
    rows.length > 0 && facts(rows),
    branch && note(branch.folder),
    others.length > 0 && text(t.others),
    others.slice(0, LISTED).map((other) => row(otherRow(other), discardButton(t.discardOther, other))),
    others.length > LISTED && note(andMore(lang, others.length - LISTED)),
    branch || awaited
      ? shortcut(t.toProject, command('/branch', 'off'))
      : shortcut(t.toBranch, command('/branch', 'on')),
    branch && discardButton(t.discard, branch),
  ]);
}

export function movedCard(
  lang: Lang,
  view: { project: string; branch?: string; left?: string; mode: string; stillWorking: boolean },
): Card {
  const t = branchWords[lang];
  return card('done', view.branch ? t.onBranch(view.branch) : t.inProject(view.project), [
    text(t.moved(view.mode)),
    view.left && text(t.kept(view.left)),
    view.stillWorking && text(t.stillWorking),
  ]);
}

export function discardCard(lang: Lang, view: { name: string; unshipped: Unshipped; intent: Intent }): Card {
  const t = branchWords[lang];
  const { files, commits } = view.unshipped;

  return card('waiting', t.discardTitle(view.name), [
    text(files.length + commits > 0 ? t.loses(t.amounts(files.length, commits)) : t.losesNothing),
    files.length > 0 && code(listed(lang, files, LISTED)),
    confirmation(lang, view.intent),
  ]);
}

export function setupChosenCard(lang: Lang, project: string, line?: string): Card {
  const t = branchWords[lang];
  if (!line) return notice('neutral', t.setupRemoved(project));
  return card('done', t.setupSet(project), [code(line, 'bash'), note(t.setupHint)]);
}

const OUTPUT_LINES = 20;

/** Without `end`, the command is still running. */
export function setupCard(
  lang: Lang,
  line: string,
  end?: { fault?: string; exitCode?: number; output: string; minutes: number },
): Card {
  const t = branchWords[lang];
  const shown = code(line, 'bash');
  if (!end) return card('working', t.settingUp, [shown, shortcut(common[lang].stop, command('/stop'), 'danger')]);
  const output = end.output && code(lastLines(end.output, OUTPUT_LINES));
  if (end.fault === 'stopped') return card('neutral', t.setupStopped, [shown]);
  if (!end.fault) return card('neutral', t.setUp, [shown, output && fold(t.output, [output])]);
  const title = end.fault === 'timeout' ? t.setupTimedOut(end.minutes) : t.setupFailed(end.exitCode);
  return card('failed', title, [shown, output, text(t.goesOn)]);
}

export function sharedFolderCard(lang: Lang, view: { project: string; other?: Person; canBranch: boolean }): Card {
  const t = branchWords[lang];
  return card('neutral', t.sharedTitle(view.project), [
    view.other && named([view.other], t.isThere),
    text(t.mayMix),
    view.canBranch && shortcut(t.toBranch, command('/branch', 'on'), 'primary'),
  ]);
}
