import { basename } from 'node:path';
import * as z from 'zod';
import { Refusal } from '../../../cards/wording.ts';
import type { Policy } from '../../agents/agent.ts';
import { type ChatId, LOCAL_CHAT } from '../../chat/channel.ts';
import type { Chat } from '../../chat/chats.ts';
import { capped, ceilingForPrograms, isWider, policyOf } from '../../permissions/modes.ts';
import { checkoutOf } from '../../projects/branches/record.ts';
import { type Checkout, ownCheckout } from '../../projects/checkout.ts';
import { isInside, realPath } from '../../projects/paths.ts';
import { runBehind } from '../../runs/turns.ts';
import type { Session } from '../../sessions/session.ts';
import type { Needs } from '../needs.ts';

export type CallerDependencies = Needs<'sessions' | 'chats' | 'channels' | 'access' | 'projects' | 'branches'>;

/** Where a `larkmux task` call says that it comes from. Any caller can claim anything: see `trustOf`. */
export const CallSource = z.object({
  session: z.string().optional(),
  chat: z.string().optional(),
  cwd: z.string().startsWith('/'),
  run: z.string().optional(),
});

export type CallSource = z.infer<typeof CallSource>;

export interface Caller {
  chat: Chat;
  checkout: Checkout;
  /** Its folder is not one of the workspace's projects. */
  outsideWorkspace: boolean;
  /** The session that the caller runs in, if it belongs to `chat`. */
  session?: Session;
}

/** The command line speaks English. */
export const refusal = (text: string): Refusal => new Refusal(() => text);

/** What an agent learns, it may tell its own chat, so it is kept to that one. */
export const otherChat = (): Refusal => refusal('a session works for its own chat only. Leave out --chat.');

/** Whether `--chat` means this chat: `local`, or an id with or without its channel. */
export const namesChat = (typed: string, id: ChatId): boolean => id === typed || id.endsWith(`:${typed}`);

export function callerOf(deps: CallerDependencies, call: CallSource): Caller {
  const { sessions, chats, channels, access, projects, branches } = deps;

  function findChat(typed: string): Chat {
    if (namesChat(typed, LOCAL_CHAT)) return chats.get(LOCAL_CHAT);
    const known = chats.all().filter(({ id }) => channels.find(id) && access.hears(id));
    const chat = known.find(({ id }) => namesChat(typed, id));
    if (chat) return chat;
    const ids = ['local', ...known.map(({ id }) => id).filter((id) => id !== LOCAL_CHAT)].join(', ');
    throw refusal(`no chat "${typed}" has chosen a project. --chat takes one of: ${ids}.`);
  }

  const claimed = sessions.get(call.session ?? '');
  const chat = call.chat ? findChat(call.chat) : chats.get(claimed?.chat ?? LOCAL_CHAT);
  if (claimed && claimed.chat !== chat.id) throw otherChat();
  const cwd = realPath(call.cwd);
  const project = projects.list(chat.workspace).find(({ path }) => isInside(path, cwd));
  const around = chat.checkout && isInside(chat.checkout.folder, cwd) ? chat.checkout : project && ownCheckout(project);
  const branch = branches.all.find(({ folder }) => isInside(folder, cwd));
  const checkout =
    claimed?.checkout ?? (branch && checkoutOf(branch)) ?? around ?? (call.chat ? chat.checkout : undefined);
  return {
    chat,
    session: claimed,
    checkout: checkout ?? ownCheckout({ name: basename(cwd), path: cwd }),
    outsideWorkspace: !checkout,
  };
}

/** How much the prompts of a caller's run may do. */
export interface Trust {
  /** Its prompts need Confirm, as its scripts always do. */
  needsConfirmation: boolean;
  /** The widest policy that its prompts get without Confirm. */
  unconfirmedLimit: Policy;
  /** The policy of the caller's own turn, if that is narrower than `ask`. Not even Confirm lifts it. */
  hardLimit?: Policy;
}

/** Anyone can claim to be in a session, so that claim earns no more than any program may have. */
export function trustOf(caller: Caller): Trust {
  const turn = caller.session?.current;
  const hardLimit = turn && isWider({ kind: 'ask' }, turn.policy) ? turn.policy : undefined;
  const mode = caller.chat.modeIn(caller.checkout);
  const limit: Policy = turn ? ceilingForPrograms(mode) : { kind: 'ask' };
  const usual = policyOf(mode);
  // A run started by another run's step always needs Confirm, or runs could start each other for ever.
  const needsConfirmation = isWider(usual, limit) || runBehind(turn) !== undefined;
  return { needsConfirmation, hardLimit, unconfirmedLimit: capped(limit, hardLimit) };
}
