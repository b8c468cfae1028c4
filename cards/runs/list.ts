import { type Block, type Button, type Card, card, command, divider, note, row, shortcut, text } from '../card.ts';
import { ago, excerpt, notice, statusButton } from '../common.ts';
import { joined } from '../text.ts';
import { type Lang, wording } from '../wording.ts';
import { currentStep, heading, type RunView, runButtons } from './run.ts';
import { runWords } from './words.ts';

export const listWords = wording({
  zh: {
    help: {
      runs: ['查看长任务，或其中一个的结果', '[编号]'],
      pause: ['在当前步骤结束后暂停长任务', '[编号]'],
      continue: ['继续已暂停或受阻的长任务', '[编号]'],
    },
    title: '长任务',
    none: '这里没有进行中的长任务。',
    recent: '最近结束',
    which: { pause: '要暂停哪一个？', continue: '要继续哪一个？' },
    nothing: {
      pause: '这里没有正在执行的长任务。要打断当前的对话，请发送 /stop。',
      continue: '这里没有已暂停或受阻的长任务。要让智能体接着做，直接告诉它即可。',
    },
    unknown: (id: string) => `这里没有编号为 ${id} 的任务。发送 /runs 查看。`,
    peopleOnly: '这个任务的权限高于程序能得到的，只能由人在聊天里继续。',
    answer: '回答',
    continued: '已继续',
    emptyAnswer: '请先写下回答。',
  },
  en: {
    help: {
      runs: ['List background runs, or show one', '[id]'],
      pause: ['Pause a run when its current step ends', '[id]'],
      continue: ['Continue a paused or blocked run', '[id]'],
    },
    title: 'Runs',
    none: 'No run is open here.',
    recent: 'Recently ended',
    which: { pause: 'Pause which?', continue: 'Continue which?' },
    nothing: {
      pause: 'No run is working here. To interrupt a turn, send /stop.',
      continue: 'No run is paused or blocked here. To have the agent carry on, just tell it.',
    },
    unknown: (id) => `There is no run ${id} here. Send /runs to see them.`,
    peopleOnly: 'This run may do more than a program can ask for, so a person has to continue it in the chat.',
    answer: 'Answer',
    continued: 'Continuing',
    emptyAnswer: 'Write an answer first.',
  },
});

/** One open run in a list. Each button leaves those of the other runs working. */
export function runRow(lang: Lang, view: RunView): Block {
  const step = view.blocker?.detail || view.ask?.question || currentStep(view);
  const answer = shortcut(listWords[lang].answer, command('/runs', view.id), 'primary');
  // The question's own card has the other buttons, and a phone has no room for them all here.
  const offered = view.ask || view.asks ? [answer] : runButtons(lang, view);
  const buttons = offered.map((button): Button => ({ ...button, decides: false }));
  return row(joined([heading(lang, view), step && `▶ ${excerpt(step, 80)}`], '\n'), ...buttons);
}

export function runsCard(lang: Lang, open: RunView[], ended: { view: RunView; agoMs: number }[]): Card {
  const t = listWords[lang];
  const past = ended.map(({ view, agoMs }) =>
    row(`${heading(lang, view)} · ${ago(lang, agoMs)}`, shortcut(runWords[lang].result, command('/runs', view.id))),
  );
  return card('neutral', t.title, [
    open.length === 0 && text(t.none),
    open.map((view) => runRow(lang, view)),
    past.length > 0 && [divider, note(t.recent), past],
    statusButton(lang),
  ]);
}

export const whichRunCard = (lang: Lang, wish: 'pause' | 'continue', views: RunView[]): Card =>
  card('neutral', listWords[lang].which[wish], [views.map((view) => runRow(lang, view))]);

/** The answer to `/pause` or `/continue`: the run's own card may be far up the chat. */
export function controlledCard(lang: Lang, wish: 'pause' | 'continue', view: RunView): Card {
  const t = runWords[lang];
  const paused = view.halting ? t.halting.paused : t.states.paused;
  return notice('neutral', wish === 'continue' ? listWords[lang].continued : paused, excerpt(view.title));
}
