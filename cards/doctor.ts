import { type Card, card, code, command, facts, note, shortcut, text } from './card.ts';
import { plural } from './text.ts';
import { type Lang, type Phrase, wording } from './wording.ts';

export interface Finding {
  level: 'ok' | 'warning' | 'problem';
  topic: Phrase;
  /** What was found and, unless all is well, what to do. */
  say: Phrase;
  /** What to run on the bot's machine. */
  command?: string;
  /** A repair that cannot lose anything, which `fix` applies. */
  repair?(): Promise<unknown>;
}

export const doctorWords = wording({
  zh: {
    help: { doctor: ['检查环境；加 fix 做安全的修复', '[fix]'] },
    checking: '正在检查环境…',
    healthy: '一切正常',
    warnings: (count: number) => `可以使用，有 ${count} 条提醒`,
    problems: (count: number) => `有 ${count} 个问题要处理`,
    fix: '修复',
    again: '再查一次',
    usage: '用法：/doctor 只检查，/doctor fix 同时做安全的修复。',
    repaired: (how: string) => `已修复：${how}`,
    topics: {
      settings: '设置',
      terminal: '网页终端',
      state: '状态文件',
      disk: '磁盘',
      bot: '机器人',
      connection: '飞书连接',
      feishu: '飞书应用',
    },
    fine: '正常',
    missing: '没有安装。安装命令：',
    tooOld: (version: string, least: string) => `版本是 ${version}，需要 ${least} 或更新。请升级。`,
    agent: {
      missing: '没有安装。安装命令：',
      unsupported: 'larkmux 无法驱动这个版本。请升级：',
      'logged-out': '还没有登录。请在运行 larkmux 的机器上登录：',
      broken: '无法启动。请先解决这个问题：',
      'hooks-disabled': 'hooks 被禁用了，larkmux 无法在它动手前征求同意。请修改：',
    },
    gsd: (count: number) => `${count} 条命令`,
    noGsd: '没有安装（可选）。要用时在聊天里发送 /gsd install',
    noOpenSpec: '无法运行，ClawSpec 不能用。请重新安装 larkmux。',
    noPty: 'node-pty 没有编译好，只影响在 /terminal 里接管终端。装好编译工具后重新安装 larkmux：',
    exposed: (path: string) => `${path} 里有机密，但本机其他用户可以读取。`,
    damaged: (paths: string) => `这些文件无法读取，已经放在一边。修好后去掉 .damaged 后缀，不需要就删除：\n${paths}`,
    unreadable: (paths: string) => `这些文件已损坏，larkmux 读到时会把它们放在一边。有备份的话请恢复：\n${paths}`,
    free: (gigabytes: string) => `剩余 ${gigabytes} GB`,
    lowDisk: (megabytes: number, path: string) => `${path} 所在的磁盘只剩 ${megabytes} MB。请腾出空间。`,
    running: '运行中',
    stopped: '没有运行。启动命令：',
    connected: '已连接',
    disconnected: '还没有连上。请检查网络，并查看日志。',
    noApp: '没有配置，只能用本地聊天。连接飞书：',
    checkFailed: (reason: string) => `没能检查：${reason}`,
  },
  en: {
    help: { doctor: ['Check the set-up; with fix, make safe repairs', '[fix]'] },
    checking: 'Checking…',
    healthy: 'All is well',
    warnings: (count) => `Usable, with ${plural(count, 'warning')}`,
    problems: (count) => `${plural(count, 'problem')} to put right`,
    fix: 'Fix',
    again: 'Check again',
    usage: '/doctor only checks; /doctor fix also makes safe repairs.',
    repaired: (how) => `repaired: ${how}`,
    topics: {
      settings: 'Settings',
      terminal: 'Browser terminal',
      state: 'State files',
      disk: 'Disk',
      bot: 'Bot',
      connection: 'Feishu connection',
      feishu: 'Feishu app',
    },
    fine: 'fine',
    missing: 'Not installed. Install it:',
    tooOld: (version, least) => `This is ${version}; ${least} or later is needed. Upgrade it.`,
    agent: {
      missing: 'Not installed. Install it:',
      unsupported: 'larkmux cannot drive this version. Upgrade it:',
      'logged-out': 'Not logged in. Log in on the machine that runs larkmux:',
      broken: 'It cannot start. Deal with this first:',
      'hooks-disabled': 'Hooks are disabled, so larkmux could not ask before it acts. Change this:',
    },
    gsd: (count) => `${count} commands`,
    noGsd: 'not installed (optional); send /gsd install in a chat',
    noOpenSpec: 'It does not run, so ClawSpec will not work. Install larkmux again.',
    noPty:
      'node-pty is not built; only taking control in /terminal needs it. Get a compiler, then install larkmux again:',
    exposed: (path) => `${path} holds secrets, and other users of this machine can read it.`,
    damaged: (paths) =>
      `These could not be read and were set aside. Repair each and drop its .damaged suffix, or delete it:\n${paths}`,
    unreadable: (paths) =>
      `These are damaged, and will be set aside when read. Restore them if you have a backup:\n${paths}`,
    free: (gigabytes) => `${gigabytes} GB free`,
    lowDisk: (megabytes, path) => `The disk that holds ${path} has ${megabytes} MB left. Free some space.`,
    running: 'running',
    stopped: 'Not running. Start it:',
    connected: 'connected',
    disconnected: 'Not connected yet. Check the network, and read the log.',
    noApp: 'None is set up, so there is only the local chat. Connect Feishu:',
    checkFailed: (reason) => `Could not be checked: ${reason}`,
  },
});

export const MARKS = { ok: '✓', warning: '!', problem: '✗' };

export function verdict(lang: Lang, findings: Finding[]): Card['title'] {
  const t = doctorWords[lang];
  const count = (wanted: Finding['level']): number => findings.filter(({ level }) => level === wanted).length;
  if (count('problem') > 0) return { tone: 'failed', text: t.problems(count('problem')) };
  return { tone: 'done', text: count('warning') > 0 ? t.warnings(count('warning')) : t.healthy };
}

export function doctorCard(lang: Lang, findings: Finding[]): Card {
  const t = doctorWords[lang];
  const title = verdict(lang, findings);
  const at = (wanted: Finding['level']): Finding[] => findings.filter(({ level }) => level === wanted);
  const faults = [...at('problem'), ...at('warning')].flatMap((finding) => [
    text(`${finding.level === 'problem' ? '❌' : '⚠️'} ${finding.topic(lang)}`),
    note(finding.say(lang)),
    finding.command && code(finding.command),
  ]);
  return card(title.tone, title.text, [
    faults,
    facts(at('ok').map(({ topic, say }) => [`${MARKS.ok} ${topic(lang)}`, say(lang)])),
    findings.some(({ repair }) => repair) && shortcut(t.fix, command('/doctor', 'fix'), 'primary'),
    faults.length > 0 && shortcut(t.again, command('/doctor')),
  ]);
}
