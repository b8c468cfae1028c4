import {
  type Button,
  type Card,
  card,
  choice,
  code,
  command,
  form,
  type Intent,
  mapButtons,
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
import { blockerBlocks, currentStep, footer, heading, type RunView, runButtons, wishButton } from './run.ts';
import { runWords } from './words.ts';

/** Past this, a choice no longer fits on a button. */
const LABEL_LENGTH = 12;

const answering = ({ id, calls }: RunView, answer?: string): Intent => ({
  action: 'run-answer',
  data: { run: id, calls, answer },
});

function askParts(
  lang: Lang,
  view: RunView,
  { question, choices = [], confirm }: NonNullable<RunView['ask']>,
): Pick<Card, 'content' | 'actions'> {
  const [t, words] = [runWords[lang], common[lang]];
  if (confirm) {
    return {
      content: [markdown(question), ...confirm.map((shown) => code(shown))],
      actions: [
        choice(words.confirm, answering(view, words.confirm), 'primary'),
        wishButton(words.cancel, view, 'cancel'),
      ],
    };
  }
  const short = choices.every((label) => [...label].length <= LABEL_LENGTH);
  const pick = (answer: string, at: number): Button => choice(short ? answer : String(at + 1), answering(view, answer));
  const input = { kind: 'input', name: 'answer', label: t.yourAnswer, required: true } as const;
  return {
    content: [
      markdown(question),
      ...(short ? [] : choices.map((answer, at) => row(answer, pick(answer, at)))),
      ...(choices.length > 0 ? [] : [form([input], choice(words.submit, answering(view), 'primary'))]),
      note(t.answerHint),
    ],
    actions: [...(short ? choices.map(pick) : []), ...runButtons(lang, view)],
  };
}

/** The new message with which a run calls for a person, if it is in a state that needs one. */
export function callCard(lang: Lang, view: RunView): Card | undefined {
  const { state, ask, asker } = view;
  const called = asker && mention([asker]);
  const end = footer(view, turnWords[lang].elapsed(duration(lang, view.elapsedMs)));
  if (ask) {
    const { content, actions } = askParts(lang, view, ask);
    return card('waiting', heading(lang, view), [called, ...content, end], actions);
  }
  if (state === 'blocked')
    return card('failed', heading(lang, view), [called, ...blockerBlocks(lang, view), end], runButtons(lang, view));
  if (state !== 'stale') return undefined;
  return card(
    'waiting',
    `${turnWords[lang].silent(duration(lang, view.silentMs))} · ${excerpt(view.title, 40)}`,
    [called, text(`▶ ${excerpt(currentStep(view) ?? '', 80)}`), text(runWords[lang].staleHint), end],
    [shortcut(common[lang].status, command('/runs')), wishButton(common[lang].stop, view, 'cancel', 'danger')],
  );
}

/** A call that was dealt with by other means than its own buttons. */
export function settledCard(lang: Lang, call: Card, reply?: { text: string; by?: Person }): Card {
  const { title, content } = mapButtons<Button, Button>(call, () => undefined);
  const outcome = `→ ${excerpt(reply?.text || runWords[lang].settled, 200)}`;
  return card('neutral', title.text, [...content, named(reply?.by ? [reply.by] : [], outcome)]);
}
