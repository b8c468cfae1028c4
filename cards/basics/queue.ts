import type { Button } from '../card.ts';
import { type Block, type Card, card, choice, note, row, text } from '../card.ts';
import { cancelButton, excerpt } from '../common.ts';
import { listed } from '../text.ts';
import { queueButtons, type TurnRef } from '../turn.ts';
import { type Lang, wording } from '../wording.ts';

export const queueWords = wording({
  zh: {
    help: {
      stop: ['停止正在执行的任务'],
      steer: ['给正在执行的任务补充说明', '<内容>'],
      queue: ['查看或撤回排队的消息'],
    },
    nothingRuns: '现在没有任务在执行',
    dropped: (count: number) => `已撤回 ${count} 条还没开始的消息`,
    stopped: '已发出停止指令',
    notPassedOn: '/stop 后面的话没有转给智能体',
    sendAgain: (words: string) => `需要的话，请把「${words}」另发一条。`,
    which: '要停止哪一个？',
    stopAll: '全部停止',
    left: '这些后台任务仍在运行：',
    steerWhat: '请在 /steer 后面写上要补充的内容。',
    steered: '已补充给正在执行的任务',
    notSteered: '现在无法插入，这条消息仍在排队。',
    begun: '这条消息已经不在排队了。',
    title: (count: number) => `${count} 条消息在排队`,
    held: '下面的消息要等别的事办完才能开始，比如选好项目。/stop 可以撤回它们。',
    empty: '没有排队的消息',
    emptyHint: '任务执行期间发来的消息会在这里排队。',
  },
  en: {
    help: {
      stop: ['Stop what is running'],
      steer: ['Add to the running turn', '<text>'],
      queue: ['Show or withdraw waiting messages'],
    },
    nothingRuns: 'Nothing is running',
    dropped: (count) => `Withdrawn before starting: ${count}`,
    stopped: 'Told to stop',
    notPassedOn: 'The words after /stop were not passed on',
    sendAgain: (words) => `If "${words}" is for the agent, send it as a message of its own.`,
    which: 'Stop which?',
    stopAll: 'Stop all',
    left: 'These background jobs are still running:',
    steerWhat: 'Write what to add after /steer.',
    steered: 'Added to the running turn',
    notSteered: 'It cannot be added just now, so it keeps its place in the queue.',
    begun: 'That message is no longer waiting.',
    title: (count) => `${count} waiting`,
    held: 'These wait for something else, such as the choice of a project. /stop withdraws them.',
    empty: 'Nothing is waiting',
    emptyHint: 'Messages sent during a turn queue here.',
  },
});

/** `held` are the messages that have not reached a session's queue yet. */
export function queueCard(lang: Lang, turns: (TurnRef & { title: string })[], held: string[]): Card {
  const t = queueWords[lang];
  const rows = turns.map((turn, index) => row(`${index + 1}. ${excerpt(turn.title)}`, ...queueButtons(lang, turn)));
  const count = turns.length + held.length;
  if (count === 0) return card('neutral', t.empty, [text(t.emptyHint)]);
  return card('neutral', t.title(count), [rows, held.length > 0 && [note(t.held), titleList(lang, held)]]);
}

const TITLES_SHOWN = 20;

function titleList(lang: Lang, titles: string[]): Block {
  const lines = titles.map((title) => `· ${excerpt(title)}`);
  return text(listed(lang, lines, TITLES_SHOWN));
}

/** What a `/stop` or a `/revoke` has kept from starting. */
export const droppedCard = (lang: Lang, titles: string[]): Card =>
  card('neutral', queueWords[lang].dropped(titles.length), [titleList(lang, titles)]);

interface LiveView {
  description: string;
  stop: Button;
}

const liveRows = (live: LiveView[]): Block[] =>
  live.map(({ description, stop }) => row(description, { ...stop, decides: false }));

export function whichToStopCard(lang: Lang, live: LiveView[]): Card {
  const t = queueWords[lang];
  const all = choice(t.stopAll, { action: 'stop-all', data: live.map(({ stop }) => stop.intent) }, 'danger');
  return card('waiting', t.which, [liveRows(live), all, cancelButton(lang)]);
}

export function stoppedCard(lang: Lang, stopped: LiveView, left: LiveView[]): Card {
  const t = queueWords[lang];
  return card('neutral', t.stopped, [text(stopped.description), left.length > 0 && note(t.left), liveRows(left)]);
}
