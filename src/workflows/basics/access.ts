import { accessWords, peopleCard } from '../../../cards/basics/access.ts';
import { droppedCard } from '../../../cards/basics/queue.ts';
import type { Person } from '../../../cards/card.ts';
import { helpButton, notice } from '../../../cards/common.ts';
import { terminalWords } from '../../../cards/terminal.ts';
import type { Context, Workflow } from '../../chat/workflow.ts';
import type { Needs } from '../needs.ts';

interface Dependencies extends Needs<'access' | 'takeBacks'> {
  terminals: { end(isChosen: (viewer: { person: string }) => boolean): number };
}

/** Who may work here. */
export function accessWorkflow(
  { access, takeBacks, terminals }: Dependencies,
  peopleIn: (text: string) => Person[],
): Workflow {
  /** People are named by a mention, or where there are none, such as the local chat, by their id. */
  const namedIn = (ctx: Context, args: string): Person[] => [...(ctx.message?.mentions ?? []), ...peopleIn(args)];

  const showPeople = (ctx: Context, title: string, hint?: string): void =>
    void ctx.reply(peopleCard(ctx.lang, { title, hint, owners: access.owners, members: access.members }));

  /** Ends these people's terminal links, or everyone's if nobody is named. */
  const endLinks = (ctx: Context, people: Person[]): void => {
    const ended = terminals.end(({ person }) => people.length === 0 || people.some(({ id }) => id === person));
    if (ended > 0) ctx.reply(notice('done', terminalWords[ctx.lang].linksEnded(ended)));
  };

  return {
    commands: [
      {
        name: '/pair',
        role: 'anyone',
        group: 'access',
        ...accessWords.help('pair'),
        run(ctx, code) {
          access.pair(ctx.person, code);
          const t = accessWords[ctx.lang];
          ctx.reply(notice('done', t.pairedTitle, t.welcome, [helpButton(ctx.lang)]));
        },
      },
      ...(['allow', 'revoke'] as const).map((verb) => ({
        name: `/${verb}`,
        role: 'owner' as const,
        group: 'access' as const,
        ...accessWords.help(verb),
        // `/revoke` must reach work that is under way, and `/allow` must keep its place in order with it.
        urgent: true,
        run(ctx: Context, args: string): void {
          const t = accessWords[ctx.lang];
          const people = namedIn(ctx, args);
          if (args && people.length === 0) throw accessWords.refusal((words) => words.nameSomeone(verb));
          // Before the refusal to remove an owner, since an owner's links can be ended too.
          if (verb === 'revoke') endLinks(ctx, people);
          const missedSomeone = verb === 'revoke' && people.some((person) => !access.has(person, 'member'));
          access[verb](people);
          const dropped = verb === 'revoke' ? takeBacks.enforceAccess(ctx.person) : [];
          if (missedSomeone) showPeople(ctx, t.people, t.notListed);
          else if (people.length > 0) showPeople(ctx, t.done[verb]);
          else showPeople(ctx, t.people, t.nameSomeone(verb));
          if (dropped.length > 0) ctx.reply(droppedCard(ctx.lang, dropped));
        },
      })),
    ],
  };
}
