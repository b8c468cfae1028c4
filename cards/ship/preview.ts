import type { Parts } from '../card.ts';
import {
  type Button,
  type Card,
  card,
  choice,
  code,
  divider,
  type Field,
  fold,
  form,
  note,
  row,
  shortcut,
  text,
} from '../card.ts';
import { cancelButton, common, excerpt } from '../common.ts';
import { plural } from '../text.ts';
import { type Lang, wording } from '../wording.ts';
import { list, withSecretFilesButton } from './parts.ts';
import { shipWords } from './words.ts';

const words = wording({
  zh: {
    title: '交付预览',
    opens: (remote: string, program: string) => `确认后推送到 ${remote}，并用 ${program} 发起合并请求。`,
    updates: (remote: string, number: number) => `确认后推送到 ${remote}，并更新合并请求 #${number}。`,
    pushes: (remote: string) => `确认后推送到 ${remote}。gh、glab、tea 都没有登录到那里，合并请求需要你自己发起。`,
    merges: (base: string) => `项目没有远端。确认后合并到项目的 ${base} 分支，只有管理员可以确认。`,
    isPushed: '没有新的提交要推送。',
    commits: (count: number) => `${count} 个提交`,
    newCommit: '（新）',
    files: (count: number, added: number, removed: number) => `${count} 个文件 +${added} −${removed}`,
    passed: (command: string) => `✓ 检查通过：${command}`,
    failed: (command: string) => `✗ 检查没有通过：${command}`,
    output: '检查的输出',
    checkOutdated: '检查期间文件有变化，结果可能不准。',
    noCheck: '没有运行检查：项目还没有设置，见 /check。',
    skippedHooks: (names: string) =>
      `⚠ 交付时不会运行项目的 git 钩子：${names}。想让它们把关，请用 /check 把同样的命令设为项目检查。`,
    suspects: '⚠ 这些文件可能含有密钥，确认后会一并交付：',
    suspectCommits: '⚠ 这些提交的说明里可能含有密钥，确认后会原样交付：',
    leftOut: '这些文件像是存放密钥的，不会提交：',
    nested: '这些目录自己就是 git 仓库，不会提交：',
    submodules: '⚠ 这些子模块里有未提交或未推送的内容，或者停在别的提交上，这部分不会交付：',
    conflicts: (base: string) => `⚠ 这些文件与 ${base} 冲突：`,
    fallback: '智能体没能起草，标题和说明取自任务和改动。',
    edit: '修改',
    titleField: '标题',
    bodyField: '说明',
    keeps: '留空则不改',
    onBase: '需要先建一个分支',
    onBranch: (branch: string) => `项目目录现在在 ${branch} 上，larkmux 从不推送基础分支。`,
    detached: '项目目录现在不在任何分支上。',
    wayOn: '可以把这个目录切到一个新分支再交付，文件不会有任何变化。下次用 /topic 开始任务，它一开始就有自己的分支。',
    branchOff: '建分支并预览',
  },
  en: {
    title: 'Ship this?',
    opens: (remote, program) => `Confirming pushes to ${remote} and opens a pull request with ${program}.`,
    updates: (remote, number) => `Confirming pushes to ${remote} and updates pull request #${number}.`,
    pushes: (remote) =>
      `Confirming pushes to ${remote}. None of gh, glab and tea is logged in there, so you open the pull request yourself.`,
    merges: (base) => `The project has no remote. Confirming merges into its ${base} branch, and only an owner can.`,
    isPushed: 'There are no new commits to push.',
    commits: (count) => plural(count, 'commit'),
    newCommit: '(new)',
    files: (count, added, removed) => `${plural(count, 'file')} +${added} −${removed}`,
    passed: (command) => `✓ The check passed: ${command}`,
    failed: (command) => `✗ The check failed: ${command}`,
    output: 'The check’s output',
    checkOutdated: 'Files changed while the check ran, so its result may not hold.',
    noCheck: 'No check ran, because the project has none: see /check.',
    skippedHooks: (names) =>
      `⚠ Shipping does not run the project’s git hooks: ${names}. To have their checks made, set the same commands with /check.`,
    suspects: '⚠ These files may hold secrets, and confirming ships them:',
    suspectCommits: '⚠ The messages of these commits may hold secrets, and confirming ships them as they are:',
    leftOut: 'These files look secret, and will not be committed:',
    nested: 'These folders are git repositories themselves, and will not be committed:',
    submodules: '⚠ These submodules hold uncommitted or unpushed work, or are at another commit. That is not shipped:',
    conflicts: (base) => `⚠ These files conflict with ${base}:`,
    fallback: 'The agent gave no draft, so the title and description come from the task and the changes.',
    edit: 'Edit',
    titleField: 'Title',
    bodyField: 'Description',
    keeps: 'Leave empty to keep it',
    onBase: 'This needs a branch first',
    onBranch: (branch) => `The project’s folder is on ${branch}, and larkmux never pushes a base branch.`,
    detached: 'The project’s folder is not on any branch.',
    wayOn:
      'The folder can be switched to a new branch and shipped from there. No file changes. A task begun with /topic has a branch from the start.',
    branchOff: 'Make a branch and preview',
  },
});

export interface ShipPreviewView {
  ref: { folder: string; id: string };
  checkout: object;
  branch: string;
  base: string;
  remote?: { name: string; program?: string };
  updates?: number;
  isPushed: boolean;
  uncommitted: boolean;
  commits: string[];
  files: { path: string; added: number; removed: number }[];
  suspects: string[];
  suspectCommits: string[];
  secretFiles: string[];
  nested: string[];
  submodules: string[];
  conflicts: string[];
  skippedHooks: string[];
  check?: { command: string; passed: boolean; output: string; outdated?: boolean };
  draft: { title: string; body: string; subject: string; by: string };
}

/** The most that one of Feishu's input boxes holds. */
const INPUT_LENGTH = 1000;

export const confirmButton = (label: string, { ref, remote }: ShipPreviewView): Button =>
  choice(label, { action: 'ship-confirm', data: { ...ref, merges: !remote } }, 'primary');

const cancelShipment = (lang: Lang, { ref }: ShipPreviewView): Button =>
  choice(common[lang].cancel, { action: 'ship-cancel', data: ref });

function whatHappens(lang: Lang, { remote, base, updates }: ShipPreviewView): string {
  const t = words[lang];
  if (!remote) return t.merges(base);
  if (!remote.program) return t.pushes(remote.name);
  return updates === undefined ? t.opens(remote.name, remote.program) : t.updates(remote.name, updates);
}

function checkBlocks(lang: Lang, { check }: ShipPreviewView): Parts {
  const t = words[lang];
  if (!check) return [note(t.noCheck)];
  return [
    text((check.passed ? t.passed : t.failed)(excerpt(check.command, 120))),
    !check.passed && check.output && fold(t.output, [code(check.output)]),
    check.outdated && note(t.checkOutdated),
  ];
}

function evidence(lang: Lang, view: ShipPreviewView): Parts {
  const t = words[lang];
  const { files, draft, ref } = view;
  const commits = view.commits.map((subject) => excerpt(subject, 80));
  if (view.uncommitted) commits.push(`${t.newCommit} ${excerpt(draft.subject, 80)}`);
  const sum = (side: 'added' | 'removed'): number => files.reduce((total, file) => total + file[side], 0);
  const changes = files.map(({ path, added, removed }) => `${path}  +${added} −${removed}`);
  const section = (lines: string[], lead: string, button?: Button): Parts =>
    lines.length > 0 ? [button ? row(lead, button) : text(lead), list(lang, lines)] : [];
  const { include, resolve } = shipWords[lang];
  return [
    section(commits, t.commits(commits.length)),
    section(changes, t.files(files.length, sum('added'), sum('removed'))),
    checkBlocks(lang, view),
    view.skippedHooks.length > 0 && text(t.skippedHooks(view.skippedHooks.join(', '))),
    section(view.suspects, t.suspects),
    section(view.suspectCommits, t.suspectCommits),
    section(view.secretFiles, t.leftOut, withSecretFilesButton(include, view.checkout)),
    section(view.nested, t.nested),
    section(view.submodules, t.submodules),
    section(view.conflicts, t.conflicts(view.base), shortcut(resolve, { action: 'ship-resolve', data: ref })),
    note(`${view.branch} → ${view.base}`),
    view.isPushed && note(t.isPushed),
    note(whatHappens(lang, view)),
  ];
}

export function previewCard(lang: Lang, view: ShipPreviewView): Card {
  const t = words[lang];
  const { draft, ref } = view;
  return card('waiting', t.title, [
    text(`${t.titleField}: ${draft.title}`),
    draft.body && text(draft.body),
    draft.by === 'fallback' && note(t.fallback),
    divider,
    evidence(lang, view),
    confirmButton(common[lang].confirm, view),
    choice(t.edit, { action: 'ship-edit', data: ref }),
    cancelShipment(lang, view),
  ]);
}

export function editCard(lang: Lang, view: ShipPreviewView): Card {
  const t = words[lang];
  const { title, body } = view.draft;
  const fits = body.length <= INPUT_LENGTH;
  const input = { kind: 'input', placeholder: t.keeps } as const;
  const fields: Field[] = [
    { ...input, name: 'title', label: t.titleField, initial: title },
    { ...input, name: 'body', label: t.bodyField, initial: fits ? body : undefined, multiline: true },
  ];
  return card('waiting', t.title, [
    evidence(lang, view),
    divider,
    !fits && text(body),
    form(fields, confirmButton(common[lang].confirm, view)),
    cancelShipment(lang, view),
  ]);
}

export function onBaseCard(lang: Lang, branch: string | undefined, checkout: object): Card {
  const t = words[lang];
  return card('waiting', t.onBase, [
    text(branch ? t.onBranch(branch) : t.detached),
    text(t.wayOn),
    choice(t.branchOff, { action: 'ship-branch-off', data: checkout }, 'primary'),
    cancelButton(lang),
  ]);
}
