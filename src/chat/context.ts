import { projectWords } from '../../cards/basics/project.ts';
import { type Card, command, shortcut } from '../../cards/card.ts';
import { chatWords } from '../../cards/chat.ts';
import type { Checkout } from '../projects/checkout.ts';
import { isFolder, type Project } from '../projects/projects.ts';
import type { Access } from './access.ts';
import type { Chat, Chats } from './chats.ts';
import { type Input, originOf, titleOf } from './input.ts';
import type { Outbox } from './outbox.ts';
import { isConfirmation, rememberConfirmation } from './waiting.ts';
import type { Context } from './workflow.ts';

export interface ChatDependencies {
  chats: Chats;
  access: Access;
  outbox: Outbox;
}

export class NoProject extends Error {}

/** The chat is to have a branch, and has none yet. */
export class NoBranch extends Error {}

const HELD_LIMIT = 50;

const gone = (folder: string): Error =>
  projectWords.refusal(
    (t) => t.gone(folder),
    (t) => [shortcut(t.choose, command('/project'))],
  );

function requireProject({ project, checkout }: Chat): Project {
  if (!project) throw new NoProject();
  if (!isFolder(project.path) && !(checkout && isFolder(checkout.folder))) throw gone(project.path);
  return project;
}

function requireCheckout(chat: Chat): Checkout {
  const { checkout } = chat;
  if (checkout && isFolder(checkout.folder)) return checkout;
  requireProject(chat);
  throw new NoBranch();
}

export function createContext({ chats, access, outbox }: ChatDependencies, input: Input, signal: AbortSignal): Context {
  const chat = chats.get(input.chat);
  const message = input.kind === 'message' ? input.message : undefined;
  const { asker: person, replyTo } = originOf(input);
  const address = { chat: chat.id, replyTo };
  const parent = message?.parent ? outbox.shownIn(message.parent) : undefined;
  let replies = 0;

  function show(key: string, card: Card): void {
    if (isConfirmation(card)) {
      signal.throwIfAborted();
      rememberConfirmation(outbox, chat, { key, title: titleOf(input), asker: person, replyTo });
    }
    outbox.show(key, address, card);
  }

  return {
    id: input.id,
    signal,
    chat,
    get lang() {
      return chat.lang;
    },
    person,
    get isOwner() {
      return access.has(person, 'owner');
    },
    message: message && parent ? { ...message, addressed: true } : message,
    address,
    about: input.kind === 'click' ? input.about : parent?.about,
    reply(card) {
      const key = `${input.id}/reply-${replies++}`;
      if (!outbox.has(key)) show(key, card);
      return (next) => show(key, next);
    },
    show,
    checkout: () => requireCheckout(chat),
    project: () => requireProject(chat),
    hold(reason) {
      signal.throwIfAborted();
      const { held } = chat.record;
      if (held.some((other) => other.input.id === input.id)) return;
      if (held.length >= HELD_LIMIT) throw chatWords.refusal((t) => t.tooManyHeld(HELD_LIMIT));
      chat.update((record) => record.held.push({ reason, input }));
    },
  };
}
