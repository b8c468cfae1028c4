import { type Card, card, command, type Intent, markdown, note, shortcut, text, withNote } from '../card.ts';
import { duration, excerpt } from '../common.ts';
import { runWords } from '../runs/words.ts';
import { joined, STEP_MARKS } from '../text.ts';
import type { Lang } from '../wording.ts';
import { type SeatView, standIns } from './assign.ts';
import { type CrewRole, crewWords, type ReviewVerdict } from './words.ts';

export interface StageView extends SeatView {
  status: 'done' | 'active' | 'pending';
  conversation?: string;
  tookMs: number;
  /** The start of its latest hand-over file. */
  result?: string;
}

const byline = (lang: Lang, { title, tookMs, conversation }: StageView): string =>
  joined([title, tookMs > 0 && duration(lang, tookMs), conversation && crewWords[lang].conversation(conversation)]);

/** What a stage handed over. `whole` shows the rest of a long file. */
export function stageCard(lang: Lang, stage: StageView, whole: Intent, verdict?: ReviewVerdict): Card {
  const t = crewWords[lang];
  return card(
    verdict === 'changes' ? 'waiting' : 'neutral',
    joined([t.stageDone(t.roles[stage.role]), verdict && t.verdicts[verdict]]),
    [
      markdown(stage.result ?? ''),
      note(`${byline(lang, { ...stage, conversation: undefined })}\n${t.replyHint}`),
      shortcut(t.whole, whole),
    ],
  );
}

export const handoverCard = (lang: Lang, role: CrewRole, content: string): Card =>
  card('neutral', crewWords[lang].roles[role], [markdown(content), note(crewWords[lang].replyHint)]);

export interface CrewView {
  stages: StageView[];
  rounds: number;
  /** Set once the run has completed. */
  verdict?: ReviewVerdict;
  ended: boolean;
}

/** A run's card with its stages: in a line while it works, and in full at its end. */
export function withStages(lang: Lang, plain: Card, { stages, verdict, rounds, ended }: CrewView): Card {
  const t = crewWords[lang];
  const objected = verdict === 'changes' ? stages.at(-1) : undefined;
  const name = (stage: StageView): string =>
    `${stage === objected ? '✗' : STEP_MARKS[stage.status]} ${t.roles[stage.role]}`;
  const overview = note(stages.map((stage) => `${name(stage)} ${stage.title}`).join('  '));
  if (!ended) return { ...plain, content: [overview, ...plain.content] };
  const missing = standIns(lang, stages);
  return card(plain.title.tone, plain.title.text, [
    plain.content.filter(({ kind }) => kind === 'people'),
    verdict && text(t.verdict(t.verdicts[verdict], rounds)),
    verdict === 'changes' && text(t.afterRejection),
    stages.map((stage) => text(`${name(stage)} · ${byline(lang, stage)}\n${excerpt(stage.result ?? '', 160)}`.trim())),
    missing && note(missing),
    // A pipeline's last answer only says that a file was written.
    plain.content.filter(({ kind }) => kind !== 'people' && (kind !== 'markdown' || stages.length === 1)),
    plain.actions,
  ]);
}

/** Adds to a light task's result whether a check follows, since the agent's own report proves nothing. */
export function withCheckNote(lang: Lang, result: Card, checkFollows: boolean): Card {
  const [t, run] = [crewWords[lang], runWords[lang]];
  if (checkFollows) return withNote(result, t.checkFollows);
  const { title, content, actions } = withNote(result, t.noCheck);
  const checkButton = shortcut(run.checkIt, command('/check'));
  return card(title.tone, joined([title.text, run.verdicts.unverified]), [content, actions, checkButton]);
}
