import * as z from 'zod';
import { notice } from '../../../cards/common.ts';
import { terminalCard, terminalWords } from '../../../cards/terminal.ts';
import { unquote } from '../../chat/parse.ts';
import { action, type Context, type Workflow } from '../../chat/workflow.ts';
import type { Viewer } from '../../tmux/pty.ts';
import type { Needs } from '../needs.ts';
import { sessionMeantBy } from './names.ts';

interface Dependencies extends Needs<'sessions' | 'conversations' | 'channels' | 'access' | 'outbox' | 'config'> {
  terminals: { end(isChosen: (viewer: Viewer) => boolean): number };
}

interface Links {
  terminalLink(session: string, viewer: Viewer): Promise<string>;
}

/** `/terminal`: a link to one of this chat's sessions, for the asker's eyes only. */
export function terminalWorkflow(deps: Dependencies, http: Links): Workflow {
  const { sessions, conversations, channels, access, outbox, config } = deps;

  /** The one named, the one whose card this is about, or else the chat's own. */
  function sessionName(ctx: Context, typed: string): string {
    const live = sessions.of(ctx.chat.id).filter(({ driver }) => driver?.terminal);
    const names = live.flatMap(({ name }) => name ?? []);
    const meant =
      live.find(({ id }) => id === ctx.about) ?? live.find((one) => one === conversations.existing(ctx.chat));
    if (names.length === 0) throw terminalWords.refusal((t) => t.asleep);
    const name = typed ? sessionMeantBy(typed, names) : (meant?.name ?? names[0]);
    if (!name) throw terminalWords.refusal((t) => t.unknown(typed, names));
    return name;
  }

  async function run(ctx: Context, args: string): Promise<void> {
    const { lang, person, isOwner, chat } = ctx;
    const session = sessionName(ctx, unquote(args));
    const link = await http.terminalLink(session, {
      person: person.id,
      request: ctx.id,
      lang,
      role: () => (['owner', 'member'] as const).find((role) => access.has(person, role)),
    });
    const localOnly = channels.of(chat.id).abilities.remote && !config.publicUrl;
    const direct = channels.of(chat.id).directChat(person);
    outbox.show(
      `${ctx.id}/link`,
      { chat: direct },
      terminalCard(lang, { session, link, request: ctx.id, isOwner, localOnly }),
    );
    if (direct !== chat.id) ctx.reply(notice('done', terminalWords[lang].sent));
  }

  return {
    commands: [
      { name: '/terminal', role: 'member', group: 'sessions', ...terminalWords.help('terminal'), urgent: true, run },
    ],
    actions: [
      action({
        name: 'end-terminal-link',
        role: 'member',
        data: z.string(),
        urgent: true,
        run: (_ctx, request) => deps.terminals.end((viewer) => viewer.request === request),
      }),
    ],
  };
}
