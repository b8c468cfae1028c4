import * as z from 'zod';
import { Lines } from '../../store/lines.ts';
import { addTokens, type Quota, type Tokens } from '../schemas.ts';
import type { CodexContext } from './context.ts';
import type { RateLimits, Thread, TokenUsage } from './protocol.ts';

/** A thread's tokens so far, and those of its latest response. */
type Reading = Record<'total' | 'last', Tokens>;

/** Codex counts cached tokens as part of the input. */
const tokensOf = (input: number, cached: number, output: number): Tokens => ({ input: input - cached, output, cached });

const heardTokens = (usage: TokenUsage): Tokens =>
  tokensOf(usage.inputTokens, usage.cachedInputTokens, usage.outputTokens);

const StoredTokens = z
  .object({ input_tokens: z.number(), cached_input_tokens: z.number(), output_tokens: z.number() })
  .transform((usage) => tokensOf(usage.input_tokens, usage.cached_input_tokens, usage.output_tokens));

/** The line that Codex adds to a thread's file for each response of the model. */
const StoredResponse = z
  .object({
    type: z.literal('token_usage_record'),
    payload: z.object({ root_turn_id: z.string(), usage: StoredTokens, thread_token_usage: StoredTokens }),
  })
  .transform(({ payload }) => ({ turn: payload.root_turn_id, total: payload.thread_token_usage, last: payload.usage }));

export const quotaOf = ({ primary, secondary }: RateLimits): Quota[] =>
  [primary, secondary].flatMap((window) => {
    if (!window?.windowDurationMins) return [];
    const { usedPercent, windowDurationMins: minutes, resetsAt } = window;
    return { minutes, usedPercent, resetsAt: resetsAt ? resetsAt * 1000 : undefined };
  });

/** Counting writes to the disk twice, and the news of a response comes just as its tool call waits for an answer. */
const GATHER_MS = 1000;

/** Counts each token once, whether it is reported live or read later, by keeping each thread's total so far. */
export class TokenCounter {
  /** The latest news of each thread that is yet to be counted. After a crash, `catchUp` finds it again. */
  private readonly heard = new Map<string, Reading & { turn?: string }>();
  private timer?: NodeJS.Timeout;

  constructor(private readonly deps: CodexContext) {}

  /** Counts a response soon, together with those that follow it closely. */
  hear(turn: string | undefined, thread: string, { total, last }: Record<keyof Reading, TokenUsage>): void {
    if (this.heard.has(thread) && this.heard.get(thread)?.turn !== turn) this.flush();
    this.heard.set(thread, { turn, total: heardTokens(total), last: heardTokens(last) });
    // Only a total that has been noted shows how much came after it.
    if (!this.deps.memory.notes.counted?.[thread]) this.flush();
    else this.timer ??= setTimeout(() => this.flush(), GATHER_MS).unref();
  }

  flush(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    try {
      for (const [thread, reading] of this.heard) this.count(reading.turn, thread, reading);
    } catch (err) {
      this.deps.log.warn({ err }, 'could not count tokens');
    }
    this.heard.clear();
  }

  /** Without a `turn`, only the total is noted. */
  private count(turn: string | undefined, thread: string, { total, last }: Reading): void {
    const { counted } = this.deps.memory.notes;
    const before = counted?.[thread];
    const tokens = before ? addTokens(total, before, -1) : last;
    if (tokens.input + tokens.output + tokens.cached <= 0) return;
    if (turn) this.deps.host.emit({ type: 'usage', turn, tokens });
    this.deps.memory.note({ counted: { ...counted, [thread]: total } });
  }

  /** Counts what these threads used for one of Codex's turns while the bot was not listening. */
  async catchUp(turn: string, codexTurn: string, threads: Iterable<string>): Promise<void> {
    // Without totals there is no telling what the last run of the bot has counted already.
    if (!this.deps.memory.notes.counted) return;
    for (const thread of threads) {
      const responses: Reading[] = [];
      for (const response of newestFirst(await this.deps.rpc.readThread(thread))) {
        if (response.turn < codexTurn) break;
        if (response.turn === codexTurn) responses.unshift(response);
      }
      for (const response of responses) this.count(turn, thread, response);
    }
  }

  /** Leaves out what a conversation used before this server opened it. */
  async skipEarlier(thread: string, source = thread): Promise<void> {
    const stored = await this.deps.rpc.readThread(source);
    const [newest] = newestFirst(stored);
    if (newest) this.count(undefined, thread, newest);
    // A copy starts from its original's total, without its lines.
    else if (stored?.forkedFromId) await this.skipEarlier(thread, stored.forkedFromId);
  }
}

function newestFirst(thread: Thread | undefined): Iterable<z.infer<typeof StoredResponse>> {
  return thread?.path ? new Lines(thread.path, StoredResponse).newestFirst() : [];
}
