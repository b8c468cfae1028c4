import { type UsageView, usageCard, usageWords } from '../../../cards/usage.ts';
import type { Workflow } from '../../chat/workflow.ts';
import type { Account } from '../../sessions/accounts.ts';
import { totalsBy } from '../../sessions/usage.ts';
import type { Needs } from '../needs.ts';

type Dependencies = Needs<'usage' | 'accounts' | 'agents' | 'channels'>;

const LISTED = 30;

export function usageWorkflow({ usage, accounts, agents, channels }: Dependencies): Workflow {
  const nameOf = ({ agent, profile }: Account): string => `${agents.title(agent)} · ${profile}`;

  function view(): UsageView {
    const uses = usage.thisMonth;
    const byAgent = totalsBy(uses, ({ agent }) => agent);
    const byPerson = totalsBy(uses, ({ person }) => person?.id).slice(0, LISTED);
    const byProject = totalsBy(uses, ({ project }) => project?.path).slice(0, LISTED);
    return {
      agents: byAgent.map(({ agent, tokens }) => ({ name: agents.title(agent), tokens })),
      people: byPerson.flatMap(({ person, tokens }) => (person ? { person, tokens } : [])),
      projects: byProject.flatMap(({ project, tokens }) => (project ? { name: project.name, tokens } : [])),
      quotas: accounts.quotas.flatMap(({ account, windows }) =>
        windows.map((window) => ({ ...window, account: nameOf(account) })),
      ),
      limits: accounts.limits.map(({ account, resetsAt }) => ({ account: nameOf(account), resetsAt })),
      calls: channels.all.flatMap((channel) => channel.usage() ?? [])[0],
    };
  }

  return {
    commands: [
      {
        name: '/usage',
        role: 'member',
        group: 'agents',
        urgent: true,
        noArguments: true,
        ...usageWords.help('usage'),
        run: ({ lang, reply }) => reply(usageCard(lang, view())),
      },
    ],
  };
}
