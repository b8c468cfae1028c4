import { clearedCard, screenCard, sessionWords } from '../../../cards/basics/session.ts';
import { notice } from '../../../cards/common.ts';
import { NAVIGATION_KEYS } from '../../../cards/request.ts';
import type { Driver } from '../../agents/agent.ts';
import { firstWord, unquote } from '../../chat/parse.ts';
import type { Context, Workflow } from '../../chat/workflow.ts';
import type { Session } from '../../sessions/session.ts';
import { holdWords } from '../material/held-words.ts';
import type { Needs } from '../needs.ts';

type Dependencies = Needs<'conversations' | 'sessions' | 'router'>;

const KEY_LIMIT = 30;
const NAMED_KEYS = [...NAVIGATION_KEYS, 'Tab', 'BTab', 'BSpace', 'Home', 'End', 'PageUp', 'PageDown'];
const SPELLINGS: Record<string, string> = {
  ...Object.fromEntries(NAMED_KEYS.map((key) => [key.toLowerCase(), key])),
  esc: 'Escape',
  return: 'Enter',
  backspace: 'BSpace',
  'shift+tab': 'BTab',
  '↑': 'Up',
  '↓': 'Down',
  '←': 'Left',
  '→': 'Right',
  上: 'Up',
  下: 'Down',
  左: 'Left',
  右: 'Right',
  回车: 'Enter',
  空格: 'Space',
};

/** A key's tmux name. Only keys pass: text would go round the queue and the checks on a prompt. */
function keyName(word: string): string {
  const control = /^(?:c-|ctrl[+-]|\^)([a-z])$/i.exec(word)?.[1]?.toLowerCase();
  if (control) return `C-${control}`;
  const name = /^[a-z0-9]$/i.test(word) ? word : SPELLINGS[word.toLowerCase()];
  if (typeof name !== 'string') throw sessionWords.refusal((t) => t.unknownKey(word));
  return name;
}

/** The chat's conversation and its terminal. */
export function sessionWorkflow({ conversations, sessions, router }: Dependencies): Workflow {
  /** The session that a person means: the one whose card this is about, one showing a dialog, or the chat's own. */
  function meant(ctx: Context): { session: Session; terminal: NonNullable<Driver['terminal']> } {
    const all = sessions.of(ctx.chat.id);
    const session =
      all.find(({ id }) => id === ctx.about) ??
      all.find(({ requests }) => requests.open.some(({ ask }) => ask.kind === 'dialog')) ??
      conversations.existing(ctx.chat);
    if (!session?.driver) throw sessionWords.refusal((t) => t.asleep);
    if (!session.driver.terminal) throw sessionWords.refusal((t) => t.noTerminal);
    return { session, terminal: session.driver.terminal };
  }

  async function screen(ctx: Context): Promise<void> {
    const { session, terminal } = meant(ctx);
    ctx.reply(screenCard(ctx.lang, session.name ?? '', await terminal.screen()));
  }

  async function key(ctx: Context, args: string): Promise<void> {
    const keys = unquote(args)
      .normalize('NFKC')
      .split(/[\s,、]+/)
      .filter(Boolean)
      .map(keyName);
    if (keys.length === 0 || keys.length > KEY_LIMIT) throw sessionWords.refusal((t) => t.whichKeys(KEY_LIMIT));
    const { session, terminal } = meant(ctx);
    const { open } = session.requests;
    const atDialog = open.length > 0 && open.every(({ ask }) => ask.kind === 'dialog');
    // One closing key at most, and last: a key after it would land on whatever comes next.
    const navigates = keys.every(
      (name, at) => NAVIGATION_KEYS.includes(name) && (at === keys.length - 1 || !/Enter|Escape/.test(name)),
    );
    if (!ctx.isOwner && !(atDialog && navigates)) throw sessionWords.refusal((t) => t.navigationOnly);
    await terminal.keys(keys);
    ctx.reply(screenCard(ctx.lang, session.name ?? '', await terminal.screen()));
  }

  /** People paste a next step whole: `/clear then: /gsd:plan-phase 2`. Other words wait for a click. */
  async function clear(ctx: Context, args: string): Promise<void> {
    await conversations.session(ctx).switchTo();
    ctx.signal.throwIfAborted();
    if (args) conversations.take(ctx);
    const next = args.replace(/^(then|然后)[\s:：,，]*/i, '');
    const command = router.command(firstWord(next).word);
    const unsent = !command && args ? holdWords({ attachments: [], ...ctx.message, text: args }) : undefined;
    ctx.reply(clearedCard(ctx.lang, unsent));
    if (ctx.message && command && command.run !== clear) await router.hearAgain({ ...ctx.message, text: next }, ctx.id);
  }

  const shared = { role: 'member', group: 'sessions' } as const;
  return {
    commands: [
      {
        name: '/new',
        matches: (word) => word === '/clear',
        role: 'member',
        group: 'basics',
        ...sessionWords.help('new'),
        run: clear,
      },
      {
        name: '/close',
        ...shared,
        ...sessionWords.help('close'),
        noArguments: true,
        async run(ctx) {
          await conversations.existing(ctx.chat)?.close(ctx.person);
          ctx.reply(notice('neutral', sessionWords[ctx.lang].closed, sessionWords[ctx.lang].closedHint));
        },
      },
      {
        name: '/compact',
        ...shared,
        ...sessionWords.help('compact'),
        run: (ctx, text) => conversations.submit(ctx, { title: `/compact ${text}`.trim(), command: 'compact', text }),
      },
      {
        name: '/screen',
        ...shared,
        ...sessionWords.help('screen'),
        urgent: true,
        keepsButton: true,
        noArguments: true,
        run: screen,
      },
      { name: '/key', ...shared, ...sessionWords.help('key'), unrepeatable: true, run: key },
    ],
  };
}
