import { intakeWords } from '../../cards/basics/intake.ts';
import { projectWords } from '../../cards/basics/project.ts';
import type { Agents } from '../agents/agents.ts';
import { type ChatId, roomOf } from '../chat/channel.ts';
import type { Chat, Chats } from '../chat/chats.ts';
import { firstWord, looksLikeCommand } from '../chat/parse.ts';
import type { Context } from '../chat/workflow.ts';
import { cappedOutsideFolder, policyOf } from '../permissions/modes.ts';
import type { Project } from '../projects/projects.ts';
import type { Snapshots } from '../projects/snapshots/index.ts';
import type { Session } from '../sessions/session.ts';
import type { Sessions } from '../sessions/sessions.ts';
import type { TurnSpec } from '../sessions/turn.ts';
import {
  type Composed,
  type ComposerDependencies,
  PromptComposer,
  type PromptTask,
  type Words,
} from './material/composer.ts';

interface Dependencies extends ComposerDependencies {
  chats: Chats;
  sessions: Sessions;
  agents: Agents;
  snapshots: Snapshots;
  /** A chat cannot leave its project while it has an unfinished ClawSpec change. */
  changes: { requireNone(chat: ChatId): void };
}

export interface Say {
  /** Instead of the chat's own session. */
  session?: Session;
  /** Puts the person's words inside a longer prompt. */
  wrap?(text: string): string;
  turn?: Partial<TurnSpec>;
}

export interface LookedUp {
  /** The names of all the agent's commands. */
  installed: string[];
  /** The one that the text starts with. */
  own?: string;
  /** True also for a mistyped command, and for an installed one that looks like a path, such as `/speckit.plan`. */
  isCommand: boolean;
}

/** Finds a chat's own session, and turns people's messages into prompts for it. */
export class Conversations {
  private readonly composer: PromptComposer;
  /** The messages whose quote and links have gone into a prompt, or will. */
  private readonly taken = new WeakSet<Context>();

  constructor(private readonly deps: Dependencies) {
    this.composer = new PromptComposer(deps);
  }

  /** The chat's own session. Without a project, the message is held. */
  session(ctx: Pick<Context, 'chat' | 'checkout'>): Session {
    return this.deps.sessions.open({ chat: ctx.chat.id, checkout: ctx.checkout(), agent: ctx.chat.agent });
  }

  /** The chat's own session, without creating one. */
  existing({ id, checkout, agent }: Chat): Session | undefined {
    return checkout && this.deps.sessions.find({ chat: id, checkout, agent });
  }

  /** The policy and model for a turn in a session, whichever project its chat is in by now. */
  settings({ chat: id, checkout, agent }: Session, confirmed = false): Pick<TurnSpec, 'policy' | 'model'> {
    const chat = this.deps.chats.get(id);
    const { models } = chat.choicesIn(checkout.project);
    return { policy: policyOf(chat.modeIn(checkout), confirmed), model: models[agent] };
  }

  /** Queues a turn for the person in `ctx`. */
  submit(
    ctx: Context,
    turn: Partial<TurnSpec> & Pick<TurnSpec, 'title' | 'text'>,
    session: Session = this.session(ctx),
  ): void {
    const { id, person, address, signal } = ctx;
    signal.throwIfAborted();
    const spec = { id, ...this.settings(session), asker: person, replyTo: address.replyTo, ...turn };
    session.submit({ ...spec, policy: cappedOutsideFolder(spec.policy, ctx.ceiling) });
  }

  /** Queues a person's words as a turn. */
  async say(ctx: Context, message: Words, how: Say = {}): Promise<void> {
    const session = how.session ?? this.session(ctx);
    const task = { session, knowsCard: Boolean(how.session ?? how.wrap), showsAlong: true };
    const { text, images, along, used } = await this.compose(ctx, message, task);
    const title = message.text || intakeWords[ctx.lang].untitled;
    this.submit(ctx, { title, text: how.wrap?.(text) ?? text, images, along, ...how.turn }, session);
    used();
  }

  /** Looks a text's first word up among the agent's own commands. */
  async lookUp(ctx: Context, text: string): Promise<LookedUp> {
    const { word } = firstWord(text);
    const agent = this.deps.agents.get(ctx.chat.agent);
    const installed = word.startsWith('/') ? (await agent.commands(ctx.checkout().folder)).map(({ name }) => name) : [];
    const own = installed.find((name) => `/${name.toLowerCase()}` === word);
    return { installed, own, isCommand: own !== undefined || looksLikeCommand(text) };
  }

  /** Queues one of the agent's commands. Files in the same message, and a quote, join its arguments. */
  async command(
    ctx: Context,
    turn: Pick<TurnSpec, 'title' | 'text' | 'command'>,
    words: Words | undefined = ctx.message,
  ): Promise<void> {
    const quotes = words?.parent && !words.threaded;
    if (!words || !(quotes || words.attachments.length > 0)) return this.submit(ctx, turn);
    const task = { session: this.session(ctx), arguments: true, showsAlong: true };
    const { text, images, along, used } = await this.compose(ctx, { ...words, text: turn.text }, task);
    this.submit(ctx, { ...turn, text, images, along });
    used();
  }

  /** A person's words with all that comes along: a quote, files, documents and, for a task, the discussion. */
  compose(ctx: Context, message: Words, task?: PromptTask): Promise<Composed> {
    this.take(ctx);
    return this.composer.compose(ctx, message, task);
  }

  /** For a command that hands its message on whole, to be composed later. */
  take(ctx: Context): void {
    this.taken.add(ctx);
  }

  wasTaken(ctx: Context): boolean {
    return this.taken.has(ctx);
  }

  /** Refuses if the chat may not leave its project. Choosing the same project again is not leaving. */
  requireFreeToLeave(chat: Chat, to?: Project): void {
    if (chat.project && chat.project.path !== to?.path) this.deps.changes.requireNone(chat.id);
  }

  /** Makes this the chat's project and starts its session. Call `router.release(chat, 'project')` after replying. */
  choose(ctx: Context, project: Project): void {
    this.requireFreeToLeave(ctx.chat, project);
    this.handOver(ctx, () => this.remember(ctx, { project, workspace: ctx.chat.record.workspace }));
    // Take the slow first snapshot ahead of time. If it fails, the first turn that writes will say so.
    if (ctx.chat.checkout) this.deps.snapshots.prepare(ctx.chat.checkout.folder).catch(() => {});
  }

  /** A topic group has no chat of its own to choose in, so the first project chosen in a topic becomes the group's. */
  remember({ chat, person }: Context, place: { project: Project | undefined; workspace: string | undefined }): void {
    chat.choose({ place }, person);
    const group = this.deps.chats.get(roomOf(chat.id));
    if (group !== chat && !group.project) group.update((record) => Object.assign(record, place));
  }

  /**
   * Runs `change`, which alters the chat's checkout or agent, and starts the session that the chat then has.
   * The previous one is put to sleep if it is idle, so that the new one can have its tmux name.
   */
  handOver(ctx: Context, change: () => void): void {
    const previous = this.existing(ctx.chat);
    change();
    // A chat that waits for a branch has no session until its first task.
    const next = ctx.chat.checkout && this.session(ctx);
    const unused = previous !== next && previous?.turns.length === 0 ? previous : undefined;
    const asleep = unused?.sleep();
    next?.warm({ policy: policyOf(ctx.chat.mode), model: ctx.chat.model() }, asleep);
  }
}

/** A button on an old card must not act on whichever checkout the chat has moved to. */
export function requireSameCheckout(ctx: Context, folder: string): void {
  if (ctx.checkout().folder !== folder) throw projectWords.refusal((t) => t.otherProject(folder));
}
