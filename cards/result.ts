import {
  type Block,
  type Card,
  card,
  choice,
  code,
  command,
  fold,
  image,
  markdown,
  mention,
  named,
  note,
  type Person,
  shortcut,
  type Tone,
  text,
} from './card.ts';
import { common, duration, excerpt } from './common.ts';
import { errorLines, turnWords } from './turn.ts';
import { type Lang, wording } from './wording.ts';

export const resultWords = wording({
  zh: {
    answered: '已完成',
    failed: '执行失败',
    stopped: '已停止',
    withdrawn: '已撤回',
    steered: '已插入正在执行的任务',
    stoppedBy: '停止了这个任务。',
    stoppedAtDesk: '任务在终端里被打断了。',
    noText: '（没有文字回复）',
    below: '已结束，结果见下方',
    took: (time: string) => `用时 ${time}`,
    login:
      '请在运行 larkmux 的机器上重新登录（运行 claude 后输入 /login，或运行 codex login），或检查 API 密钥，然后重试。',
    files: (count: number, added: number, removed: number) => `改动了 ${count} 个文件（+${added} −${removed}）`,
    binary: '二进制',
    commands: (count: number, failed: number) => `运行了 ${count} 条命令${failed ? `，${failed} 条失败` : ''}`,
    exit: (status: number) => `退出码 ${status}`,
    commits: '新的提交（撤销后仍保留在历史中）：',
    uncovered: '以下文件不在快照范围内（被忽略、过大或在项目之外），无法撤销：',
    noSnapshot: '没能保存快照，这次的改动无法撤销：',
    more: (count: number) => `……还有 ${count} 项`,
    diff: '看改动',
    undo: '撤销',
  },
  en: {
    answered: 'Done',
    failed: 'Failed',
    stopped: 'Stopped',
    withdrawn: 'Withdrawn',
    steered: 'Added to the running turn',
    stoppedBy: 'stopped this turn.',
    stoppedAtDesk: 'It was interrupted in the terminal.',
    noText: '(no text in the reply)',
    below: 'Ended: see below',
    took: (time) => `took ${time}`,
    login:
      'Log in again on the machine that runs larkmux (/login inside claude, or codex login), or check the API key. Then retry.',
    files: (count, added, removed) => `${count} ${count === 1 ? 'file' : 'files'} changed (+${added} −${removed})`,
    binary: 'binary',
    commands: (count, failed) =>
      `${count} ${count === 1 ? 'command' : 'commands'} run${failed ? `, ${failed} failed` : ''}`,
    exit: (status) => `exit ${status}`,
    commits: 'New commits, which stay in history after an undo:',
    uncovered: 'Not covered by snapshots (ignored, huge or outside the project), so these cannot be undone:',
    noSnapshot: 'No snapshot could be taken, so this turn cannot be undone:',
    more: (count) => `… and ${count} more`,
    diff: 'Diff',
    undo: 'Undo',
  },
});

export interface ChangesView {
  files: {
    path: string;
    status: 'added' | 'modified' | 'deleted' | 'renamed';
    from?: string;
    added: number;
    removed: number;
    binary: boolean;
  }[];
  commits: { hash: string; subject: string }[];
  uncovered: string[];
}

export interface CommandView {
  command: string;
  ok: boolean;
  exitCode?: number;
}

export interface ResultView {
  turn: string;
  title: string;
  where: string;
  desk: boolean;
  recovered: boolean;
  elapsedMs: number;
  notify?: Person;
  ending:
    | { kind: 'answered'; text: string }
    | { kind: 'failed'; error: string; cause?: 'login' }
    | { kind: 'stopped'; by?: Person }
    | { kind: 'withdrawn'; steered: boolean };
  images: { path: string; alt: string }[];
  changes?: ChangesView;
  snapshotError?: string;
  commands: CommandView[];
  errorLines: string[];
}

const LISTED = 40;
const TONES: Record<ResultView['ending']['kind'], Tone> = {
  answered: 'done',
  failed: 'failed',
  stopped: 'neutral',
  withdrawn: 'neutral',
};
const LETTERS = { added: 'A', modified: 'M', deleted: 'D', renamed: 'R' };

/** A list as one text, cut at a length that still reads on a phone. */
export const listed = (lang: Lang, lines: string[]): string =>
  [...lines.slice(0, LISTED), ...(lines.length > LISTED ? [resultWords[lang].more(lines.length - LISTED)] : [])].join(
    '\n',
  );

/** What snapshots saw change. */
export function changeBlocks(lang: Lang, { files, commits, uncovered }: ChangesView): Block[] {
  const t = resultWords[lang];
  const sum = (side: 'added' | 'removed'): number => files.reduce((total, file) => total + file[side], 0);
  const lines = files.map(({ status, from, path, binary, added, removed }) => {
    return `${LETTERS[status]} ${from ? `${from} → ` : ''}${path}  ${binary ? t.binary : `+${added} −${removed}`}`;
  });
  const made = commits.map(({ hash, subject }) => `${hash.slice(0, 7)} ${excerpt(subject, 80)}`);
  return [
    ...(files.length > 0
      ? [fold(t.files(files.length, sum('added'), sum('removed')), [code(listed(lang, lines))])]
      : []),
    ...(made.length > 0 ? [note(t.commits), code(listed(lang, made))] : []),
    ...(uncovered.length > 0 ? [note(t.uncovered), code(listed(lang, uncovered))] : []),
  ];
}

/** What tool events saw run. */
export function commandBlocks(lang: Lang, commands: CommandView[]): Block[] {
  const t = resultWords[lang];
  const lines = commands.map(({ command: line, ok, exitCode }) => {
    return `${ok ? '✓' : '✗'} ${excerpt(line, 120)}${exitCode ? `  (${t.exit(exitCode)})` : ''}`;
  });
  const failed = commands.filter(({ ok }) => !ok).length;
  return lines.length > 0 ? [fold(t.commands(lines.length, failed), [code(listed(lang, lines))])] : [];
}

function outcome(lang: Lang, { ending }: ResultView): Block[] {
  const t = resultWords[lang];
  switch (ending.kind) {
    case 'answered':
      return [ending.text.trim() ? markdown(ending.text) : note(t.noText)];
    case 'failed':
      return [code(ending.error), ...(ending.cause === 'login' ? [text(t.login)] : [])];
    case 'stopped':
      return [ending.by ? named([ending.by], t.stoppedBy) : text(t.stoppedAtDesk)];
    case 'withdrawn':
      return [];
  }
}

const footer = (lang: Lang, view: ResultView): Block =>
  note(
    view.elapsedMs < 1000 ? view.where : `${view.where} · ${resultWords[lang].took(duration(lang, view.elapsedMs))}`,
  );

export function resultCard(lang: Lang, view: ResultView): Card {
  const t = resultWords[lang];
  const { ending, changes, turn } = view;
  if (ending.kind === 'withdrawn')
    return card('neutral', ending.steered ? t.steered : t.withdrawn, [note(excerpt(view.title, 120))]);
  const changed = Boolean(changes?.files.length);
  const again = ending.kind === 'failed' ? common[lang].retry : common[lang].proceed;
  return card(
    TONES[ending.kind],
    t[ending.kind],
    [
      view.notify && mention([view.notify]),
      view.desk && note(`${turnWords[lang].desk}: ${excerpt(view.title, 300)}`),
      ...outcome(lang, view),
      ...view.images.map(({ path, alt }) => image(path, alt)),
      ...(changes ? changeBlocks(lang, changes) : []),
      view.snapshotError && note(`${t.noSnapshot} ${view.snapshotError}`),
      ...commandBlocks(lang, view.commands),
      ...errorLines(lang, view.errorLines),
      view.recovered && ending.kind === 'answered' && note(turnWords[lang].recovered),
      footer(lang, view),
    ],
    [
      ending.kind !== 'answered' && choice(again, { action: 'retry-turn', data: turn }, 'primary'),
      changed && shortcut(t.diff, command('/diff', turn)),
      changed && shortcut(t.undo, command('/undo', turn)),
    ],
  );
}

/** What is left of the progress card when the result has a message of its own. */
export const movedOnCard = (lang: Lang, view: ResultView): Card =>
  card('neutral', resultWords[lang].below, [footer(lang, view)]);
