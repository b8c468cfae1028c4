import { type Card, card, choice, command, named, note, type Person, shortcut, text } from '../card.ts';
import { ago, common, duration, excerpt } from '../common.ts';
import { joined } from '../text.ts';
import { turnWords } from '../turn.ts';
import { type Lang, wording } from '../wording.ts';
import { runRow } from './list.ts';
import type { RunView } from './run.ts';

export const promiseWords = wording({
  zh: {
    followUp: '接着做',
    followedUp: '它说了要继续，所以 larkmux 让它接着做了。',
    noEvidence: '这一轮它没有改动文件，也没有调用任何工具。',
    inFork: '这件事在对话的后台副本里进行。要对它说话，请回复这张卡片。',
    stopped: '停下',
    fake: (count: number) => `假执行：连续 ${count} 次跟进，智能体都没有改动文件或调用工具，已停止自动跟进。`,
    capped: (count: number) => `已经自动跟进了 ${count} 次，它仍然没有做完，先停下来听你的。`,
    suggestion: '回复这张卡片，告诉它具体要做什么；或点“继续”再跟进一次。',
    state: { working: '没有停，正在执行', waiting: '它在等人回应', stopped: '现在没有在执行' },
    working: (title: string, time: string, silence: string) =>
      `正在做“${title}”，已用 ${time}，上次动静在 ${silence}。`,
    waiting: '请先处理上面等待回应的卡片。',
    last: (title: string, time: string) => `上一轮“${title}”已经结束（${time}）：`,
    endings: { failed: '执行失败。', stopped: '被停止了。' } as Record<string, string | undefined>,
  },
  en: {
    followUp: 'Carry on',
    followedUp: 'It said that it would carry on, so larkmux had it do so.',
    noEvidence: 'In this turn it changed no file and used no tool.',
    inFork: 'This is done in a background copy of the conversation. Reply to this card to talk to it.',
    stopped: 'Stop here',
    fake: (count) =>
      `Fake execution: in ${count} follow-ups in a row the agent changed no file and used no tool. Follow-ups have stopped.`,
    capped: (count) => `After ${count} follow-ups it has still not finished, so this is now up to you.`,
    suggestion: 'Reply to this card with exactly what to do, or press Continue to follow up again.',
    state: { working: 'It has not stopped', waiting: 'It is waiting for a person', stopped: 'Nothing is running' },
    working: (title, time, silence) => `It has been on "${title}" for ${time}. Its last sign of life was ${silence}.`,
    waiting: 'Answer the open card above first.',
    last: (title, time) => `The last turn, "${title}", ended ${time}:`,
    endings: { failed: 'It failed.', stopped: 'It was stopped.' },
  },
});

export interface WhyStoppedView {
  turn?: { title: string; elapsedMs: number; silentMs: number };
  /** Whom an open request waits for. */
  waitingFor?: Person[];
  last?: { title: string; agoMs: number; ending: string; said: string };
  runs: RunView[];
}

/** The answer to "why did you stop?". */
export function whyStoppedCard(lang: Lang, { turn, waitingFor, last, runs }: WhyStoppedView): Card {
  const t = promiseWords[lang];
  const waits = waitingFor || runs.some(({ state }) => state === 'waiting-user');
  const works = turn || runs.some(({ state }) => state === 'executing' || state === 'stale');
  const unlessWaiting = works ? 'working' : 'stopped';
  const state = waits ? 'waiting' : unlessWaiting;
  return card(state === 'stopped' ? 'neutral' : state, t.state[state], [
    waitingFor && named(waitingFor, t.waiting),
    turn && text(t.working(excerpt(turn.title), duration(lang, turn.elapsedMs), ago(lang, turn.silentMs))),
    runs.map((view) => runRow(lang, view)),
    last &&
      state === 'stopped' && [
        text(t.last(excerpt(last.title), ago(lang, last.agoMs))),
        note(joined([t.endings[last.ending], excerpt(last.said, 300)], ' ')),
      ],
    // A run that has stopped has a Continue of its own.
    !turn && runs.length === 0 && choice(common[lang].proceed, { action: 'carry-on' }, 'primary'),
    turn && shortcut(turnWords[lang].screen, command('/screen')),
  ]);
}
