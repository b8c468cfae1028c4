import { type Card, card, choice, code, command, note, shortcut, text } from '../card.ts';
import { common, notice } from '../common.ts';
import { explain, type Lang, wording } from '../wording.ts';

export const installWords = wording({
  zh: {
    missing: '这个项目还没有安装 GSD',
    offer: ({ version, agent, folder }: InstallView) =>
      `要为 ${agent} 安装 GSD ${version} 吗？它会把命令、子智能体、钩子和几条权限规则写入项目的 ${folder}/ 目录。`,
    held: '装好后会接着运行你刚才的命令。',
    install: '安装',
    installing: (version: string) => `正在安装 GSD ${version}`,
    installed: (version: string) => `已安装 GSD ${version}`,
    where: ({ agent, folder }: InstallView) => `${agent} 现在可以使用它了，文件在项目的 ${folder}/ 目录。`,
    failed: 'GSD 没有装好',
    failedHint: '请检查这台机器能否访问 npm，然后重试。等待中的命令仍然保留。',
    already: 'GSD 已经安装了',
    alreadyHint: '升级请发送 /gsd:update。重装会把固定的版本写入这个项目。',
    again: '重装',
    overview: '看项目',
    unsupported: (agent: string) => `还不能为 ${agent} 安装 GSD。请先用 /agent 切换到 claude 或 codex。`,
    linked: (folder: string) => `项目的 ${folder} 指向项目之外，所以没有安装。请先移除这个链接。`,
  },
  en: {
    missing: 'GSD is not installed in this project',
    offer: ({ version, agent, folder }) =>
      `Install GSD ${version} for ${agent}? It writes commands, subagents, hooks and a few permission rules into the project's ${folder}/ folder.`,
    held: 'Your command then runs.',
    install: 'Install',
    installing: (version) => `Installing GSD ${version}`,
    installed: (version) => `GSD ${version} is installed`,
    where: ({ agent, folder }) => `${agent} can use it now. Its files are in the project's ${folder}/ folder.`,
    failed: 'GSD was not installed',
    failedHint: 'Check that this machine can reach npm, then retry. A waiting command is kept.',
    already: 'GSD is installed already',
    alreadyHint: 'To update it, send /gsd:update. Reinstalling writes the pinned version into this project.',
    again: 'Reinstall',
    overview: 'Overview',
    unsupported: (agent) => `GSD cannot be installed for ${agent}. Switch to claude or codex with /agent first.`,
    linked: (folder) => `The project's ${folder} leads outside it, so nothing was installed. Remove that link first.`,
  },
});

export interface InstallView {
  project: string;
  version: string;
  agent: string;
  folder: string;
}

export function offerCard(lang: Lang, view: InstallView): Card {
  const t = installWords[lang];
  return card('waiting', t.missing, [
    text(t.offer(view)),
    note(t.held),
    choice(t.install, { action: 'gsd-install', data: { project: view.project, force: false } }, 'primary'),
    choice(common[lang].cancel, { action: 'gsd-decline', data: view.project }),
  ]);
}

export function installedCard(lang: Lang, view: InstallView): Card {
  const t = installWords[lang];
  return notice('done', t.installed(view.version), t.where(view), [shortcut(t.overview, command('/gsd'))]);
}

export function alreadyCard(lang: Lang, project: string): Card {
  const t = installWords[lang];
  return notice('neutral', t.already, t.alreadyHint, [
    shortcut(t.overview, command('/gsd'), 'primary'),
    shortcut(t.again, { action: 'gsd-install', data: { project, force: true } }),
  ]);
}

export function installFailedCard(lang: Lang, project: string, error: unknown): Card {
  const t = installWords[lang];
  const retry = choice(common[lang].retry, { action: 'gsd-install', data: { project, force: true } }, 'primary');
  return card('failed', t.failed, [code(explain(lang, error).slice(-2000)), text(t.failedHint), retry]);
}
