import { noAutoCard } from '../../cards/auto-mode.ts';
import { accountInUse } from './accounts.ts';
import type { SessionContext } from './context.ts';
import { currentTurn, findById } from './machine/state.ts';
import type { Program } from './program.ts';

/** The marks of the profiles on which `auto` was found not to work. The doctor reads them. */
export const WITHOUT_AUTO = 'without-auto';

interface Dependencies extends SessionContext<'store' | 'agents' | 'chats' | 'sandboxOffers'> {
  program: Pick<Program, 'relaunchTurn'>;
}

/**
 * Behind some model gateways an agent cannot judge calls in `auto`, and puts each to a person in a terminal dialog.
 * If an arriving request is that dialog, this takes the chat to `edits`, says so, and continues the turn there.
 */
export function leaveAutoIfBroken(deps: Dependencies, request: string): void {
  const { machine, poster, store, agents, chats, sandboxOffers } = deps;
  const { record, arriving } = machine.state;
  const ask = findById(arriving, request)?.ask;
  if (ask?.kind !== 'dialog') return;
  const agent = agents.get(record.agent);
  if (!agent.cannotJudge?.(ask.screen)) return;

  const { project } = record.checkout;
  const chat = chats.get(record.chat);
  const turn = currentTurn(record);
  if (chat.choicesIn(project).mode === 'auto') {
    store.marks(WITHOUT_AUTO).add(accountInUse(record).profile);
    chat.update(({ preferences }) => Object.assign(preferences[project.path] ?? {}, { mode: 'edits' }));
    const offersSandbox = sandboxOffers.helps({ chat: chat.id, project, agent: agent.name });
    const card = noAutoCard(poster.lang(), { agent: agent.title, asker: turn?.asker, offersSandbox });
    poster.once(`no-auto/${record.id}/${request}`, turn?.replyTo, card);
  }
  // If that would end a job or lose the turn, the dialog is shown like any other.
  if (turn?.policy.kind === 'auto') deps.program.relaunchTurn();
}
