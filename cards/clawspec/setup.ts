import { type Card, card, choice, command, facts, note, text } from '../card.ts';
import { excerpt } from '../common.ts';
import { type Lang, wording } from '../wording.ts';
import { changeWords, stepButton, takeOverButton } from './change.ts';

export const setupWords = wording({
  zh: {
    workspace: '工作区',
    workspaceSet: '已设置工作区',
    pick: '发送 /clawspec use <项目名> 选择或新建项目。',
    notAbsolute: (path: string) =>
      `${path} 不是运行 larkmux 那台机器上的绝对路径。请写成 /home/me/work 或 ~/work 这样。`,
    notWorkspace: (path: string) => `${path} 不能作为工作区：它是一个文件，或位于 larkmux 的状态目录里。`,
    using: (name: string) => `已选择项目 ${name}`,
    initialised: '已初始化 OpenSpec。',
    propose: '发送 /clawspec proposal <名称> [说明] 开始一个变更。',
    ongoing: (title: string) => `变更「${title}」正在进行。`,
    needsName: '请给变更起个名字，例如 /clawspec proposal add-login 支持邮箱登录。',
    tooLong: (length: number) => `说明最长 ${length} 个字符。先写个概要，其余的在创建之后发到聊天里。`,
    taken: (name: string) => `openspec/changes/${name} 已经存在。请换个名字，或先移走那个目录。`,
    elsewhere: (path: string) =>
      `OpenSpec 把变更建在了项目之外（${path}）。ClawSpec 只支持放在项目里的变更，请检查 openspec/config.yaml。`,
    proposed: (title: string) => `已创建变更：${title}`,
    folder: '目录',
    renamed: (name: string) => `已经有一个叫 ${name} 的变更归档了，所以这个变更的目录加了编号。`,
    discuss: '现在直接在聊天里描述需求，不用 @ 我也会记录。说完后发送 cs-plan。',
  },
  en: {
    workspace: 'Workspace',
    workspaceSet: 'Workspace set',
    pick: 'Send /clawspec use <name> to choose or create a project.',
    notAbsolute: (path) =>
      `${path} is not an absolute path on the machine that runs larkmux. Write it like /home/me/work or ~/work.`,
    notWorkspace: (path) => `${path} cannot be a workspace: it is a file, or lies in larkmux's state folder.`,
    using: (name) => `Using ${name}`,
    initialised: 'OpenSpec has been set up.',
    propose: 'Send /clawspec proposal <name> [description] to start a change.',
    ongoing: (title) => `The change "${title}" is in progress.`,
    needsName: 'Name the change, as in: /clawspec proposal add-login Sign in by email',
    tooLong: (length) =>
      `A description has at most ${length} characters. Give an outline, and send the rest afterwards.`,
    taken: (name) => `openspec/changes/${name} exists already. Choose another name, or move that folder away.`,
    elsewhere: (path) =>
      `OpenSpec made the change outside the project, in ${path}. ClawSpec needs it inside: check openspec/config.yaml.`,
    proposed: (title) => `New change: ${title}`,
    folder: 'Folder',
    renamed: (name) => `A change called ${name} has been archived, so the folder of this one has a number.`,
    discuss: 'Now describe what you need. It is recorded whether or not you mention me. Then send cs-plan.',
  },
});

const BUTTONS = 12;

export function workspaceCard(
  lang: Lang,
  { path, chosen, names }: { path: string; chosen: boolean; names: string[] },
): Card {
  const t = setupWords[lang];
  const buttons = names.slice(0, BUTTONS).map((name) => choice(name, command('/clawspec', `use "./${name}"`)));
  return card(chosen ? 'done' : 'neutral', chosen ? t.workspaceSet : t.workspace, [text(path), note(t.pick), buttons]);
}

export interface UsingView {
  name: string;
  path: string;
  initialised: boolean;
  change?: { id: string; title: string; own: boolean };
}

export function usingCard(lang: Lang, { name, path, initialised, change }: UsingView): Card {
  const [t, words] = [setupWords[lang], changeWords[lang]];
  const others = change && !change.own;
  const describe = others ? words.elsewhere : t.ongoing;
  return card(others ? 'waiting' : 'done', t.using(name), [
    initialised && text(t.initialised),
    text(change ? describe(change.title) : t.propose),
    note(path),
    others ? takeOverButton(words, change.id) : stepButton(words, 'status'),
  ]);
}

export interface ProposedView {
  id: string;
  title: string;
  description: string;
  folder: string;
  /** The name that was wanted, if an archived change already has it. */
  taken?: string;
}

export function proposedCard(lang: Lang, { id, title, description, folder, taken }: ProposedView): Card {
  const t = setupWords[lang];
  return card('done', t.proposed(excerpt(title)), [
    description && text(excerpt(description, 500)),
    facts([[t.folder, folder]]),
    taken && note(t.renamed(taken)),
    text(t.discuss),
    stepButton(changeWords[lang], 'plan', id),
  ]);
}
