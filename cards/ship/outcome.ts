import type { Parts } from '../card.ts';
import { type Block, type Card, card, choice, code, fold, mention, note, type Person, text } from '../card.ts';
import { common } from '../common.ts';
import { type Lang, wording } from '../wording.ts';
import { link, list, type MergeTarget, mergeButton, type PullView, resolveButton, shipButton } from './parts.ts';
import { confirmButton, type ShipPreviewView } from './preview.ts';
import { shipWords } from './words.ts';

const words = wording({
  zh: {
    opened: (number: number) => `已发起合并请求 #${number}`,
    updated: (number: number) => `已更新合并请求 #${number}`,
    following: 'CI 失败或有人评论时，会在这里告诉你。管理员可以在这里合并。',
    conflicts: (base: string) => `这些文件与 ${base} 冲突，解决后才能合并：`,
    pushed: (remote: string) => `已推送到 ${remote}`,
    openByHand: '在这里发起合并请求：',
    logIn: '在这台机器上登录 gh、glab 或 tea 之后，/ship 会替你发起并跟进合并请求。',
    description: '标题和说明',
    notShipped: '没有交付成功',
    obstacles: {
      behind: '推送被拒绝：远端的这个分支上有这里没有的提交。larkmux 从不强制推送。',
      declined: '推送被服务器拒绝：',
      conflict: '这些文件有冲突，没有合并：',
      uncommitted: '项目目录里的这些文件有未提交的改动，合并会覆盖它们，所以没有合并。提交或移走之后再重试：',
      other: '已完成的步骤不会丢失，重试会接着做。原因是：',
    },
    merged: (base: string) => `已合并到 ${base}`,
    cleared: '这个分支和它的目录已经清理。',
    ownFolder: (branch: string, base: string) =>
      `项目目录还在 ${branch} 上。开始下一项工作之前，请切回 ${base} 并更新。`,
    unshipped: (files: number, commits: number) =>
      `分支和目录都保留着：里面还有 ${files} 个文件、${commits} 个提交没有交付。`,
    kept: {
      'pushed-since': '分支和目录都保留着：远端的分支上还有没合并的提交。',
      busy: '分支和目录都保留着：里面还有工作在进行。',
      failed: '分支和目录没能清理，闲置一段时间后会再清理。',
    },
  },
  en: {
    opened: (number) => `Opened pull request #${number}`,
    updated: (number) => `Updated pull request #${number}`,
    following: 'A failed CI check or a comment will be told here. An owner can merge from here.',
    conflicts: (base) => `These files conflict with ${base}, so it cannot be merged yet:`,
    pushed: (remote) => `Pushed to ${remote}`,
    openByHand: 'Open the pull request here:',
    logIn: 'Once gh, glab or tea is logged in on this machine, /ship opens and follows pull requests for you.',
    description: 'Title and description',
    notShipped: 'Not shipped',
    obstacles: {
      behind: 'The push was rejected: the remote’s branch has commits that this one lacks. larkmux never force-pushes.',
      declined: 'The server rejected the push:',
      conflict: 'These files conflict, so nothing was merged:',
      uncommitted:
        'Merging would overwrite uncommitted work in the project’s folder, so nothing was merged. Commit or move these files, then retry:',
      other: 'The steps that were done are kept, and a retry goes on from there. The cause:',
    },
    merged: (base) => `Merged into ${base}`,
    cleared: 'The branch and its folder have been cleared away.',
    ownFolder: (branch, base) =>
      `The project’s folder is still on ${branch}. Switch it back to ${base} and update it before the next task.`,
    unshipped: (files, commits) =>
      `The branch and its folder are kept, for work that is not shipped. Files: ${files}, commits: ${commits}.`,
    kept: {
      'pushed-since': 'The branch and its folder are kept: the remote’s branch has commits that were not merged.',
      busy: 'The branch and its folder are kept: work is still going on there.',
      failed: 'The branch and its folder could not be cleared away. That is tried again once they have been idle.',
    },
  },
});

interface RouteView {
  branch: string;
  base: string;
}

/** What became of a merged branch. */
export type Clearing =
  | { kind: 'cleared' | 'own-folder' | 'pushed-since' | 'busy' | 'failed' }
  | { kind: 'unshipped'; files: string[]; commits: number };

const routeNote = ({ branch, base }: RouteView): Block => note(`${branch} → ${base}`);

export function shippedCard(
  lang: Lang,
  view: RouteView & PullView & MergeTarget & { updated: boolean; conflicts: string[] },
): Card {
  const t = words[lang];
  const conflicts = view.conflicts.length > 0 ? [text(t.conflicts(view.base)), list(lang, view.conflicts)] : [];
  return card('done', (view.updated ? t.updated : t.opened)(view.number), [
    text(view.title),
    link(view.url),
    conflicts,
    routeNote(view),
    note(t.following),
    conflicts.length > 0 ? resolveButton(lang, view.followed) : mergeButton(lang, view),
  ]);
}

export function pushedCard(
  lang: Lang,
  view: RouteView & { remote: string; link?: string; title: string; body: string },
): Card {
  const t = words[lang];
  return card('done', t.pushed(view.remote), [
    view.link && [text(t.openByHand), link(view.link)],
    fold(t.description, [code(`${view.title}\n\n${view.body}`)]),
    routeNote(view),
    view.link && note(t.logIn),
  ]);
}

export function obstructedCard(
  lang: Lang,
  view: ShipPreviewView & { asker: Person; obstacle: { kind: keyof typeof words.zh.obstacles; detail: string } },
): Card {
  const t = words[lang];
  const { kind, detail } = view.obstacle;
  const needsAgent = kind === 'behind' || kind === 'declined' || kind === 'conflict';
  return card('failed', t.notShipped, [
    mention([view.asker], t.obstacles[kind]),
    code(detail),
    routeNote(view),
    needsAgent && choice(shipWords[lang].resolve, { action: 'ship-resolve', data: view.ref }, 'primary'),
    kind !== 'behind' && { ...confirmButton(common[lang].retry, view), style: 'default' },
  ]);
}

export function mergedCard(
  lang: Lang,
  view: RouteView & { title: string; url?: string; checkout: object; notify?: Person; clearing: Clearing },
): Card {
  const t = words[lang];
  const { clearing, notify, title } = view;
  return card('done', t.merged(view.base), [
    notify ? mention([notify], title) : text(title),
    view.url && link(view.url),
    clearingBlocks(lang, view, clearing),
    clearing.kind === 'unshipped' && shipButton(shipWords[lang].ship, view.checkout),
  ]);
}

function clearingBlocks(lang: Lang, { branch, base }: RouteView, clearing: Clearing): Parts {
  const t = words[lang];
  if (clearing.kind === 'cleared') return [note(t.cleared)];
  if (clearing.kind === 'own-folder') return [text(t.ownFolder(branch, base))];
  if (clearing.kind !== 'unshipped') return [text(t.kept[clearing.kind])];
  const { files, commits } = clearing;
  return [text(t.unshipped(files.length, commits)), files.length > 0 && list(lang, files)];
}
