import { type Card, card, markdown, note, text } from '../card.ts';
import { excerpt } from '../common.ts';
import { REPAIR } from '../runs/run.ts';
import { type Lang, wording } from '../wording.ts';
import { changeWords } from './change.ts';
import type { ChangeView } from './status.ts';
import { nextStepButtons } from './status.ts';

export const workWords = wording({
  zh: {
    started: '开始任务',
    done: '完成任务',
    open: '任务未完成',
    noTasks: 'tasks.md 不见了，或者里面没有任务。',
    replan: '恢复 tasks.md 后继续，或发送 cs-plan 重新规划。如果变更已经被归档，发送 /clawspec archive 收尾。',
    stuck: (turns: number, said: string) => `连续 ${turns} 轮都没有完成这项任务。执行者最后说：\n${said}`,
    circling: (turns: number) => `过了 ${turns} 轮，未完成的任务没有变少：tasks.md 里一直有任务被加入或重新打开。`,
    asks: (said: string) => `执行者在问：\n${said}`,
    answer: '直接回答即可，执行者会带着你的回答接着做。',
    unstick: '告诉执行者怎么做，或排除障碍后继续；也可以补充需求后发送 cs-plan，或自己完成并在 tasks.md 里勾选。',
  },
  en: {
    started: 'Task started',
    done: 'Task done',
    open: 'Task not done',
    noTasks: 'tasks.md is gone, or has no tasks.',
    replan: 'Put tasks.md back and continue, or send cs-plan. If the change was archived, send /clawspec archive.',
    stuck: (turns, said) => `${turns} turns in a row did not finish this task. The worker last said:\n${said}`,
    circling: (turns) =>
      `After ${turns} turns no fewer tasks are open: tasks keep being added or reopened in tasks.md.`,
    asks: (said) => `The worker asks:\n${said}`,
    answer: 'Just answer, and the worker goes on with what you say.',
    unstick:
      'Tell the worker what to do, or clear the obstacle and continue. Or add requirements and send cs-plan, or do the task and tick it in tasks.md.',
  },
});

export interface TaskCardView {
  state: 'started' | 'done' | 'open';
  title: string;
  done: number;
  total: number;
  said: string;
  files: string[];
}

const TONES = { started: 'working', done: 'done', open: 'neutral' } as const;

export function taskCard(lang: Lang, { state, title, done, total, said, files }: TaskCardView): Card {
  const position = state === 'done' ? done : Math.min(done + 1, total);
  return card(TONES[state], `${workWords[lang][state]} [${position}/${total}]`, [
    text(excerpt(title, 300)),
    said && markdown(said),
    files.length > 0 && note(excerpt(files.join(', '), 300)),
  ]);
}

/** A run's last card, with what its change is ready for. A repair, too, is then the change's own work. */
export function withNextStep(lang: Lang, ended: Card, change: Pick<ChangeView, 'id' | 'stage' | 'newer'>): Card {
  const warning = change.stage === 'outdated' && text(changeWords[lang].outdated(change.newer));
  const kept = ended.actions.filter(({ intent }) => intent.action !== REPAIR);
  return card(ended.title.tone, ended.title.text, [ended.content, warning, nextStepButtons(lang, change), kept]);
}
