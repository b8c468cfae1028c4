import { type Card, card, code, command, form, markdown, note, shortcut, text } from './card.ts';
import { excerpt } from './common.ts';
import { andMore, fileSize } from './text.ts';
import { type Lang, wording } from './wording.ts';

export const fileWords = wording({
  zh: {
    help: {
      file: ['把项目里的文件发到聊天', '<路径>'],
      ls: ['列出项目里的文件', '[文件夹]'],
      log: ['查看最近的 git 提交', '[条数]'],
    },
    browse: '看文件',
    outside: (path: string) => `${path} 不在项目里。只能查看项目文件夹里的内容。`,
    missing: (path: string) => `项目里没有 ${path}。`,
    special: (path: string) => `${path} 不是普通文件，无法发送。`,
    empty: (path: string) => `${path} 是空文件，没有可发送的内容。`,
    large: (path: string, size: string, limit: string) =>
      `${path} 有 ${size}，超过了 ${limit} 的上限。请先压缩或拆分。`,
    secretFile: (path: string) => `${path} 可能存有密钥，只发给管理员。请管理员在单聊或本地聊天里发送 /file ${path}。`,
    secretInside: (name: string) => `${name} 里有密钥，而这种文件无法只隐去密钥，所以没有发送。请到这台机器上取。`,
    otherChats: (path: string) => `${path} 记录的是另一个聊天里的讨论，请到那个聊天里查看。`,
    altered: '文件里的密钥已换成 [secret]',
    alteredHint: '项目里的原文件没有改动。',
    download: '下载',
    attachedWhole: '内容太长，这里只显示了一部分。完整内容见附件。',
    wholeName: '完整内容.md',
    emptyFolder: '这个文件夹是空的。',
    pick: '文件或文件夹',
    open: '打开',
    up: '上一级',
    commits: '提交记录',
    noCommits: '这个项目还没有 git 提交。',
    badCount: (most: number) => `请写 1 到 ${most} 之间的条数，例如 /log 30。`,
  },
  en: {
    help: {
      file: ["Send one of the project's files", '<path>'],
      ls: ["List the project's files", '[folder]'],
      log: ['Show recent git commits', '[count]'],
    },
    browse: 'Files',
    outside: (path) => `${path} is not in the project. Only what is inside the project's folder can be shown.`,
    missing: (path) => `The project has no ${path}.`,
    special: (path) => `${path} is not an ordinary file, so it cannot be sent.`,
    empty: (path) => `${path} is empty, so there is nothing to send.`,
    large: (path, size, limit) => `${path} is ${size}, over the limit of ${limit}. Compress or split it first.`,
    secretFile: (path) =>
      `${path} may hold secrets, so only an owner gets it: send /file ${path} in a direct chat or the local chat.`,
    secretInside: (name) =>
      `${name} holds a secret that cannot be hidden in this kind of file, so it was not sent. Fetch it from the machine.`,
    otherChats: (path) => `${path} records another chat's discussion. Ask for it in that chat.`,
    altered: 'Secrets in this file were replaced with [secret]',
    alteredHint: "The project's own copy is unchanged.",
    download: 'Download',
    attachedWhole: 'This is too long to show whole. All of it is in the attached file.',
    wholeName: 'full-text.md',
    emptyFolder: 'This folder is empty.',
    pick: 'File or folder',
    open: 'Open',
    up: 'Up',
    commits: 'Commits',
    noCommits: 'This project has no git commits.',
    badCount: (most) => `Give a count from 1 to ${most}, such as /log 30.`,
  },
});

export function textFileCard(lang: Lang, view: { folder: string; name: string; text: string }): Card {
  const { folder, name } = view;
  const body = view.text.replaceAll('\r\n', '\n');
  const extension = /\.(\w+)$/.exec(name)?.[1]?.toLowerCase();
  return card('neutral', name, [
    extension === 'md' ? markdown(body) : code(body, extension),
    shortcut(fileWords[lang].download, { action: 'download-file', data: { folder, name } }),
  ]);
}

export interface FolderView {
  project: string;
  /** The checkout's folder. */
  root: string;
  /** From the project's root, which is `.`. */
  folder: string;
  parent?: string;
  /** Folders end in `/` and have no size. */
  entries: { name: string; bytes?: number }[];
  unlisted: number;
}

const PICKABLE = 80;

export function folderCard(lang: Lang, { project, root, folder, parent, entries, unlisted }: FolderView): Card {
  const t = fileWords[lang];
  const lines = entries.map(({ name, bytes }) => (bytes === undefined ? name : `${name}  ${fileSize(bytes)}`));
  const options = entries.slice(0, PICKABLE).map(({ name }) => ({ value: name, label: excerpt(name) }));
  const open = shortcut(t.open, { action: 'open-file', data: { root, folder } });
  return card('neutral', folder === '.' ? project : `${project}/${folder}`, [
    lines.length > 0 ? code(lines.join('\n')) : text(t.emptyFolder),
    unlisted > 0 && note(andMore(lang, unlisted)),
    options.length > 0 && form([{ kind: 'select', name: 'entry', label: t.pick, options, required: true }], open),
    parent !== undefined && shortcut(t.up, command('/ls', parent)),
  ]);
}

export const logCard = (lang: Lang, project: string, log: string | undefined): Card =>
  card('neutral', `${fileWords[lang].commits} · ${project}`, [log ? code(log) : text(fileWords[lang].noCommits)]);
