import * as z from 'zod';
import type { Log } from '../../log.ts';
import { Lines } from '../../store/lines.ts';
import type { Host, Tokens } from '../agent.ts';
import type { Quota } from '../schemas.ts';
import type { Memory } from './memory.ts';
import type { RateLimits, Thread, TokenUsage } from './protocol.ts';
import type { Rpc } from './rpc.ts';

const StoredTokens = z
  .object({ input_tokens: z.number(), cached_input_tokens: z.number(), output_tokens: z.number() })
  .transform((usage) => ({
    inputTokens: usage.input_tokens,
    cachedInputTokens: usage.cached_input_tokens,
    outputTokens: usage.output_tokens,
  }));

/** The line that Codex adds to a thread's file for each response of the model. */
const StoredResponse = z.object({
  type: z.literal('token_usage_record'),
  payload: z.object({ root_turn_id: z.string(), usage: StoredTokens, thread_token_usage: StoredTokens }),
});

type StoredResponse = z.infer<typeof StoredResponse>['payload'];

const tokensOf = ({ inputTokens, cachedInputTokens: cached, outputTokens: output }: TokenUsage): Tokens => ({
  input: inputTokens - cached,
  output,
  cached,
});

const minus = (a: Tokens, b: Tokens): Tokens => ({
  input: a.input - b.input,
  output: a.output - b.output,
  cached: a.cached - b.cached,
});

export const quotaOf = ({ primary, secondary }: RateLimits): Quota[] =>
  [primary, secondary].flatMap((window) => {
    if (!window?.windowDurationMins) return [];
    const { usedPercent, windowDurationMins: minutes, resetsAt } = window;
    return { minutes, usedPercent, resetsAt: resetsAt ? resetsAt * 1000 : undefined };
  });

/** Counting writes to the disk twice, and the news of a response comes just as its tool call waits for an answer. */
const GATHER_MS = 1000;

interface Dependencies {
  rpc: Pick<Rpc, 'readThread'>;
  host: Pick<Host, 'emit'>;
  memory: Memory;
  log: Log;
}

/** Counts each token once, whether it is reported live or read later, by keeping each thread's total so far. */
export class TokenCounter {
  /** The latest news of each thread that is yet to be counted. After a crash, `catchUp` finds it again. */
  private readonly heard = new Map<string, { turn?: string; total: TokenUsage; last: TokenUsage }>();
  private timer?: NodeJS.Timeout;

  constructor(private readonly deps: Dependencies) {}

  /** Counts a response soon, together with those that follow it closely. */
  hear(turn: string | undefined, thread: string, total: TokenUsage, last: TokenUsage): void {
    if (this.heard.has(thread) && this.heard.get(thread)?.turn !== turn) this.flush();
    this.heard.set(thread, { turn, total, last });
    // Only a total that has been noted shows how much came after it.
    if (!this.deps.memory.notes.counted?.[thread]) this.flush();
    else this.timer ??= setTimeout(() => this.flush(), GATHER_MS).unref();
  }

  flush(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    try {
      for (const [thread, { turn, total, last }] of this.heard) this.count(turn, thread, total, last);
    } catch (err) {
      this.deps.log.warn({ err }, 'could not count tokens');
    }
    this.heard.clear();
  }

  /** `total` is the thread's so far, and `last` its latest response's. Without a `turn`, only the total is noted. */
  private count(turn: string | undefined, thread: string, total: TokenUsage, last: TokenUsage): void {
    const { counted } = this.deps.memory.notes;
    const before = counted?.[thread];
    const tokens = before ? minus(tokensOf(total), before) : tokensOf(last);
    if (tokens.input + tokens.output + tokens.cached <= 0) return;
    if (turn) this.deps.host.emit({ type: 'usage', turn, tokens });
    this.deps.memory.note({ counted: { ...counted, [thread]: tokensOf(total) } });
  }

  /** Counts what these threads used for one of Codex's turns while the bot was not listening. */
  async catchUp(turn: string, codexTurn: string, threads: Iterable<string>): Promise<void> {
    // Without totals there is no telling what the last run of the bot has counted already.
    if (!this.deps.memory.notes.counted) return;
    for (const thread of threads) {
      const responses: StoredResponse[] = [];
      for (const { payload } of newestFirst(await this.deps.rpc.readThread(thread))) {
        if (payload.root_turn_id < codexTurn) break;
        if (payload.root_turn_id === codexTurn) responses.unshift(payload);
      }
      for (const response of responses) this.count(turn, thread, response.thread_token_usage, response.usage);
    }
  }

  /** Leaves out what a conversation used before this server opened it. */
  async skipEarlier(thread: string, source = thread): Promise<void> {
    const stored = await this.deps.rpc.readThread(source);
    const [newest] = newestFirst(stored);
    if (newest) this.count(undefined, thread, newest.payload.thread_token_usage, newest.payload.usage);
    // A copy starts from its original's total, without its lines.
    else if (stored?.forkedFromId) await this.skipEarlier(thread, stored.forkedFromId);
  }
}

function newestFirst(thread: Thread | undefined): Iterable<z.infer<typeof StoredResponse>> {
  return thread?.path ? new Lines(thread.path, StoredResponse).newestFirst() : [];
}
