import type { Host, Outcome } from '../agent.ts';
import { toolCall } from './calls.ts';
import type { CodexContext } from './context.ts';
import { toolEvent, typedAtDesk, type WithoutTurn } from './items.ts';
import type { AgentMessage, Item } from './protocol.ts';

/** Tells the session about one of its turns, and keeps the messages that will make its answer. */
export class TurnReport {
  /** The asides that nobody has replied to. They open the answer, so that later text does not bury them. */
  asides: AgentMessage[] = [];
  private latest: AgentMessage = { id: '', text: '' };

  constructor(
    readonly turn: string,
    private readonly host: Pick<Host, 'emit'>,
  ) {}

  emit(event: WithoutTurn): void {
    this.host.emit({ ...event, turn: this.turn });
  }

  append(id: string, delta: string): void {
    this.write({ id, text: (this.latest.id === id ? this.latest.text : '') + delta }, false);
  }

  write(message: AgentMessage, complete: boolean): void {
    const { id, text } = message;
    if (!text) return;
    if (text !== this.latest.text) this.emit({ type: 'text', text });
    this.latest = message;
    if (complete) this.emit({ type: 'said', id, text });
    if (complete && message.delivery) this.asides.push(message);
  }

  /** The asides, then the last message, then whatever is given. */
  answer(after: string[] = []): string {
    const texts = [...this.asides, this.latest].map(({ text }) => text);
    return [...new Set([...texts, ...after])].filter(Boolean).join('\n\n');
  }

  end(outcome: Outcome = { kind: 'answered', text: this.answer() }): void {
    this.emit({ type: 'ended', outcome });
  }
}

/** Reports a finished `!` command as a whole turn. */
export function reportDeskCommand(item: Item, { host, launch }: CodexContext): void {
  const report = new TurnReport(item.id, host);
  const call = toolCall(item, launch.cwd);
  report.emit({ type: 'desk', text: typedAtDesk(item) ?? '' });
  if (call) report.emit(toolEvent(call, item, true));
  report.end();
}
