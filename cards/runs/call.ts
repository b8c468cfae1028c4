import type { Parts } from '../card.ts';
import {
  type Block,
  type Button,
  type Card,
  card,
  choice,
  code,
  command,
  form,
  type Intent,
  markdown,
  mention,
  named,
  note,
  type Person,
  row,
  shortcut,
  text,
} from '../card.ts';
import { common, duration, excerpt } from '../common.ts';
import { turnWords } from '../turn.ts';
import type { Lang } from '../wording.ts';
import { blockerBlocks, controlButton, currentStep, footer, heading, type RunView, runButtons, toneOf } from './run.ts';
import { runWords } from './words.ts';

/** Past this, a choice no longer fits on a button. */
const LABEL_LENGTH = 12;

const answering = ({ id, calls }: RunView, answer?: string): Intent => ({
  action: 'run-answer',
  data: { run: id, calls, answer },
});

const answerForm = (lang: Lang, view: RunView, label: string): Block =>
  form(
    [{ kind: 'input', name: 'answer', label: runWords[lang].yourAnswer, required: true }],
    choice(label, answering(view), 'primary'),
  );

function askParts(lang: Lang, view: RunView, { choices = [], confirm }: NonNullable<RunView['ask']>): Parts {
  const words = common[lang];
  if (confirm) {
    return [
      confirm.map((shown) => code(shown)),
      choice(words.confirm, answering(view, words.confirm), 'primary'),
      controlButton(words.cancel, view, 'cancel'),
    ];
  }
  const short = choices.every((label) => [...label].length <= LABEL_LENGTH);
  const pick = (answer: string, at: number): Button => choice(short ? answer : String(at + 1), answering(view, answer));
  return [
    short ? choices.map(pick) : choices.map((answer, at) => row(answer, pick(answer, at))),
    choices.length === 0 && answerForm(lang, view, words.submit),
    note(runWords[lang].answerHint),
    runButtons(lang, view),
  ];
}

/** A "call" is a new message that asks a person to step in, since an edit of the run's card would notify nobody. */
export function callCard(lang: Lang, view: RunView): Card | undefined {
  const { state, ask, asker } = view;
  const called = asker && mention([asker]);
  const end = footer(view, turnWords[lang].elapsed(duration(lang, view.elapsedMs)));
  if (ask)
    return card('waiting', heading(lang, view), [called, markdown(ask.question), askParts(lang, view, ask), end]);
  if (state === 'blocked') {
    const t = runWords[lang];
    const answer = view.takesAnswer && [answerForm(lang, view, t.answerAndContinue), note(t.answerHint)];
    return card(toneOf(view), heading(lang, view), [
      called,
      blockerBlocks(lang, view),
      answer,
      end,
      runButtons(lang, view),
    ]);
  }
  if (state !== 'stale') return undefined;
  return card('waiting', `${turnWords[lang].silent(duration(lang, view.silentMs))} · ${excerpt(view.title, 40)}`, [
    called,
    text(runWords[lang].wentSilent(excerpt(currentStep(view) ?? '', 80))),
    note(runWords[lang].staleHint),
    end,
    shortcut(common[lang].status, command('/runs')),
    controlButton(common[lang].stop, view, 'cancel', 'danger'),
  ]);
}

/** A call that is over: what was asked and what came of it, without the advice on what to do. */
export function settledCard(lang: Lang, call: Card, view: RunView, reply?: { text: string; by?: Person }): Card {
  const t = runWords[lang];
  const stands = !reply && (view.ask || view.blocker);
  const unlessCancelled = stands ? t.seeBelow : t.settled;
  const state = view.state === 'cancelled' ? t.states.cancelled : unlessCancelled;
  const asked = call.content.filter((block) => ['markdown', 'text', 'code'].includes(block.kind));
  const by = reply?.by ?? view.by;
  const outcome = (reply?.text || by) && named(by ? [by] : [], `→ ${excerpt(reply?.text || state, 200)}`);
  return card('neutral', `${state} · ${excerpt(view.title, 40)}`, [asked, outcome]);
}
