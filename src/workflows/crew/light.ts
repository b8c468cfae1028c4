import { withCheckNote } from '../../../cards/crew/stages.ts';
import { runWords } from '../../../cards/runs/words.ts';
import { checkStep } from '../../runs/step.ts';
import type { Result } from '../../sessions/results.ts';
import type { Origin } from '../../sessions/turn.ts';
import type { Needs } from '../needs.ts';

export type LightDependencies = Needs<'runs' | 'results' | 'sessions' | 'chats'>;

/** A person's turn that `/code` began or that a reply to the crew continues. */
export const CODE_TURN: Origin = { kind: 'person', ref: 'code' };

const needsCheck = ({ origin, ending, changes }: Result): boolean =>
  origin.ref === CODE_TURN.ref && ending.kind === 'answered' && Boolean(changes?.files.length);

/** Such a turn is no run, so the check that a run would end with follows it as a run of its own. */
export function checkCodeTurns({ runs, results, sessions, chats }: LightDependencies): void {
  const checks = runs.register({ name: 'code-check' });
  const hasCheck = ({ checkout }: Result): boolean => runs.checks.of(checkout.project) !== undefined;

  results.decorate((card, result, lang) => (needsCheck(result) ? withCheckNote(lang, card, hasCheck(result)) : card));
  sessions.events.on('ended', (result) => {
    if (!needsCheck(result) || !hasCheck(result)) return;
    const { id, title, chat, checkout, agent, session, asker, replyTo } = result;
    const { lang } = chats.get(chat);
    checks.start({
      cause: `${id}/check`,
      title: `${runWords[lang].check}: ${title}`,
      chat,
      checkout,
      agent,
      session,
      asker,
      replyTo,
      steps: [checkStep(lang)],
    });
  });
}
