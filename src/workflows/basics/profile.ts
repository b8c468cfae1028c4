import * as z from 'zod';
import { agentChoiceWords, pickerCard } from '../../../cards/basics/agent.ts';
import { chatWords } from '../../../cards/chat.ts';
import { notice } from '../../../cards/common.ts';
import { jobWords } from '../../../cards/jobs.ts';
import { dateAndTime } from '../../../cards/limits.ts';
import { profileWords } from '../../../cards/profiles.ts';
import { joined } from '../../../cards/text.ts';
import { DEFAULT_PROFILE, describe, isFor, profileName } from '../../agents/accounts/profiles.ts';
import { unquote } from '../../chat/parse.ts';
import { action, type Context, type Workflow } from '../../chat/workflow.ts';
import type { Project } from '../../projects/projects.ts';
import type { Needs } from '../needs.ts';

type Dependencies = Needs<'profiles' | 'accounts' | 'agents' | 'sessions'>;

/** `/profile`, and the buttons of a wait for a usage limit. */
export function profileWorkflow({ profiles, accounts, agents, sessions }: Dependencies): Workflow {
  /** What was typed is never repeated, since it may be a key. */
  function pick({ chat, lang, reply }: Context, mistyped: boolean): void {
    const t = profileWords[lang];
    const options = [DEFAULT_PROFILE, ...profiles.names()].flatMap((value) => {
      const profile = profiles.find(value);
      if (profile && !isFor(profile, chat.agent)) return [];
      const what = profile ? Object.values(describe(profile)) : [value === DEFAULT_PROFILE ? t.own : t.broken];
      const limit = accounts.limitOn({ agent: chat.agent, profile: value });
      const state = limit && (limit.resetsAt ? t.limitedUntil(dateAndTime(lang, limit.resetsAt)) : t.limited);
      return { value, about: joined([...what, state]) };
    });
    const current = chat.choicesIn(chat.project).profiles[chat.agent] ?? DEFAULT_PROFILE;
    const title = mistyped ? t.unknown : t.pick;
    reply(pickerCard(lang, { command: '/profile', title, current, options, hint: t.howToAdd }));
  }

  function choose({ chat, lang, person, reply }: Context, project: Project, agent: string, name: string): void {
    const t = profileWords[lang];
    const profile = name === DEFAULT_PROFILE ? undefined : profiles.get(name);
    if (profile && !isFor(profile, agent)) throw profileWords.refusal((w) => w.otherAgent(name, agents.title(agent)));
    const before = chat.choicesIn(project);
    const changes = name !== (before.profiles[agent] ?? DEFAULT_PROFILE);
    // Another provider has other models.
    const dropped = changes ? before.models[agent] : undefined;
    chat.prefer(
      (preferences) => {
        preferences.profiles = { ...preferences.profiles, [agent]: name };
        if (dropped) delete preferences.models[agent];
      },
      person,
      project,
    );

    const affected = sessions.of(chat.id).filter((one) => one.agent === agent && one.project.path === project.path);
    const jobs = changes ? affected.flatMap((session) => session.jobs).length : 0;
    const host = profile && describe(profile).host;
    const lines = [
      agentChoiceWords[lang].fromNextTurn,
      host && t.goesTo(host),
      dropped && t.modelReset(dropped),
      jobs > 0 && jobWords[lang].warning(jobs),
    ];
    reply(notice('done', t.set(name), joined(lines, '\n')));
    const model = chat.choicesIn(project).models[agent];
    for (const session of affected) session.instruct({ type: 'use-model', model });
  }

  return {
    commands: [
      {
        name: '/profile',
        role: 'member',
        group: 'agents',
        ...profileWords.help('profile'),
        run(ctx, args) {
          const project = ctx.project();
          const name = profileName(unquote(args));
          if ([DEFAULT_PROFILE, ...profiles.names()].includes(name)) choose(ctx, project, ctx.chat.agent, name);
          else pick(ctx, name !== '');
        },
      },
    ],
    actions: [
      action({
        name: 'try-now',
        role: 'member',
        urgent: true,
        data: z.object({ session: z.string() }),
        run: (_ctx, { session }) => sessions.get(session)?.instruct({ type: 'try-now' }),
      }),
      action({
        name: 'use-profile',
        role: 'member',
        data: z.object({ session: z.string(), profile: z.string() }),
        run(ctx, { session: id, profile }) {
          // The chat may have moved on to another project or agent since the wait began.
          const session = sessions.get(id);
          if (!session) throw chatWords.refusal((t) => t.expired);
          choose(ctx, session.project, session.agent, profile);
        },
      }),
    ],
  };
}
