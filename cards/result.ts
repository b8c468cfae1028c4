import { alongNote } from './basics/material.ts';
import type { Parts } from './card.ts';
import {
  type Block,
  type Button,
  type Card,
  card,
  choice,
  code,
  command,
  flatten,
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
import { common, duration, excerpt, listUnder } from './common.ts';
import { type JobView, jobRows, jobWords } from './jobs.ts';
import { andMore, joined, listed, plural } from './text.ts';
import { errorLines, originNote, turnWords } from './turn.ts';
import { type Lang, wording } from './wording.ts';

export const resultWords = wording({
  zh: {
    answered: '已完成',
    failed: '执行失败',
    stopped: '已停止',
    withdrawn: '已撤回',
    steered: '已插入正在执行的任务',
    stoppedBy: '停止了这个任务。',
    lostAccess: '已没有权限，所以这个任务不再继续。',
    stoppedAtDesk: '任务在终端里被打断了。',
    noText: '（没有文字回复）',
    compacted: '对话已压缩，可以接着聊。',
    below: '已结束，结果见下方',
    took: (time: string) => `用时 ${time}`,
    hook: '智能体设置里的一个 hook 拦下了这条消息，模型没有看到它。请按上面的原因改写消息，或修改这个 hook。',
    'too-long':
      '对话加上这条消息超出了模型的上下文，直接重试没有用。请发送 /compact 压缩对话，或用 /new 重新开始；很长的内容请作为文件发送。',
    login:
      '请在运行 larkmux 的机器上重新登录（运行 claude 后输入 /login，或运行 codex login），或检查 API 密钥，然后重试。',
    files: (count: number, added: number, removed: number) => `改动了 ${count} 个文件（+${added} −${removed}）`,
    switched: (to: string) => `已切换到 ${to}`,
    binary: '二进制',
    commands: (count: number, failed: number) => `运行了 ${count} 条命令${failed ? `，${failed} 条失败` : ''}`,
    exit: (status: number) => `退出码 ${status}`,
    commits: '新的提交（撤销后仍保留在历史中）：',
    uncovered: '以下文件不在快照范围内（被忽略、过大或在项目之外），无法撤销：',
    noSnapshot: '没能保存快照，这次的改动无法撤销：',
    earlier: '在此之前它还写道：',
    written: '结束前它写道：',
    earlierFolded: (count: number) => `之前写的 ${count} 段内容`,
    unproven: '? 表示退出码只反映命令的最后一段，前面的部分可能失败了。',
    carryOut: '执行计划',
    planLeft: '这个计划属于之前的对话或另一个项目。请先切换回去，再让智能体执行。',
    carryOutHint: '当前是 plan 模式，不能改动文件。「执行计划」会切换到 edits 模式并开始执行。',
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
    lostAccess: 'no longer has access, so this turn does not go on.',
    stoppedAtDesk: 'It was interrupted in the terminal.',
    noText: '(no text in the reply)',
    compacted: 'The conversation has been shortened, and you can carry on.',
    below: 'Ended: see below',
    took: (time) => `took ${time}`,
    hook: "A hook in the agent's settings turned this message away, and the model did not see it. Reword it for the reason above, or change the hook.",
    'too-long':
      "The conversation and this message do not fit the model's context, so a retry alone will not help. Send /compact, or /new to start afresh. Send long text as a file.",
    login:
      'Log in again on the machine that runs larkmux (/login inside claude, or codex login), or check the API key. Then retry.',
    files: (count, added, removed) => `${plural(count, 'file')} changed (+${added} −${removed})`,
    switched: (to) => `Switched to ${to}`,
    binary: 'binary',
    commands: (count, failed) => `${plural(count, 'command')} run${failed ? `, ${failed} failed` : ''}`,
    exit: (status) => `exit ${status}`,
    commits: 'New commits, which stay in history after an undo:',
    uncovered: 'Not covered by snapshots (ignored, huge or outside the project), so these cannot be undone:',
    noSnapshot: 'No snapshot could be taken, so this turn cannot be undone:',
    earlier: 'Before that, it wrote:',
    written: 'It had written:',
    earlierFolded: (count) => plural(count, 'earlier message'),
    unproven: '? The exit code is that of the last part alone. An earlier part may have failed.',
    carryOut: 'Carry it out',
    planLeft: 'That plan belongs to an earlier conversation or another project. Go back to it, then ask for it.',
    carryOutHint: 'Plan mode changes no files. "Carry it out" switches to edits mode and begins.',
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
  /** The branch that was checked out, if that changed. */
  switchedTo?: string;
}

export interface CommandView {
  command: string;
  ok: boolean;
  exitCode?: number;
  stopped?: boolean;
  unproven?: boolean;
}

/** How many more commands ran than are listed. */
export interface Unlisted {
  run: number;
  failed: number;
}

export interface ResultView {
  turn: string;
  title: string;
  /** The agent's own command, if the turn was one. */
  command?: string;
  where: string;
  origin: string;
  along?: string[];
  recovered: boolean;
  elapsedMs: number;
  notify?: Person;
  ending:
    | { kind: 'answered'; text: string }
    | { kind: 'failed'; error: string; cause?: 'login' | 'hook' | 'too-long' }
    | { kind: 'stopped'; by?: Person; lostAccess?: boolean }
    | { kind: 'withdrawn'; steered: boolean };
  images: { path: string; alt: string }[];
  changes?: ChangesView;
  snapshotError?: string;
  commands: CommandView[];
  unlisted: Unlisted;
  errorLines: string[];
  /** What the agent wrote before its answer. */
  earlier: string[];
  /** The jobs that this turn has left running, and how many earlier ones still run. */
  jobs: JobView[];
  otherJobs: number;
  /** A plan was approved that the mode did not let the agent carry out. */
  offersPlan: boolean;
}

const COMMANDS_SHOWN = 40;
/** Earlier text up to this length is shown in full, and folded beyond it. */
const UNFOLDED_LENGTH = 400;
const TONES: Record<ResultView['ending']['kind'], Tone> = {
  answered: 'done',
  failed: 'failed',
  stopped: 'neutral',
  withdrawn: 'neutral',
};
const LETTERS = { added: 'A', modified: 'M', deleted: 'D', renamed: 'R' };

/** The changed files and commits, as the snapshots show them. */
export function changeBlocks(lang: Lang, { files, commits, uncovered, switchedTo }: ChangesView): Block[] {
  const t = resultWords[lang];
  const sum = (side: 'added' | 'removed'): number => files.reduce((total, file) => total + file[side], 0);
  const lines = files.map(({ status, from, path, binary, added, removed }) => {
    return `${LETTERS[status]} ${from ? `${from} → ` : ''}${path}  ${binary ? t.binary : `+${added} −${removed}`}`;
  });
  const made = commits.map(({ hash, subject }) => `${hash.slice(0, 7)} ${excerpt(subject, 80)}`);
  return flatten<Block>([
    switchedTo && text(t.switched(switchedTo)),
    files.length > 0 && fold(t.files(files.length, sum('added'), sum('removed')), [code(listed(lang, lines))]),
    listUnder(lang, note(t.commits), made),
    listUnder(lang, note(t.uncovered), uncovered),
  ]);
}

/** `id` names a turn, a job or a run. */
export const changeButtons = (lang: Lang, id: string): Button[] => [
  shortcut(resultWords[lang].diff, command('/diff', id)),
  shortcut(resultWords[lang].undo, command('/undo', id)),
];

const hasFailed = ({ ok, stopped }: CommandView): boolean => !ok && !stopped;

function markOf({ ok, stopped, unproven }: CommandView): string {
  if (stopped) return '■';
  if (unproven) return '?';
  return ok ? '✓' : '✗';
}

/** The commands that the agent ran. If the list has to be cut, failures are kept first. */
export function commandBlocks(
  lang: Lang,
  commands: CommandView[],
  unlisted: Unlisted = { run: 0, failed: 0 },
): Block[] {
  const t = resultWords[lang];
  const failed = commands.filter(hasFailed);
  const kept = new Set([...failed.toReversed(), ...commands.toReversed()]);
  const chosen = [...kept].slice(0, COMMANDS_SHOWN);
  const shown = commands.filter((run) => chosen.includes(run));
  const total = commands.length + unlisted.run;
  if (total === 0) return [];
  const lines = shown.map((run) => {
    return `${markOf(run)} ${excerpt(run.command, 120)}${run.exitCode ? `  (${t.exit(run.exitCode)})` : ''}`;
  });
  if (total > shown.length) lines.push(andMore(lang, total - shown.length));
  const legend = shown.some(({ unproven }) => unproven) ? [note(t.unproven)] : [];
  return [fold(t.commands(total, failed.length + unlisted.failed), [code(lines.join('\n')), ...legend])];
}

/** What the agent wrote before its last message, or before it was stopped. */
export function earlierBlocks(lang: Lang, messages: string[], afterAnswer: boolean): Block[] {
  const t = resultWords[lang];
  const all = messages.join('\n\n');
  if (!all) return [];
  if (all.length > UNFOLDED_LENGTH) return [fold(t.earlierFolded(messages.length), [markdown(all)])];
  return [note(afterAnswer ? t.earlier : t.written), markdown(all)];
}

function outcome(lang: Lang, view: ResultView): Parts {
  const t = resultWords[lang];
  const { ending, earlier } = view;
  switch (ending.kind) {
    case 'answered':
      if (ending.text.trim()) return [markdown(ending.text)];
      if (view.command === 'compact') return [text(t.compacted)];
      return earlier.length > 0 ? [] : [note(t.noText)];
    case 'failed':
      return [code(ending.error), ending.cause && text(t[ending.cause])];
    case 'stopped':
      if (!ending.by) return [text(t.stoppedAtDesk)];
      return [named([ending.by], ending.lostAccess ? t.lostAccess : t.stoppedBy)];
    case 'withdrawn':
      return [];
  }
}

const footer = (lang: Lang, { where, elapsedMs }: ResultView): Block =>
  note(joined([where, elapsedMs >= 1000 && resultWords[lang].took(duration(lang, elapsedMs))]));

export function resultCard(lang: Lang, view: ResultView): Card {
  const t = resultWords[lang];
  const { ending, changes, turn } = view;
  if (ending.kind === 'withdrawn')
    return card('neutral', ending.steered ? t.steered : t.withdrawn, [note(excerpt(view.title, 120))]);
  const offersPlan = view.offersPlan && ending.kind === 'answered';
  const again = ending.kind === 'failed' ? common[lang].retry : common[lang].proceed;
  return card(TONES[ending.kind], t[ending.kind], [
    view.notify && mention([view.notify]),
    originNote(lang, view),
    outcome(lang, view),
    earlierBlocks(lang, view.earlier, ending.kind === 'answered' && Boolean(ending.text.trim())),
    view.images.map(({ path, alt }) => image(path, alt)),
    changes && changeBlocks(lang, changes),
    view.snapshotError && note(`${t.noSnapshot} ${view.snapshotError}`),
    commandBlocks(lang, view.commands, view.unlisted),
    errorLines(lang, view.errorLines),
    view.recovered && ending.kind === 'answered' && note(turnWords[lang].recovered),
    view.jobs.length > 0 && note(jobWords[lang].stillRunning),
    jobRows(lang, view.jobs),
    view.otherJobs > 0 && note(jobWords[lang].others(view.otherJobs)),
    offersPlan && note(t.carryOutHint),
    alongNote(lang, view.along),
    footer(lang, view),
    ending.kind !== 'answered' && choice(again, { action: 'retry-turn', data: turn }, 'primary'),
    offersPlan && choice(t.carryOut, { action: 'carry-out-plan', data: turn }, 'primary'),
    changes?.files.length && changeButtons(lang, turn),
  ]);
}

/** What is left of the progress card when the result has a message of its own. */
export const movedOnCard = (lang: Lang, view: ResultView): Card =>
  card('neutral', resultWords[lang].below, [footer(lang, view)]);
