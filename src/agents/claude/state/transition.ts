import { produce } from 'immer';
import type { Answer, Ask, Prompt, Tokens, ToolCall } from '../../agent.ts';
import type { Status } from '../home.ts';
import type { Hook } from '../hooks.ts';
import type { Counted, Reading } from '../transcripts.ts';
import { type HookEvent, hookHeard } from './hook-events.ts';
import { endJob, isCancelled, jobById, mute, outputsRead, running } from './jobs.ts';
import { closeDialog, type Look, looked, showNotice } from './looks.ts';
import { transcriptRead } from './messages.ts';
import { type AgentJob, emptyNotes, type Notes, type OpenCall } from './notes.ts';
import { answered, claim, dropCalls, hungUp, raise } from './requests.ts';
import { type DriverEffect, type DriverState, type DriverStep, emit, initialState } from './state.ts';
import { end, endAnswered, turnAtWork } from './turns.ts';

export type DriverEvent =
  // What the program does.
  | ({ type: 'hook' } & HookEvent)
  | ({ type: 'looked' } & Look)
  | ({ type: 'transcript-read' } & Reading)
  | { type: 'outputs-read'; tails: Record<string, string> }
  | { type: 'usage-read'; path: string; tokens: Tokens; counted: Counted }
  // A tool call, from the gate to a person's answer.
  | { type: 'at-gate'; hook: Hook; status?: Status }
  | { type: 'passed-gate'; call: ToolCall; open: OpenCall }
  | { type: 'claimed'; request: string; call: OpenCall; status?: Status }
  | { type: 'raised'; request: string; ask: Ask }
  | { type: 'answered'; request: string; answer: Answer }
  | { type: 'hung-up'; request: string }
  // What the driver does. `sending` comes just before a prompt's Enter, and `unsent` if that was never pressed.
  | { type: 'sending'; prompt: Prompt }
  | { type: 'unsent' }
  | { type: 'held-up'; turn: string; notice: string }
  | { type: 'steering' }
  | { type: 'not-steered' }
  | { type: 'interrupting'; turn: string }
  | { type: 'interrupted'; turn: string }
  | { type: 'stopping-jobs'; ids: string[] }
  | { type: 'stopped-jobs'; ids: string[] }
  | { type: 'commands-loaded'; commands: string[] }
  | { type: 'dialog-closed' }
  // The program's life. After `relaunching` the conversation goes on; after `closed` the session takes over.
  | { type: 'found-dead' }
  | { type: 'died' }
  | { type: 'relaunching' }
  | { type: 'launched'; program: NonNullable<Notes['program']> }
  | { type: 'closed' };

type Handler<Event> = (step: DriverStep, event: Event) => void;

/** What each event does. */
const HANDLERS: { [Type in DriverEvent['type']]: Handler<Extract<DriverEvent, { type: Type }>> } = {
  hook: hookHeard,
  looked,
  'transcript-read': transcriptRead,
  'outputs-read': (step, { tails }) => outputsRead(step, tails),
  'usage-read': (step, { path, tokens, counted }) => usageRead(step, path, tokens, counted),

  'at-gate': (step, { hook, status }) => atGate(step, hook, status),
  'passed-gate': (step, { call, open }) => passedGate(step, call, open),
  claimed: (step, { request, call, status }) => claim(step, request, call, status),
  raised: (step, { request, ask }) => raise(step, request, ask),
  answered: (step, { request, answer }) => answered(step, request, answer),
  'hung-up': (step, { request }) => hungUp(step, request),

  sending: (step, { prompt }) => sending(step, prompt),
  unsent({ notes }) {
    if (notes.turn?.phase === 'sent') notes.turn = undefined;
  },
  'held-up': (step, { turn, notice }) => showNotice(step, turn, 'busy', notice),
  steering({ notes: { turn }, live, now }) {
    // Text that misses the last tool result runs afterwards, with a stop of its own.
    if (turn) Object.assign(turn, { steered: 'typed', waitsForIdle: true });
    live.lastEventAt = now;
  },
  'not-steered'({ notes: { turn } }) {
    if (turn) turn.steered = 'taken';
  },
  interrupting: ({ live }, { turn }) => Object.assign(live, { interrupting: turn }),
  interrupted(step, { turn }) {
    if (step.notes.turn?.id === turn) end(step, { kind: 'stopped' });
  },
  'stopping-jobs'(step, { ids }) {
    mute(step, ids);
    dropCalls(step, ({ agent = '' }) => ids.includes(agent));
  },
  'stopped-jobs'(step, { ids }) {
    for (const job of running(step.notes)) if (ids.includes(job.id)) endJob(step, job, { kind: 'stopped' });
  },
  'commands-loaded': ({ notes }, { commands }) => Object.assign(notes, { commands }),
  'dialog-closed': closeDialog,

  // The session knows best which conversation is meant, unless the spool says that it changed meanwhile.
  'found-dead': ({ notes }) => Object.assign(notes, { conversation: undefined }),
  died,
  relaunching,
  launched({ notes, live, now }, { program }) {
    notes.program = program;
    live.lastEventAt = now;
  },
  closed,
};

/** The only way in which the driver's state changes. It reads no clock, file or screen. */
export function transition(
  state: DriverState,
  event: DriverEvent,
  now: number,
): { state: DriverState; effects: DriverEffect[] } {
  const handle = HANDLERS[event.type] as Handler<DriverEvent>;
  const effects: DriverEffect[] = [];
  const next = produce(state, (draft) => {
    const step = { notes: draft.notes, live: draft.live, now, effects };
    handle(step, event);
    draft.notes = step.notes;
    draft.live = step.live;
  });
  return { state: next, effects };
}

/** Whether a call comes from an agent that was stopped, or that a stopped job has woken. */
export function isUnwanted({ turn, previous, mutedPrompt, jobs }: Notes, hook: Hook): boolean {
  if (hook.agent_id) return jobs.some(({ id, muted }) => id === hook.agent_id && muted);
  if (hook.prompt_id === mutedPrompt) return true;
  return !turn && Boolean(previous?.stopped) && previous?.promptId === hook.prompt_id;
}

function sending(step: DriverStep, { turn: id, text, policy, command }: Prompt): void {
  const { notes } = step;
  const sameAsJob = notes.jobs.find((job) => job.kind === 'wake-up' && job.title === text.trim())?.id;
  notes.turn = { id, phase: 'sent', policy: policy.kind, command, sameAsJob, promptIds: [], typedAtDesk: [] };
  if (notes.program) notes.program.auto = policy.kind === 'auto';
  step.live.lastEventAt = step.now;
}

function atGate(step: DriverStep, hook: Hook, status: Status | undefined): void {
  step.live.lastEventAt = step.now;
  // Between turns, an idle program's calls are its own housekeeping.
  if (!step.notes.turn && status === 'idle' && !jobById(step.notes, hook.agent_id)) return;
  const turn = turnAtWork(step, hook, hook.tool_use_id);
  if (turn && hook.hook_event_name === 'PreToolUse') turn.spoke = true;
}

function passedGate(step: DriverStep, call: ToolCall, open: OpenCall): void {
  const { turn, calls } = step.notes;
  calls[call.id] ??= open;
  if (!turn) return;
  turn.ranCommand ||= call.kind === 'command';
  // The end of a read shows only in a transcript, and a subagent's is not followed.
  if (!(open.subagent && call.name === 'Read')) emit(step, { turn: turn.id, type: 'tool', call });
}

function usageRead(step: DriverStep, path: string, tokens: Tokens, counted: Counted): void {
  const { turn, previous } = step.notes;
  const spender = turn && turn.phase !== 'sent' ? turn : previous;
  if (!spender) return;
  if (Object.values(tokens).some(Boolean)) emit(step, { turn: spender.id, type: 'usage', tokens });
  step.notes.counted[path] = counted;
}

/** A turn that only waited for the program to fall idle had its answer. */
function died(step: DriverStep): void {
  const { turn } = step.notes;
  if (turn?.phase === 'resting' && !turn.subagents && turn.steered !== 'typed') endAnswered(step);
  // The session gives up a dead program's wake-ups, so they must not come back when the conversation is resumed.
  for (const job of running(step.notes)) if (job.kind === 'wake-up') Object.assign(job, { muted: true, ended: true });
}

/** Claude Code takes up a conversation's cron wake-ups again when it resumes. Other jobs end with the process. */
function relaunching(step: DriverStep): void {
  closeDialog(step);
  const survives = (job: AgentJob): boolean => job.kind === 'wake-up' && !job.selfPaced;
  for (const job of running(step.notes)) if (!survives(job)) endJob(step, job, { kind: 'relaunched' });
  const { conversation, turn, taken, jobs } = step.notes;
  const wakeUps = jobs.filter(survives);
  Object.assign(step, initialState({ ...emptyNotes(), conversation, taken: turn ? undefined : taken, jobs: wakeUps }));
}

function closed(step: DriverStep): void {
  for (const job of running(step.notes)) Object.assign(job, { muted: true, ended: true });
  Object.assign(
    step,
    initialState({ ...emptyNotes(), jobs: step.notes.jobs.filter((job) => isCancelled(job) && !job.selfPaced) }),
  );
}
