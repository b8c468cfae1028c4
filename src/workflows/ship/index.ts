import * as z from 'zod';
import { shipButton } from '../../../cards/ship/parts.ts';
import { shipWords } from '../../../cards/ship/words.ts';
import { type Action, action, type Context, type Workflow } from '../../chat/workflow.ts';
import { branchName } from '../../projects/branches/names.ts';
import { Checkout } from '../../projects/checkout.ts';
import { Feedback } from '../../projects/forges/forge.ts';
import { openForge } from '../../projects/forges/index.ts';
import { findPlaces, Places, Repository } from '../../projects/shipping/repository.ts';
import { branchOff, currentBranch, ShipRoute } from '../../projects/shipping/route.ts';
import { isActive } from '../../runs/run.ts';
import { isLive } from '../../sessions/turn.ts';
import { digest } from '../../store/store.ts';
import { type AgentTaskDependencies, AgentTasks, requireFolder } from './agent-tasks.ts';
import { Clearer, type ClearerDependencies } from './clearer.ts';
import { Deliveries, type DeliveryDependencies } from './deliveries.ts';
import { tasksIn } from './drafter.ts';
import { type Followed, Follower } from './follower.ts';
import { mergePullRequest } from './merge.ts';
import { type PreviewDependencies, Previews } from './previews.ts';
import { type ShipmentDependencies, ShipmentRef, Shipments } from './shipments.ts';

type Dependencies = AgentTaskDependencies &
  ClearerDependencies &
  Omit<DeliveryDependencies, 'clearer' | 'follower'> &
  Omit<PreviewDependencies, 'follower'> &
  Omit<ShipmentDependencies, 'deliveries' | 'previews'>;

/** From finished work to a merge: `/ship`, and the buttons on the cards that follow it. */
export function shipWorkflow(deps: Dependencies): Workflow {
  const { branches, config, results, runs, secrets, sessions } = deps;
  const clearer = new Clearer(deps);
  const follower = new Follower({ ...deps, clearer, forgeOf: (login) => openForge(config, login) });
  const previews = new Previews({ ...deps, follower });
  const deliveries = new Deliveries({ ...deps, clearer, follower });
  const shipments = new Shipments({ ...deps, previews, deliveries });
  const tasks = new AgentTasks(deps);

  branches.events.on('removed', ({ folder }) => shipments.forget(folder));
  results.decorate((card, { checkout, ending, changes }, lang) => {
    const hasWork = changes && changes.files.length + changes.commits.length > 0;
    if (!checkout.branch || ending.kind !== 'answered' || !hasWork) return card;
    return { ...card, actions: [...card.actions, shipButton(shipWords[lang].ship, checkout)] };
  });

  /** Apart from an earlier preview's own draft and check. */
  const isWorkedIn = ({ folder }: Checkout): boolean =>
    sessions.all.some(
      ({ checkout, current }) =>
        checkout.folder === folder && current && isLive(current) && current.origin.kind !== 'ship',
    ) || runs.openIn({ folder }).some(({ phase, silent }) => isActive(phase) && !silent);

  function shipCommand(ctx: Context): void {
    // Asking for a topic's checkout would make it a branch, with nothing on it.
    if (ctx.message && ctx.chat.project && !ctx.chat.checkout) throw shipWords.refusal((t) => t.noWork);
    ship(ctx, ctx.checkout());
  }

  function ship(ctx: Context, checkout: Checkout, withSecretFiles = false): void {
    requireFolder(checkout);
    if (shipments.latestIn(checkout.folder)?.id === ctx.id) return;
    if (isWorkedIn(checkout)) {
      throw shipWords.refusal(
        (t) => t.stillWorking,
        (t) => [shipButton(t.ship, checkout)],
      );
    }
    ctx.signal.throwIfAborted();
    shipments.begin(ctx, checkout, withSecretFiles);
  }

  async function shipFromNewBranch(ctx: Context, checkout: Checkout): Promise<void> {
    const repository = new Repository(config, await findPlaces(config, checkout));
    const suffix = digest(ctx.id).slice(0, 6);
    if (!(await currentBranch(repository))?.endsWith(suffix)) {
      const [task = ''] = tasksIn(deps, ctx.chat.id, checkout);
      await branchOff(repository, branchName(secrets.hide(task, ctx.chat.id), suffix));
    }
    ship(ctx, checkout);
  }

  async function resolve(ctx: Context, ref: ShipmentRef): Promise<void> {
    const { checkout, stage } = shipments.require(ref, 'previewed', 'obstructed');
    if (stage.name === 'obstructed' && stage.obstacle.kind === 'declined') {
      tasks.fixDeclinedPush(ctx, checkout, stage.obstacle.detail);
    } else await tasks.catchUp(ctx, checkout, stage.preview);
  }

  function requireFollowed(key: string): Followed {
    const followed = follower.get(key);
    if (!followed) throw shipWords.refusal((t) => t.notOpen);
    return followed;
  }

  const shipmentActions: Action[] = [
    action({ name: 'ship', role: 'member', data: Checkout, run: (ctx, at) => ship(ctx, at) }),
    action({
      name: 'ship-confirm',
      role: ({ merges }) => (merges ? 'owner' : 'member'),
      data: ShipmentRef.extend({ merges: z.boolean() }),
      check: (ref) => void shipments.require(ref, 'previewed', 'obstructed'),
      run: (ctx, ref, form) => shipments.confirm(ref, ctx.person, form),
    }),
    action({ name: 'ship-edit', role: 'member', data: ShipmentRef, run: (_, ref) => shipments.edit(ref) }),
    action({ name: 'ship-cancel', role: 'member', data: ShipmentRef, run: (_, ref) => shipments.cancel(ref) }),
    action({ name: 'ship-resolve', role: 'member', data: ShipmentRef, run: resolve }),
    action({
      name: 'ship-catch-up',
      role: 'member',
      data: z.object({ checkout: Checkout, places: Places, route: ShipRoute }),
      run: (ctx, { checkout, ...shipped }) => tasks.catchUp(ctx, checkout, shipped),
    }),
    action({ name: 'ship-with-secret-files', role: 'owner', data: Checkout, run: (ctx, at) => ship(ctx, at, true) }),
    action({ name: 'ship-branch-off', role: 'member', data: Checkout, run: shipFromNewBranch }),
    action({ name: 'ship-finish-merge', role: 'member', data: Checkout, run: (ctx, at) => tasks.finishMerge(ctx, at) }),
  ];

  const pullRequestActions: Action[] = [
    action({
      name: 'pull-merge',
      role: 'owner',
      data: z.object({ followed: z.string(), head: z.string() }),
      check: ({ followed }) => void requireFollowed(followed),
      async run(ctx, { followed: key, head }) {
        const followed = follower.get(key);
        const refused = followed && (await mergePullRequest(config, ctx.lang, key, followed, head));
        if (refused) ctx.reply(refused);
        else await follower.look(key);
      },
    }),
    action({
      name: 'pull-resolve',
      role: 'member',
      data: z.string(),
      run(ctx, key) {
        const followed = requireFollowed(key);
        return tasks.catchUp(ctx, followed.checkout, followed);
      },
    }),
    action({
      name: 'pull-feedback',
      role: 'member',
      data: z.object({ followed: z.string(), feedback: z.array(Feedback) }),
      check: ({ followed }) => void requireFollowed(followed),
      run(ctx, { followed, feedback }) {
        const { checkout, pull } = requireFollowed(followed);
        tasks.address(ctx, checkout, pull.number, feedback);
      },
    }),
  ];

  return {
    commands: [{ name: '/ship', role: 'member', group: 'files', ...shipWords.help('ship'), run: shipCommand }],
    actions: [...shipmentActions, ...pullRequestActions],
    start() {
      shipments.start();
      follower.start();
    },
  };
}
