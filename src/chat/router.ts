import * as z from 'zod';
import { strangerCard } from '../../cards/basics/access.ts';
import type { Button, FormValues, Intent } from '../../cards/card.ts';
import { chatWords, oldMessageCard } from '../../cards/chat.ts';
import { errorCard, excerpt } from '../../cards/common.ts';
import { Refusal } from '../../cards/wording.ts';
import { DAY_MS } from '../clock.ts';
import type { Log } from '../log.ts';
import { qualifyPersonId } from '../store/migrations.ts';
import type { Role } from './access.ts';
import { type Message, roomOf } from './channel.ts';
import type { Chat, Held } from './chats.ts';
import { type ChatDependencies, createContext, NoBranch, NoProject } from './context.ts';
import type { Handler } from './inbox.ts';
import { type Input, originOf, titleOf } from './input.ts';
import { MessageSchema } from './message.ts';
import { firstWord, hasWords } from './parse.ts';
import { Registry } from './registry.ts';
import { type TakeBack, type TakeBacks, TakenBack } from './take-back.ts';
import { dropWaiting } from './waiting.ts';
import { type Action, action, type Command, type Context } from './workflow.ts';

/** After downtime, a message older than this may no longer be what its sender wants. */
const OLD_MS = 15 * 60 * 1000;

/** Added to the id of an input each time that it is handled again. */
const HANDLED_AGAIN = '+';

const CommandData = z.object({ name: z.string(), args: z.string() });

/** A button keeps its data as it was sent, so one from format 1 names its sender without a channel. */
const OldMessage = MessageSchema.transform((message) => ({
  ...message,
  sender: { ...message.sender, id: qualifyPersonId(message.sender.id) },
  mentions: message.mentions.map((person) => ({ ...person, id: qualifyPersonId(person.id) })),
}));

function sentNow(input: Input): Input {
  if (input.kind !== 'message') return input;
  const { sentAt, firstSentAt = sentAt } = input.message;
  return { ...input, message: { ...input.message, sentAt: Date.now(), firstSentAt } };
}

/** Whether the input with this id was held, for a project or a confirmation, and is being handled a second time. */
export const wasHeld = (id: string): boolean => id.endsWith(HANDLED_AGAIN);

/** Decides what a message or click means, checks that its sender may do that, and does it. */
export class Router extends Registry implements Handler {
  /** The inputs being handled now, each with the controller of its context's signal. */
  private readonly handling = new Map<Input, AbortController>();

  constructor(
    private readonly deps: ChatDependencies & { takeBacks: TakeBacks },
    private readonly log: Log,
  ) {
    super();
    deps.takeBacks.events.on('takenBack', (takeBack) => {
      for (const input of this.handling.keys()) this.withdraw(input, takeBack);
      for (const chat of deps.chats.all()) dropWaiting(deps.outbox, chat, takeBack);
    });
    this.register({
      actions: [
        action({ name: 'dismiss', role: 'member', data: z.unknown(), run: () => {} }),
        action({
          name: 'command',
          role: ({ name }) => this.command(name)?.role ?? 'member',
          data: CommandData,
          run: (ctx, { name, args }) => this.run(ctx, name, args),
        }),
        action({
          name: 'old-message',
          role: 'member',
          data: OldMessage,
          check(message, _form, person) {
            if (person.id !== message.sender.id && !deps.access.has(person, 'owner')) {
              throw chatWords.refusal((t) => t.senderOnly);
            }
          },
          run: (_ctx, message) => this.hearAgain(message),
        }),
      ],
    });
  }

  /** Runs a command as the person in `ctx`. This is also how two commands share one implementation. */
  async run(ctx: Context, word: string, args = ''): Promise<void> {
    const command = this.command(word);
    if (!command) throw chatWords.refusal((t) => t.expired);
    this.require(ctx, command.role);
    if (command.noArguments && hasWords(args)) {
      throw chatWords.refusal((t) => t.noArguments(command.name, excerpt(args)));
    }
    await command.run(ctx, args, word);
  }

  /** Does what a button would do, as the person in `ctx`. */
  async perform(ctx: Context, intent: Intent, form: FormValues = {}): Promise<void> {
    const meaning = this.resolve(intent);
    if (!meaning) throw chatWords.refusal((t) => t.expired);
    this.require(ctx, meaning.role);
    await meaning.action.run(ctx, meaning.data, form);
  }

  /** Handles a message that has been through here before, as if it had just arrived. */
  hearAgain(message: Message, handledAs: string = message.id): Promise<void> {
    return this.handleAgain(sentNow({ kind: 'message', id: handledAs, chat: message.chat, message }));
  }

  /** Handles, in order, what was held in this chat for this reason. A message over a day old needs confirming. */
  async release(chat: Chat, reason: string): Promise<void> {
    for (const { input } of chat.record.held.filter((held) => held.reason === reason)) {
      const isThis = (held: Held): boolean => held.input.id === input.id;
      // It may have been taken back while an earlier one was handled.
      if (!chat.record.held.some(isThis)) continue;
      const isOld = input.kind === 'message' && Date.now() - input.message.sentAt > DAY_MS;
      await this.handleAgain(isOld ? input : sentNow(input));
      this.discard(chat, isThis);
    }
  }

  /** Drops held inputs. */
  discard(chat: Chat, unwanted: (held: Held) => boolean): void {
    if (!chat.record.held.some(unwanted)) return;
    chat.update((record) => {
      record.held = record.held.filter((held) => !unwanted(held));
    });
  }

  isUrgent(input: Input): boolean {
    return this.declaration(input)?.urgent ?? false;
  }

  /** Whether a click leaves this button working. */
  keeps({ decides, intent }: Pick<Button, 'decides' | 'intent'>): boolean {
    return !decides && Boolean(this.declarationOf(intent)?.keepsButton);
  }

  withdraw(input: Input, takeBack: TakeBack): boolean {
    const origin = originOf(input);
    if (!takeBack.covers(origin) || this.isSpared(input, takeBack)) return false;
    const controller = this.handling.get(input);
    if (controller?.signal.aborted) return true;
    controller?.abort(new TakenBack());
    if (!controller && takeBack.reason === 'no-access') this.returnButton(input);
    // A command that has already replied, such as a clone, is under way, so it is not listed as dropped.
    if (!this.deps.outbox.has(`${input.id}/reply-0`) && this.isForBot(input)) takeBack.dropped(origin, titleOf(input));
    return true;
  }

  async handle(input: Input, afterCrash: boolean): Promise<void> {
    const { access, outbox, takeBacks } = this.deps;
    if (!access.hears(input.chat)) return;
    if (input.kind === 'message' && takeBacks.wasRecalled(input.message.id)) return;
    if (input.kind === 'click' && !access.has(input.use.by, 'member')) return this.returnButton(input);
    const controller = new AbortController();
    const ctx = createContext(this.deps, input, controller.signal);
    this.handling.set(input, controller);
    try {
      if (input.kind === 'click' && afterCrash && !this.keeps({ ...input.use, intent: input.intent })) {
        const outgoing = outbox.get(input.card);
        if (outgoing?.revision === input.revision) outbox.use(outgoing, input.use);
      }
      if (afterCrash && input.kind === 'message' && !this.isUrgent(input)) {
        await takeBacks.checkForRecall(originOf(input));
        ctx.signal.throwIfAborted();
      }
      if (afterCrash && this.declaration(input)?.unrepeatable) throw chatWords.refusal((t) => t.cutShort);
      await this.dispatch(ctx, input).catch(async (error: unknown) => {
        if (!(error instanceof NoBranch)) throw error;
        await this.handlerFor('startBranch')?.(ctx, titleOf(input));
        ctx.signal.throwIfAborted();
        await this.dispatch(createContext(this.deps, input, ctx.signal), input);
      });
    } catch (error) {
      // The click was refused and did nothing, so give its button back.
      if (error instanceof Refusal && input.kind === 'click' && !input.use.decides) this.returnButton(input);
      await this.reportFailure(ctx, error);
    } finally {
      this.handling.delete(input);
    }
  }

  private dispatch(ctx: Context, input: Input): Promise<void> {
    if (input.kind === 'click') return this.perform(ctx, input.intent, input.use.form);
    return this.handleMessage(ctx, ctx.message ?? input.message);
  }

  /** Uses a new id, since the first handling has already named its replies after the old one. */
  private handleAgain(input: Input): Promise<void> {
    return this.handle({ ...input, id: `${input.id}${HANDLED_AGAIN}` }, false);
  }

  private async handleMessage(ctx: Context, message: Message): Promise<void> {
    const { access, chats, outbox } = this.deps;
    const { word, rest } = firstWord(message.text);
    const command = this.command(word);
    const forBot = command !== undefined || message.addressed;
    if (forBot && access.has(ctx.person, 'member')) chats.start(ctx.chat, ctx.person);
    if (!access.has(ctx.person, command?.role === 'anyone' ? 'anyone' : 'member')) {
      const key = `stranger/${roomOf(message.chat)}/${ctx.person.id}`;
      if (forBot) outbox.once(key, ctx.address, strangerCard(ctx.lang, access.owners));
    } else if (forBot && Date.now() - message.sentAt > OLD_MS) {
      const intent = { action: 'old-message', data: message };
      const card = oldMessageCard(ctx.lang, { ...message, ageMs: Date.now() - message.sentAt, intent });
      // Under a key of its own, since a handling that a crash cut short may have replied already.
      if (!outbox.has(`${ctx.id}/old`)) ctx.show(`${ctx.id}/old`, card);
    } else if (command) {
      const run = (): Promise<void> => this.run(ctx, word, rest);
      await (this.handlerFor('aroundCommand')?.(ctx, message, run) ?? run());
    } else {
      await this.offer(ctx, message);
    }
  }

  /** Tells the chat what went wrong. Without a project, it holds the input and asks for one instead. */
  private async reportFailure(ctx: Context, error: unknown): Promise<void> {
    if (error instanceof TakenBack) return;
    if (error instanceof NoProject) {
      try {
        ctx.hold('project');
        await this.handlerFor('noProject')?.(ctx);
      } catch (next) {
        await this.reportFailure(ctx, next);
      }
      return;
    }
    if (!(error instanceof Refusal)) this.log.error({ err: error, chat: ctx.chat.id }, 'a command failed');
    this.deps.outbox.once(`${ctx.id}/error`, ctx.address, errorCard(ctx.lang, error));
  }

  /** A take-back leaves alone urgent inputs, which only control other work, and talk that is not meant for the bot. */
  private isSpared(input: Input, { reason }: TakeBack): boolean {
    if (reason === 'stop') return this.isUrgent(input) || !this.isForBot(input);
    return reason === 'recall' && input.kind === 'click' && this.isUrgent(input);
  }

  private isForBot(input: Input): boolean {
    if (input.kind === 'click' || this.declaration(input)) return true;
    const { addressed, parent } = input.message;
    return addressed || (parent !== undefined && this.deps.outbox.shownIn(parent) !== undefined);
  }

  /** A click that no longer counts must not use up a button that others still need, such as an approval's. */
  private returnButton(input: Input): void {
    if (input.kind !== 'click') return;
    const outgoing = this.deps.outbox.get(input.card);
    const isSpent =
      outgoing?.revision === input.revision && outgoing.uses.some((use) => use.button === input.use.button);
    if (isSpent) this.deps.outbox.restoreButton(outgoing, input.use);
  }

  private require(ctx: Context, role: Role): void {
    if (!this.deps.access.has(ctx.person, role)) throw chatWords.refusal((t) => t.needs[role]);
  }

  private declaration(input: Input): Command | Action | undefined {
    if (input.kind === 'message') return this.command(firstWord(input.message.text).word);
    return this.declarationOf(input.intent);
  }

  private declarationOf({ action: name, data }: Intent): Command | Action | undefined {
    return name === 'command' ? this.command(CommandData.parse(data).name) : this.actions.get(name);
  }
}
