import { intakeWords, unknownCommandCard } from '../../../cards/basics/intake.ts';
import { command, shortcut } from '../../../cards/card.ts';
import { firstWord, nearest, wordsJoinedTo } from '../../chat/parse.ts';
import { action, type Context, type Workflow } from '../../chat/workflow.ts';
import type { LookedUp } from '../conversations.ts';
import type { Words } from '../material/composer.ts';
import { HeldWords, holdWords } from '../material/held-words.ts';
import { setAside } from '../material/waiting-files.ts';
import type { Needs } from '../needs.ts';

type Dependencies = Needs<'conversations' | 'outbox' | 'router' | 'sessions'>;

/** Whatever is said to the bot, and is taken by no other workflow, goes to the agent. */
export function promptWorkflow({ conversations, outbox, router, sessions }: Dependencies): Workflow {
  async function runAgentCommand(ctx: Context, words: Words, { own, installed }: LookedUp): Promise<void> {
    const { word, rest } = firstWord(words.text);
    if (own) return conversations.command(ctx, { title: words.text, command: own, text: rest }, words);
    const ours = router.commands.filter(({ summary }) => summary).map(({ name }) => name);
    const matches = nearest(word, [...ours, ...installed.map((name) => `/${name}`)]);
    ctx.reply(
      unknownCommandCard(ctx.lang, {
        word,
        words: holdWords(words),
        matches: matches.map((name) => ({
          name,
          args: wordsJoinedTo(name, words.text) ?? rest,
          ours: ours.includes(name),
        })),
      }),
    );
    if (ctx.message) setAside(outbox, ctx, ctx.message);
  }

  /** "Go ahead" in reply to one project's card must not set another project's agent to work. */
  function requireSameProject({ about, chat }: Context): void {
    const meant = about && sessions.get(about)?.project;
    if (!meant || meant.path === chat.project?.path) return;
    throw intakeWords.refusal(
      (t) => t.otherProject(meant.name),
      (t) => [shortcut(t.switchBack, command('/project', meant.path))],
    );
  }

  return {
    listensAs: 'prompt',
    async listen(ctx, message) {
      if (!message.addressed) return false;
      if (!message.threaded) requireSameProject(ctx);
      const found = await conversations.lookUp(ctx, message.text);
      if (found.isCommand) await runAgentCommand(ctx, message, found);
      else if (message.text.trim() || (message.parent && !message.threaded)) await conversations.say(ctx, message);
      else await router.run(ctx, '/help');
      return true;
    },
    actions: [
      action({
        name: 'agent-command',
        role: 'member',
        data: HeldWords,
        run: async (ctx, words) => runAgentCommand(ctx, words, await conversations.lookUp(ctx, words.text)),
      }),
      action({
        name: 'say',
        role: 'member',
        data: HeldWords,
        run: (ctx, words) => conversations.say(ctx, words),
      }),
    ],
  };
}
