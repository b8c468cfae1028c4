import { setImmediate as yieldToOthers } from 'node:timers/promises';
import * as z from 'zod';
import { historyCard, infoWords } from '../../../cards/basics/info.ts';
import { chatWords } from '../../../cards/chat.ts';
import { oneLine } from '../../../cards/common.ts';
import { action, type Context, type Workflow } from '../../chat/workflow.ts';
import { DAY_MS } from '../../clock.ts';
import { escapeRegExp } from '../../regexp.ts';
import type { Secrets } from '../../secrets/index.ts';
import { type Past, RESULT_DAYS, type Results, searchedText } from '../../sessions/results.ts';
import type { Conversations } from '../conversations.ts';

interface Dependencies {
  conversations: Conversations;
  results: Results;
  secrets: Pick<Secrets, 'hide'>;
}

const SHOWN = 10;
/** How much of an answer is shown ahead of the word that was found in it. */
const LEAD = 30;
const TERM = /["“”「『]([^"“”」』]+)["“”」』]|(?<!\S)['‘]([^'’]+)['’](?!\S)|[^\s"“”「」『』]+/g;

const Page = z.object({ query: z.string(), after: z.string().optional() });

/** A pattern for each word of a query, or for a phrase in quotes. */
function termsOf(query: string): RegExp[] {
  return [...query.normalize('NFKC').matchAll(TERM)].map(([word, double, single]) => {
    const words = oneLine(double ?? single ?? word).split(' ');
    return new RegExp(words.map(escapeRegExp).join('\\s+'), 'iu');
  });
}

function holdsAll({ title, said }: Pick<Past, 'title' | 'said'>, terms: RegExp[]): boolean {
  const texts = [title.normalize('NFKC'), said.normalize('NFKC')];
  return terms.every((term) => texts.some((text) => term.test(text)));
}

/** `/history`: a chat's own turns, and running one again. */
export function historyWorkflow({ conversations, results, secrets }: Dependencies): Workflow {
  /** A line of history may hold only the start of a prompt and of its answer. A recent turn's record has the rest. */
  function wholeOf({ id, at, title, said, isWhole }: Past): Pick<Past, 'title' | 'said'> {
    const isRecent = Date.now() - at < RESULT_DAYS * DAY_MS;
    const result = isRecent && !isWhole && results.get(id);
    return result ? searchedText(result) : { title, said };
  }

  /** The turn, with its answer shown from where the first term is, if it holds every term. */
  function match(chat: string, past: Past, terms: RegExp[]): Past | undefined {
    const [first] = terms;
    if (!first) return past;
    const whole = wholeOf(past);
    // A search must not be a way to guess a secret letter by letter.
    const shown = holdsAll(whole, terms) && secrets.hide(whole, chat);
    if (!shown || !holdsAll(shown, terms)) return undefined;
    const said = oneLine(shown.said);
    const at = said.search(first);
    return { ...past, said: at > 2 * LEAD ? `…${said.slice(at - LEAD)}` : said };
  }

  async function search({ chat, lang, reply }: Context, { query, after }: z.infer<typeof Page>): Promise<void> {
    const terms = termsOf(query);
    const found: Past[] = [];
    let reached = after === undefined;
    let read = 0;
    for (const past of results.history(chat.id)) {
      // A long search must not hold up other chats.
      if (++read % 50 === 0) await yieldToOthers();
      const hit = reached && match(chat.id, past, terms);
      if (hit && found.push(hit) > SHOWN) break;
      reached ||= past.id === after;
    }
    const turns = found.slice(0, SHOWN);
    const older = found.length > SHOWN ? { action: 'history', data: { query, after: turns.at(-1)?.id } } : undefined;
    reply(historyCard(lang, { query, now: Date.now(), turns, older }));
  }

  function again(ctx: Context, id: string): void {
    const result = results.get(id);
    if (result?.chat !== ctx.chat.id) throw chatWords.refusal((t) => t.expired);
    const { title, text, command, images, checkout, agent } = result;
    if (checkout.folder !== ctx.checkout().folder)
      throw infoWords.refusal((t) => t.otherProject(checkout.project.name));
    if (command && agent !== ctx.chat.agent) throw infoWords.refusal((t) => t.otherAgent(agent));
    conversations.submit(ctx, { title, text, command, images });
  }

  return {
    commands: [
      {
        name: '/history',
        role: 'member',
        group: 'sessions',
        urgent: true,
        ...infoWords.help('history'),
        run: (ctx, query) => search(ctx, { query }),
      },
    ],
    actions: [
      action({ name: 'history', role: 'member', urgent: true, keepsButton: true, data: Page, run: search }),
      action({ name: 'run-again', role: 'member', data: z.string(), run: again }),
    ],
  };
}
