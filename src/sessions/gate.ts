import { relative } from 'node:path';
import { explain } from '../../cards/wording.ts';
import type { Policy, ToolCall, Verdict } from '../agents/agent.ts';
import { prompt } from '../assets.ts';
import type { Chats } from '../chat/chats.ts';
import type { Log } from '../log.ts';
import type { Grant } from '../permissions/call.ts';
import { hasRunsLaterName } from '../permissions/facts.ts';
import { Permissions } from '../permissions/permissions.ts';
import type { Boundary } from '../permissions/sandbox/boundary.ts';
import type { Sandbox } from '../permissions/sandbox/sandbox.ts';
import type { SavedRules } from '../permissions/saved-rules.ts';
import type { Snapshots } from '../projects/snapshots/index.ts';
import type { Spares } from '../projects/spares.ts';
import type { StateMachine } from './machine/machine.ts';
import { currentTurn } from './machine/state.ts';
import { attemptId, needsInterrupt, type Turn } from './turn.ts';
import type { SchedulePreviewer, WantedSchedule } from './wanted-schedule.ts';

const OUTSIDE_A_TURN: Policy = { kind: 'ask' };

interface Dependencies {
  machine: StateMachine;
  snapshots: Pick<Snapshots, 'take' | 'covers' | 'unsaved' | 'expectEdit' | 'noteEdit'>;
  chats: Pick<Chats, 'get'>;
  rules: Pick<SavedRules, 'of'>;
  sandbox: Pick<Sandbox, 'privatePaths' | 'expectPlaceholders' | 'liftPlaceholders' | 'revealWritten'>;
  boundary(): Boundary;
  /** Moves the running turn to a new program, if nothing would be lost by that. */
  relaunchTurn(): boolean;
  schedulePreviews: SchedulePreviewer;
  spares: Pick<Spares, 'keep'>;
  log: Log;
}

/** What every tool call passes first: it is judged, and the files are saved before one that may change them. */
export class Gate {
  readonly permissions: Permissions;
  private baseline?: { turn: string; taken: Promise<void> };
  private spares?: { turn: string; kept: Promise<void> };

  constructor(private readonly deps: Dependencies) {
    const { machine, snapshots, chats, rules, sandbox } = deps;
    const { folder, project } = machine.record.checkout;
    this.permissions = new Permissions({
      path: folder,
      privatePaths: sandbox.privatePaths,
      covers: (paths) => snapshots.covers(folder, paths),
      mode: () => chats.get(machine.record.chat).modeIn(machine.record.checkout),
      rules: () => [...machine.record.rules, ...rules.of(project.path)],
      beforeWrite: () => this.beforeWrite(),
      concealed: () => deps.boundary(),
      unsaved: async () => (this.actingTurn()?.trace.snapshotError ? undefined : snapshots.unsaved(folder)),
    });
  }

  async judge(call: ToolCall, grants?: Grant[]): Promise<Verdict> {
    const { machine, snapshots } = this.deps;
    const turn = this.actingTurn();
    if (call.schedule && turn?.origin.kind !== 'desk') return this.proposeSchedule(call.schedule, call.id, turn);
    const verdict = await this.permissions.gate(turn?.policy ?? OUTSIDE_A_TURN, call, grants);
    if (turn && call.sandbox === 'inside' && verdict.kind !== 'deny') await this.keepSpares(turn);
    // The agent may not have heard of a stop yet, and one may have come while the snapshot was taken.
    const stopped = machine.record.turns.some((other) => other.id === turn?.id && needsInterrupt(other));
    if (stopped) return { kind: 'deny', reason: prompt('stopped') };
    // The chat went to `sandbox` mode during this turn, and its agent has a sandbox only from its launch.
    if (verdict.kind === 'needs-outside' && call.sandbox === 'off' && this.deps.relaunchTurn())
      return { kind: 'deny', reason: prompt('stopped') };
    if (verdict.kind !== 'deny') this.arrangePlaceholders(call);
    if (turn && call.kind === 'edit' && verdict.kind !== 'deny') {
      snapshots.expectEdit(machine.record.checkout.folder, turn.id, call);
    }
    return verdict;
  }

  /** Why a call that was put to a person can no longer be allowed, if the chat has since gone to `plan`. */
  refusal({ kind }: ToolCall): string | undefined {
    const policy = this.permissions.limit(this.actingTurn()?.policy ?? OUTSIDE_A_TURN);
    return policy.kind === 'read-only' && kind !== 'read' && kind !== 'fetch' ? prompt('denied-read-only') : undefined;
  }

  /** Takes the current turn's first snapshot, once. */
  beforeWrite(): Promise<void> {
    const turn = currentTurn(this.deps.machine.record);
    if (!turn || turn.trace.before) return Promise.resolve();
    if (this.baseline?.turn !== turn.id) this.baseline = { turn: turn.id, taken: this.takeBaseline(turn.id) };
    return this.baseline.taken;
  }

  /** An edit, or a command outside the sandbox, may have written a protected name. */
  callEnded(): void {
    this.deps.sandbox.revealWritten(this.deps.machine.record.checkout.folder);
  }

  /** Keeps what an edit tool wrote, so that an undo can tell its lines from anyone else's. */
  noteEdit(attempt: string, call: ToolCall): void {
    const { machine, snapshots } = this.deps;
    const turn = machine.record.turns.find((other) => attemptId(other) === attempt);
    if (!turn || turn.trace.finishedCalls.includes(call.id)) return;
    snapshots.noteEdit(machine.record.checkout.folder, turn.id, call);
  }

  /** An agent's own schedule would end with its session, so in every mode a preview of larkmux's takes its place. */
  private async proposeSchedule(call: WantedSchedule['call'], id: string, turn?: Turn): Promise<Verdict> {
    const { chat, checkout, agent } = this.deps.machine.record;
    if (turn && needsInterrupt(turn)) return { kind: 'deny', reason: prompt('stopped') };
    const cause = turn ? `${turn.id}/${JSON.stringify(call)}` : id;
    const wanted = { cause, chat, project: checkout.project, agent, asker: turn?.asker, replyTo: turn?.replyTo, call };
    return { kind: 'deny', reason: await this.deps.schedulePreviews.replaceCall(wanted) };
  }

  private arrangePlaceholders({ kind, sandbox: place, paths }: ToolCall): void {
    const { sandbox, machine } = this.deps;
    const { folder } = machine.record.checkout;
    const edited = kind === 'edit' ? paths.filter((path) => hasRunsLaterName(relative(folder, path))) : [];
    if (place === 'inside') sandbox.expectPlaceholders(folder);
    else if (place || edited.length > 0) sandbox.liftPlaceholders(folder, edited);
  }

  private actingTurn(): Turn | undefined {
    const { record } = this.deps.machine;
    return currentTurn(record) ?? record.turns.find(({ phase }) => phase.state === 'ended');
  }

  /** Once for each turn, since a sandboxed command can destroy what its snapshot leaves out. */
  private keepSpares({ id: turn, replyTo }: Turn): Promise<void> {
    const { id, chat, checkout } = this.deps.machine.record;
    if (this.spares?.turn !== turn)
      this.spares = { turn, kept: this.deps.spares.keep(id, { chat, replyTo, folder: checkout.folder }) };
    return this.spares.kept;
  }

  private async takeBaseline(turn: string): Promise<void> {
    const { machine, snapshots, chats, log } = this.deps;
    const { checkout, name, chat } = machine.record;
    try {
      machine.dispatch({ type: 'snapshot', turn, before: await snapshots.take(checkout.folder) });
    } catch (err) {
      log.warn({ err, session: name }, 'could not take a snapshot');
      machine.dispatch({ type: 'snapshot', turn, error: explain(chats.get(chat).lang, err) });
    }
  }
}
