import { type Card, card, choice, code, command, note, shortcut, text } from '../card.ts';
import { helpButton } from '../common.ts';
import { sandboxOffer } from '../sandbox-offer.ts';
import { explain, type Lang, wording } from '../wording.ts';

export const projectWords = wording({
  zh: {
    help: { project: ['列出、切换、新建、克隆或添加项目', '[名称 | git 地址 | add <路径>]'] },
    pick: '选择项目',
    held: '你的消息已保留，选好项目后就会执行。',
    current: (name: string) => `当前项目：${name}`,
    empty: '工作区里还没有项目。',
    how: '发送 /project <名称> 切换或新建，/project <git 地址> 克隆。',
    others: (names: string) => `其他项目：${names}`,
    switched: (name: string) => `已切换到 ${name}`,
    created: (name: string) => `已创建项目 ${name}`,
    cloned: (name: string) => `已克隆 ${name}`,
    added: (name: string) => `已添加 ${name}`,
    addedHint: '所有成员都可以在任何聊天里选择它。',
    removed: (name: string) => `已移除 ${name}，文件夹没有动`,
    add: '添加为项目',
    notAdded: (typed: string, workspace: string) =>
      `${typed} 在工作区 ${workspace} 之外，或者是指向外面的链接。管理员可以发送 /project add ${typed} 就地使用它。`,
    addWhat: (typed: string) =>
      `${typed && `找不到文件夹 ${typed}。`}请写上运行 larkmux 的机器上的路径，例如：/project add ~/code/billing`,
    cannotAdd: (path: string) =>
      `${path} 不能作为项目：它包含整个主目录或工作区，或者属于 larkmux 自己。请选一个仓库的文件夹。`,
    notRemovable: (typed: string) => `没有用 /project add 添加过 ${typed}。`,
    nearMiss: (typed: string) => `没有叫 ${typed} 的项目。是想切换到下面这个，还是新建一个？`,
    nameAlone: (typed: string) =>
      `没有叫「${typed}」的项目。这里只写项目名，要交给智能体的话请另发一条。要克隆仓库，请发送 /project <完整的 git 地址>。`,
    removeWhat: '请写上要移除的项目：/project remove <名称>',
    create: (name: string) => `新建 ${name}`,
    ready: '现在可以告诉我要做什么了。',
    cloning: '正在克隆…',
    cloneFailed: '克隆失败',
    cloneHint: '请检查地址，并确认运行 larkmux 的机器无需输入密码就能访问这个仓库。',
    choose: '选项目',
    badName: (length: number) => `项目名最长 ${length} 个字符，不能以点开头，也不能包含换行。`,
    outside: (name: string, workspace: string) =>
      `${name} 不能作为项目：项目必须是工作区 ${workspace} 里的文件夹，且不能包含 larkmux 的状态目录。`,
    notFolder: (name: string) => `${name} 是一个文件，不是文件夹。请换一个名字。`,
    taken: (name: string) => `已经有名为 ${name} 的项目了。发送 /project ${name} 切换过去。`,
    localClone: '只有管理员可以克隆本机上的仓库。',
    otherProject: (path: string) => `这个按钮属于项目 ${path}。请先用 /project 切换回去。`,
    gone: (path: string) => `项目文件夹 ${path} 不见了。请恢复它，或用 /project 换一个项目。`,
  },
  en: {
    help: { project: ['List, switch, create, clone or add projects', '[name | git URL | add <path>]'] },
    pick: 'Choose a project',
    held: 'Your message is kept, and runs once you have chosen.',
    current: (name) => `Current project: ${name}`,
    empty: 'The workspace has no projects yet.',
    how: 'Send /project <name> to switch or create, or /project <git URL> to clone.',
    others: (names) => `Others: ${names}`,
    switched: (name) => `Switched to ${name}`,
    created: (name) => `Created ${name}`,
    cloned: (name) => `Cloned ${name}`,
    added: (name) => `Added ${name}`,
    addedHint: 'Every member can choose it, in any chat.',
    removed: (name) => `Removed ${name}; its folder is untouched`,
    add: 'Add as a project',
    notAdded: (typed, workspace) =>
      `${typed} is outside the workspace ${workspace}, or is a link that leads out of it. An owner can send /project add ${typed} to use it where it is.`,
    addWhat: (typed) =>
      `${typed && `There is no folder ${typed}. `}Give a path on the machine that runs larkmux, for example: /project add ~/code/billing`,
    cannotAdd: (path) =>
      `${path} cannot be a project: it holds the whole home folder or workspace, or is larkmux's own. Choose a repository's folder.`,
    notRemovable: (typed) => `${typed} was not added with /project add.`,
    nearMiss: (typed) => `There is no project called ${typed}. Did you mean one of these, or a new one?`,
    nameAlone: (typed) =>
      `There is no project called "${typed}". Give only the name, and send anything for the agent separately. To clone, send /project <whole git URL>.`,
    removeWhat: 'Say which project: /project remove <name>',
    create: (name) => `Create ${name}`,
    ready: 'Tell me what to do.',
    cloning: 'Cloning…',
    cloneFailed: 'The clone failed',
    cloneHint: 'Check the address, and that the machine running larkmux can reach it without typing a password.',
    choose: 'Projects',
    badName: (length) => `A project's name has at most ${length} characters, no leading dot and no line break.`,
    outside: (name, workspace) =>
      `${name} cannot be a project: it must be a folder inside ${workspace}, and not hold larkmux's state.`,
    notFolder: (name) => `${name} is a file, not a folder. Choose another name.`,
    taken: (name) => `There is a project called ${name} already. Send /project ${name} to switch to it.`,
    localClone: 'Only an owner can clone a repository on this machine.',
    otherProject: (path) => `This button belongs to the project ${path}. Switch back with /project first.`,
    gone: (path) => `The project folder ${path} is gone. Put it back, or choose another with /project.`,
  },
});

const BUTTONS = 24;
const NAMED = 200;

export function projectPickerCard(
  lang: Lang,
  { names, current, held }: { names: string[]; current?: string; held: boolean },
): Card {
  const t = projectWords[lang];
  const others = names.slice(BUTTONS, NAMED);
  return card(held ? 'waiting' : 'neutral', t.pick, [
    held && text(t.held),
    current && text(t.current(current)),
    names.length === 0 && text(t.empty),
    others.length > 0 && note(t.others(others.join(', ') + (names.length > NAMED ? ' …' : ''))),
    note(t.how),
    // Quoted, so that a name which looks like a URL or is itself in quotes still means the folder.
    names
      .slice(0, BUTTONS)
      .map((name) => choice(name, command('/project', `"./${name}"`), name === current ? 'primary' : 'default')),
  ]);
}

export type HowChosen = 'switched' | 'created' | 'cloned' | 'added';

export function projectChosenCard(
  lang: Lang,
  view: { name: string; path: string; how: HowChosen; offersSandbox: boolean },
): Card {
  const t = projectWords[lang];
  return card('done', t[view.how](view.name), [
    text(t.ready),
    view.how === 'added' && text(t.addedHint),
    view.offersSandbox && sandboxOffer(lang),
    note(view.path),
    shortcut('GSD', command('/gsd')),
    helpButton(lang),
  ]);
}

/** Git's error repeats the address, so any password in it is hidden. */
export const cloneFailedCard = (lang: Lang, error: unknown): Card =>
  card('failed', projectWords[lang].cloneFailed, [
    code(explain(lang, error).replace(/\/\/[^/@\s]+@/g, '//')),
    text(projectWords[lang].cloneHint),
  ]);
