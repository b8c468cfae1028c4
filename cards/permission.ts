import type { Parts } from './card.ts';
import { type Block, code, note, text } from './card.ts';
import { excerpt } from './common.ts';
import { sandboxWords } from './sandbox.ts';
import { fileSize } from './text.ts';
import { type Lang, wording } from './wording.ts';

const words = wording({
  zh: {
    titles: {
      command: '请求运行命令',
      outside: '请求在沙箱外运行命令',
      edit: '请求修改文件',
      overwrite: '请求覆盖文件',
      delete: '请求删除文件',
      read: '请求读取文件',
      visit: '请求访问网络',
      search: '请求搜索网页',
      skill: '请求使用技能',
      schedule: '请求设置定时任务',
      unschedule: '请求取消定时任务',
      worktree: '请求在另一个工作树里工作',
      widen: '请求更多权限',
    },
    tool: (name: string) => `请求使用工具 ${name}`,
    serverTool: (server: string, tool: string) => `请求使用 ${server} 的 ${tool}`,
    destructive: (title: string) => `⚠️ 危险操作：${title}`,
    destructiveHint: '这条命令可能删除或覆盖数据，且无法恢复。',
    outsideHint: '它将不受沙箱限制：可以读取这台机器上的凭据、改动项目以外的文件、访问任何网络。',
    widenedBy: sandboxWords.zh.widenedBy,
    hostHint: '沙箱里的命令想访问这个主机。允许后，它可以把项目里的内容发送过去。',
    unreviewed: '无法确认这个文件是否存有密钥，所以不显示改动内容。',
    inFolder: (folder: string) => `在 ${folder} 里运行`,
    replaced: (file: string, size: string) => `${file} 现有的全部内容（${size}）将被替换。`,
    deleted: (file: string, size: string) => `${file}（${size}）将被删除。`,
    changed: (file: string, size: string) => `${file}（${size}）将被修改。`,
    forGood: '它不在快照里，无法撤销。',
    always: (scope: string) => `「总是允许」：以后${scope}不再询问（成员点击只在本次会话有效）。`,
    scope: {
      command: (value: string) => (value ? `运行 ${value}（参数完全相同）` : '运行完全相同的命令'),
      prefix: (value: string) => `运行 ${value}（可带普通参数）`,
      edits: (_: string) => '编辑项目内可撤销的普通文件',
      call: (_: string) => '对同一对象的这项操作',
      tool: (_: string) => '使用这个工具',
      host: (value: string) => `从沙箱访问 ${value} `,
      outside: (_: string) => '在沙箱外运行完全相同的命令',
    },
    rule: {
      command: (value: string) => `运行与此完全相同的命令 ${value}`,
      prefix: (value: string) => `运行 ${value}，可带普通参数`,
      edits: (_: string) => '编辑项目内可撤销的普通文件',
      call: (value: string) => `调用 ${value}`,
      tool: (value: string) => `使用工具 ${value}`,
      host: (value: string) => `从沙箱访问 ${value}`,
      outside: (value: string) => `在沙箱外运行与此完全相同的命令 ${value}`,
    },
    within: (folder: string, rule: string) => `在 ${folder} 里${rule}`,
  },
  en: {
    titles: {
      command: 'Run this command?',
      outside: 'Run this command outside the sandbox?',
      edit: 'Make this edit?',
      overwrite: 'Overwrite this file?',
      delete: 'Delete this file?',
      read: 'Read this?',
      visit: 'Connect to this address?',
      search: 'Search the web?',
      skill: 'Use this skill?',
      schedule: 'Schedule this for later?',
      unschedule: 'Cancel this scheduled job?',
      worktree: 'Work in another worktree?',
      widen: 'Give more access?',
    },
    tool: (name) => `Use the tool ${name}?`,
    serverTool: (server, tool) => `Use ${tool} from ${server}?`,
    destructive: (title) => `⚠️ Destructive: ${title}`,
    destructiveHint: 'This command may delete or overwrite data for good.',
    outsideHint: "Nothing will contain it: it can read this machine's credentials, change any file and reach any host.",
    widenedBy: sandboxWords.en.widenedBy,
    hostHint: 'A sandboxed command wants to reach this host. If allowed, it can send what is in the project there.',
    unreviewed: 'The change is not shown, because it could not be checked whether the file holds secrets.',
    inFolder: (folder) => `Runs in ${folder}`,
    replaced: (file, size) => `All that is now in ${file} (${size}) will be replaced. `,
    deleted: (file, size) => `${file} (${size}) will be deleted. `,
    changed: (file, size) => `${file} (${size}) will be changed. `,
    forGood: 'No snapshot holds it, so this cannot be undone.',
    always: (scope) => `"Always allow" stops asking about ${scope} (for this session only, if a member presses it).`,
    scope: {
      command: (value) => `exactly ${value || 'this command'}`,
      prefix: (value) => `${value} with plain arguments`,
      edits: () => 'edits to ordinary project files that can be undone',
      call: () => 'this action on the same target',
      tool: () => 'this tool',
      host: (value) => `connections from the sandbox to ${value}`,
      outside: () => 'exactly this command outside the sandbox',
    },
    rule: {
      command: (value) => `run exactly ${value}`,
      prefix: (value) => `run ${value} with plain arguments`,
      edits: () => 'edit ordinary project files that can be restored',
      call: (value) => `call ${value}`,
      tool: (value) => `use the tool ${value}`,
      host: (value) => `connect from the sandbox to ${value}`,
      outside: (value) => `run exactly ${value} outside the sandbox`,
    },
    within: (folder, rule) => `${rule} in ${folder}`,
  },
});

type Words = (typeof words)['zh'];

export interface RuleView {
  kind: keyof Words['rule'];
  value: string;
  folder?: string;
}

interface FileAtStake {
  path: string;
  bytes: number;
  whole: boolean;
  restorable: boolean;
}

export interface PermissionView {
  call: {
    name: string;
    kind: string;
    detail: string;
    paths: string[];
    diff?: string;
    mcpTool?: string;
    sandbox?: string;
    host?: string;
    widenedBy?: string[];
  };
  reason?: string;
  /** The checkout's path, which paths inside it are shown without. */
  folder: string;
  review?: { destructive: boolean; folder?: string; files: FileAtStake[]; diff?: string };
  /** What Always allow would add. */
  rule?: RuleView;
}

/** Titles for the tools whose kind does not say what they do. */
const TITLES_BY_TOOL: Record<string, keyof Words['titles']> = {
  WebFetch: 'visit',
  network: 'visit',
  WebSearch: 'search',
  Skill: 'skill',
  CronCreate: 'schedule',
  ScheduleWakeup: 'schedule',
  CronDelete: 'unschedule',
  EnterWorktree: 'worktree',
  request_permissions: 'widen',
};

const within = (t: Words, { folder }: RuleView, rule: string): string => (folder ? t.within(folder, rule) : rule);

/** A rule as `/rules` lists it. */
export const describeRule = (lang: Lang, rule: RuleView): string =>
  within(words[lang], rule, words[lang].rule[rule.kind](excerpt(rule.value, 200)));

const isDeleted = ({ call }: PermissionView, path: string): boolean =>
  call.diff?.includes(`--- ${path}\n+++ /dev/null\n`) ?? false;

function titleOf(t: Words, view: PermissionView): string {
  const { name, kind, paths, mcpTool } = view.call;
  const [, server, tool] = /^mcp__(.+?)__(.+)$/.exec(mcpTool ?? '') ?? [];
  if (server && tool) return t.serverTool(server, tool);
  if (kind === 'command') return view.call.sandbox === 'outside' ? t.titles.outside : t.titles.command;
  if (kind === 'edit') {
    const [file] = view.review?.files ?? [];
    if (paths.length > 1 || !file?.whole) return t.titles.edit;
    return isDeleted(view, file.path) ? t.titles.delete : t.titles.overwrite;
  }
  const known = Object.hasOwn(TITLES_BY_TOOL, name) && TITLES_BY_TOOL[name];
  if (known) return t.titles[known];
  return kind === 'read' && paths.length > 0 ? t.titles.read : t.tool(name);
}

const shortPath = ({ folder }: PermissionView, path: string): string =>
  path.startsWith(`${folder}/`) ? path.slice(folder.length + 1) : path;

function describeFile(t: Words, view: PermissionView, { path, bytes, whole, restorable }: FileAtStake): Block {
  const ifKept = whole ? t.replaced : t.changed;
  const fate = isDeleted(view, path) ? t.deleted : ifKept;
  return text(`${fate(shortPath(view, path), fileSize(bytes))}${restorable ? '' : t.forGood}`.trim());
}

/** The path of a single file is on the card already. */
const withoutLoneHeader = (diff: string): string =>
  diff.match(/^\+\+\+ /gm)?.length === 1 ? diff.replace(/^(?:[^@\n].*\n){0,3}--- .*\n\+\+\+ .*\n/, '') : diff;

/** A tool's input, a field to a line. Any other text stays as it is. */
function readable(input: string): string {
  try {
    const fields = Object.entries(JSON.parse(input));
    const lines = fields.map(([name, value]) => `${name}: ${JSON.stringify(value)}`);
    return input.startsWith('{') && lines.length > 0 ? lines.join('\n') : input;
  } catch {
    return input;
  }
}

function subjectOf(t: Words, view: PermissionView): Parts {
  const { call, review } = view;
  if (call.kind === 'command') {
    return [
      review?.folder && text(t.inFolder(review.folder)),
      code(call.detail, 'bash'),
      call.sandbox === 'outside' && text(t.outsideHint),
      call.widenedBy && text(t.widenedBy(call.widenedBy)),
      review?.destructive && text(t.destructiveHint),
    ];
  }
  if (call.host) return [code(call.detail), text(t.hostHint)];
  if (call.kind !== 'edit') return call.detail === '{}' ? [] : [code(readable(call.detail))];
  const files = review?.files ?? [];
  const others = call.paths.filter((path) => !files.some((file) => file.path === path));
  const names = call.paths.length > 0 ? others.map((path) => shortPath(view, path)).join('\n') : call.detail;
  // What is lost comes before the diff, which may be long.
  return [
    ...files.map((file) => describeFile(t, view, file)),
    names && code(names),
    call.diff && (review ? code(withoutLoneHeader(review.diff ?? call.diff), 'diff') : text(t.unreviewed)),
  ];
}

/** The parts of a permission's card. `controls` are shown only while the request is open. */
export function permissionParts(lang: Lang, view: PermissionView): { title: string; subject: Parts; controls: Parts } {
  const t = words[lang];
  const { reason, review, rule } = view;
  const title = titleOf(t, view);
  // The card has the command already, unless the rule is for a part of it.
  const ruled = rule?.kind === 'command' && rule.value === view.call.detail.trim() ? '' : (rule?.value ?? '');
  return {
    title: review?.destructive ? t.destructive(title) : title,
    subject: [reason && reason !== view.call.detail && text(reason), subjectOf(t, view)],
    controls: rule ? [note(t.always(within(t, rule, t.scope[rule.kind](excerpt(ruled, 200)))))] : [],
  };
}
