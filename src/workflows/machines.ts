import { availableParallelism, loadavg } from 'node:os';
import { notice } from '../../cards/common.ts';
import { type MachineView, machineWords } from '../../cards/machines/cards.ts';
import type { LocalMachine } from '../chat/machine.ts';
import type { Context, Workflow } from '../chat/workflow.ts';
import type { Needs } from './needs.ts';

type Dependencies = Needs<'config' | 'access' | 'chats' | 'inbox' | 'outbox' | 'router' | 'projects' | 'sessions'>;

interface Hub {
  chooser: { answer(ctx: Context, name: string): Promise<void>; freshViews(): Promise<MachineView[]> };
  machines: { reload(): Promise<void> };
}

/** `/machine`. Only the hub knows the machines; any other says where to ask. */
export function machineWorkflow({ config }: Needs<'config'>, hub: Hub | undefined): Workflow {
  function explainOwnPlace(ctx: Context): void {
    const t = machineWords[ctx.lang];
    ctx.reply(notice('neutral', t.title, config.nats ? t.joined(config.machine) : t.single));
  }

  return {
    commands: [
      {
        name: '/machine',
        // Someone may be named on another machine alone, so the hub makes its own check.
        role: hub ? 'anyone' : 'member',
        group: 'agents',
        ...machineWords.help('machine'),
        urgent: true,
        run: (ctx, name) => (hub ? hub.chooser.answer(ctx, name) : explainOwnPlace(ctx)),
      },
    ],
    routes: hub && {
      machines: async () => {
        await hub.machines.reload();
        return hub.chooser.freshViews();
      },
    },
  };
}

/** This larkmux, as the hub or the link to it sees it. */
export function localMachine(deps: Dependencies): LocalMachine {
  const { config, access, chats, inbox, outbox, router, projects, sessions } = deps;
  const people: LocalMachine['people'] = () => ({ owners: access.owners, members: access.members });
  return {
    people,
    facts: () => ({
      ...people(),
      projects: projects.list(config.home).map(({ name }) => name),
      turns: sessions.all.filter(({ current }) => current).length,
      load: (loadavg()[0] ?? 0) / availableParallelism(),
    }),
    isBusy(id) {
      const chat = chats.get(id);
      return inbox.has(id) || chat.record.held.length > 0 || router.live(chat).length > 0;
    },
    redraw: (message) => outbox.redraw(message),
  };
}
