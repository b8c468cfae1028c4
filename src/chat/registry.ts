import type { Block, Intent } from '../../cards/card.ts';
import type { Role } from './access.ts';
import type { Message } from './channel.ts';
import type { Chat } from './chats.ts';
import { type Action, type Command, type Context, LISTENERS, type Live, type Workflow } from './workflow.ts';

/** Everything that the workflows declare, and the ways to look it up. */
export class Registry {
  private readonly workflows: Workflow[] = [];
  protected readonly actions = new Map<string, Action>();

  register(workflow: Workflow): void {
    this.workflows.push(workflow);
    for (const declared of workflow.actions ?? []) this.actions.set(declared.name, declared);
  }

  get commands(): Command[] {
    return this.workflows.flatMap(({ commands }) => commands ?? []);
  }

  command(word: string): Command | undefined {
    const { commands } = this;
    return commands.find(({ name }) => name === word) ?? commands.find((other) => other.matches?.(word));
  }

  /** What a button means, or nothing if this version no longer understands it. */
  resolve(intent: Intent): { action: Action; data: unknown; role: Role } | undefined {
    const action = this.actions.get(intent.action);
    const parsed = action?.data.safeParse(intent.data);
    if (!action || !parsed?.success) return undefined;
    const role = typeof action.role === 'string' ? action.role : action.role(parsed.data);
    return { action, data: parsed.data, role };
  }

  /** The work going on in a chat. */
  live(chat: Chat): Live[] {
    return this.workflows.flatMap((workflow) => workflow.live?.(chat) ?? []);
  }

  /** The workflows' lines for `/status`. */
  status(chat: Chat): Block[] {
    return this.workflows.flatMap((workflow) => workflow.status?.(chat) ?? []);
  }

  /** Offers a message to each listener until one takes it. */
  async offer(ctx: Context, message: Message): Promise<void> {
    for (const name of LISTENERS) {
      const workflow = this.workflows.find(({ listensAs }) => listensAs === name);
      ctx.signal.throwIfAborted();
      if (await workflow?.listen?.(ctx, message)) return;
    }
  }

  /** The function of this name, from the one workflow that has it. */
  protected handlerFor<Name extends 'aroundCommand' | 'startBranch' | 'noProject'>(
    name: Name,
  ): Workflow[Name] | undefined {
    return this.workflows.find((workflow) => workflow[name])?.[name];
  }
}
