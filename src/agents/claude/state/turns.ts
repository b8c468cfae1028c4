// How turns begin and end. One turn can span several of Claude Code's prompts, each with a stop of its own.
import type { Outcome } from '../../agent.ts';
import type { Hook } from '../hooks.ts';
import { unlessDone } from '../tasks.ts';
import { endedUnheard, isNotification, jobById, jobsAtStop, jobThatRaised } from './jobs.ts';
import { displayed, openingOf, sayAllBefore } from './messages.ts';
import type { AgentJob, AgentTurn } from './notes.ts';
import { dropCalls } from './requests.ts';
import { type DriverState, type DriverStep, emit } from './state.ts';

const RETRYABLE = ['rate_limit', 'overloaded', 'server_error'];
const NETWORK = /connect|timed out|timeout|network|socket|ECONN|ENOTFOUND|EAI_AGAIN/i;
const TOO_LONG = /prompt is too long|context limit reached/i;
const AWAITED_TASKS = ['subagent', 'workflow'];
const PAST_PROMPTS = 10;
/** The menu opens half a second after a subscription's limit, or later on a busy machine. */
const LIMIT_MENU_MS = 5000;

export function accept(step: DriverStep, turn: AgentTurn, promptId?: string): void {
  emit(step, { turn: turn.id, type: 'accepted' });
  carryOn(turn, promptId);
  step.notes.taken = turn.id;
}

/** A `UserPromptSubmit` hook: ours, a person's at the desk, or a job's. */
export function submitted(step: DriverStep, hook: Hook, key: string): void {
  const { notes } = step;
  const { turn } = notes;
  const { prompt, prompt_id: promptId } = hook;
  const job = jobThatRaised(step, prompt);
  const woken = job !== undefined || isNotification(prompt);
  const joined = turn?.promptIds.includes(promptId);
  if (woken && turn?.wokenBy && !turn.spoke && turn.phase === 'working') {
    carryOn(turn, promptId);
    if (turn.steered) turn.steered = 'taken';
    else if (!job?.muted) turn.wokenBy.push(prompt);
    return;
  }
  if (job?.muted) {
    if (!joined) notes.mutedPrompt = promptId;
    return;
  }
  notes.mutedPrompt = undefined;
  if (turn?.phase === 'sent') {
    if (woken) turn.waitsForIdle = true;
    else accept(step, turn, promptId);
  } else if (turn && (woken ? joined || expects(turn, job) : turn.steered === 'typed')) {
    carryOn(turn, promptId);
    turn.waitsForIdle ||= !joined;
    if (!woken) turn.steered = 'taken';
  } else if (turn && joined) {
    turn.typedAtDesk.push(prompt);
    turn.waitsForIdle = true;
  } else if (turn?.subagents) {
    turn.aside = { promptId, text: prompt };
  } else {
    endBeforeNext(step);
    if (woken) beginWoken(step, key, promptId, job).wokenBy = [prompt];
    else beginAtDesk(step, key, promptId, prompt);
  }
}

/** Whether a turn is still waiting for this job. A command that has not answered may run in a subagent of its own. */
const expects = (turn: AgentTurn, job: AgentJob | undefined): boolean =>
  Boolean(
    turn.subagents ||
      turn.steered ||
      (!job && turn.command && turn.answer === undefined) ||
      (job?.kind === 'command' && job.turn === turn.id && turn.phase === 'resting') ||
      (job ? job.kind === 'subagent' : turn.waitsForIdle),
  );

/** Whether nothing yet says who began the prompt that a hook of the main agent belongs to. */
export const isUnexplained = ({ notes, live }: DriverState, { prompt_id: id }: Hook): boolean =>
  !notes.turn &&
  !notes.shellInputs[id] &&
  ![notes.previous?.promptId, notes.mutedPrompt, ...live.pastPrompts].includes(id);

/** The turn that a hook's agent is working in, which may be a new one. None if it should not be working at all. */
export function turnAtWork(step: DriverStep, hook: Hook, key: string): AgentTurn | undefined {
  const { turn, previous, mutedPrompt, shellInputs } = step.notes;
  const { prompt_id: promptId } = hook;
  if (hook.agent_id) return turn ?? subagentWoke(step, hook, key);
  if (promptId === mutedPrompt) return undefined;
  if (turn?.phase === 'sent' || turn?.aside?.promptId === promptId) return turn;
  if (turn?.promptIds.includes(promptId)) return carryOn(turn, promptId);
  // Neither text that was queued at the desk nor a `!` command raises a hook when its prompt begins.
  const typed = turn?.typedAtDesk.splice(0).join('\n') || shellInputs[promptId];
  if (typed && turn?.subagents) return Object.assign(turn, { aside: { promptId, text: typed } });
  if (typed && promptId !== previous?.promptId) {
    endBeforeNext(step);
    return beginAtDesk(step, key, promptId, typed);
  }
  if (turn) return carryOn(turn, promptId);
  return previous?.stopped && previous.promptId === promptId ? undefined : beginWoken(step, key, promptId);
}

/** A `MessageDisplay` hook. It can come after its stop, so it never starts work again. */
export function textShown(step: DriverStep, hook: Hook, key: string): void {
  const { notes, live } = step;
  const { prompt_id: promptId } = hook;
  const known = notes.turn?.promptIds.includes(promptId);
  if (!known && (promptId === notes.previous?.promptId || live.pastPrompts.includes(promptId))) return;
  if (!notes.turn && !notes.shellInputs[promptId]) return;
  const turn = known ? notes.turn : turnAtWork(step, hook, key);
  if (!turn || turn.phase === 'sent' || turn.aside?.promptId === promptId) return;
  turn.spoke = true;
  displayed(step, turn, hook);
}

/** A `Stop` hook. */
export function stopped(step: DriverStep, hook: Hook, key: string): void {
  const turn = turnAtWork(step, hook, key);
  if (!turn) return;
  const answer = hook.last_assistant_message.trim();
  jobsAtStop(step, turn, hook);
  turn.subagents = hook.background_tasks.some(({ type }) => AWAITED_TASKS.includes(type));
  if (turn.aside?.promptId === hook.prompt_id) {
    reportDeskTurn(step, `desk-${key}`, turn.aside.text, { kind: 'answered', text: answer }, hook.prompt_id);
    turn.aside = undefined;
    return;
  }
  // The agent woke just before our prompt, which is queued behind this stop.
  if (turn.phase === 'sent') {
    turn.promptIds.push(hook.prompt_id);
    return;
  }
  turn.answer = answer || turn.answer || '';
  // A stop hook of the user's can make the agent carry on, and the result of a confined turn must cover that.
  turn.waitsForIdle ||= turn.subagents || turn.policy === 'read-only' || turn.policy === 'folder';
  // A command that ended during the agent's last words wakes it at once, and what it says then is the real answer.
  turn.waitsForIdle ||= endedUnheard(step.notes, turn.id).length > 0;
  if (turn.waitsForIdle) turn.phase = 'resting';
  else endAnswered(step);
}

/** A `StopFailure` hook. One that comes after the transcript has ended its turn is not about the next. */
export function failed(step: DriverStep, hook: Hook, key: string): void {
  const { prompt_id: promptId, error: kind, last_assistant_message: message } = hook;
  const isLate = step.live.pastPrompts.includes(promptId) || step.notes.previous?.promptId === promptId;
  if (hook.agent_id || (isLate && !step.notes.turn?.promptIds.includes(promptId))) return;
  const turn = turnAtWork(step, hook, key);
  if (turn?.phase === 'working') end(step, failure({ kind, message, resetsAt: turn.failure?.resetsAt }));
}

export function failure({ kind, message, resetsAt }: NonNullable<AgentTurn['failure']>): Outcome {
  const error = message || kind;
  const retryable = RETRYABLE.includes(kind) || (kind === 'unknown' && NETWORK.test(error));
  // A 403 is of the same kind, but is more often a used-up quota, which logging in would not mend.
  const login = kind === 'authentication_failed' && /\/login|\b401\b/.test(error) && !/\b403\b/.test(error);
  const cause = login ? 'login' : TOO_LONG.test(error) ? 'too-long' : undefined;
  return { kind: 'failed', error, retryable, resetsAt, ...(cause && { cause }) };
}

export function endAnswered(step: DriverStep): void {
  end(step, { kind: 'answered', text: step.notes.turn?.answer ?? '' });
}

export function end(step: DriverStep, outcome: Outcome): void {
  const { notes, live } = step;
  const { turn } = notes;
  if (!turn) return;
  const { id, policy, promptIds } = turn;
  const answer = outcome.kind === 'answered' ? outcome.text : undefined;
  const answerWasRead = sayAllBefore(step, id, promptIds, answer);
  dropCalls(step);
  if (turn.ranCommand) step.effects.push({ type: 'find-leftovers', turn: id });
  if (policy && live.planning) step.effects.push({ type: 'restore-mode' });
  emit(step, { turn: id, type: 'ended', outcome });
  // Claude Code joined these to the turn, so one answer serves both.
  if (turn.typedAtDesk.length > 0) reportDeskTurn(step, `desk-in-${id}`, turn.typedAtDesk.join('\n'), outcome);
  notes.turn = undefined;
  notes.previous = {
    id,
    policy,
    promptId: promptIds.at(-1),
    answer: answer && !answerWasRead ? openingOf(answer) : undefined,
    stopped: outcome.kind === 'stopped',
  };
  notes.tasks = unlessDone(notes.tasks);
  live.pastPrompts = [...live.pastPrompts, ...promptIds].slice(-PAST_PROMPTS);
  live.message = { lines: {} };
  live.displayed = {};
  live.planning = false;
  live.menuDueBy = outcome.kind === 'failed' && outcome.resetsAt ? step.now + LIMIT_MENU_MS : undefined;
}

/** Esc raises no hook, so a new prompt may be the first sign that the last one was stopped. */
function endBeforeNext(step: DriverStep): void {
  const { turn } = step.notes;
  if (turn?.phase === 'resting') endAnswered(step);
  else end(step, turn?.failure ? failure(turn.failure) : { kind: 'stopped' });
}

function carryOn(turn: AgentTurn, promptId: string | undefined): AgentTurn {
  turn.phase = 'working';
  if (promptId !== undefined && !turn.promptIds.includes(promptId)) turn.promptIds.push(promptId);
  return turn;
}

function beginAtDesk(step: DriverStep, key: string, promptId: string, text: string): AgentTurn {
  const turn: AgentTurn = { id: `desk-${key}`, phase: 'working', promptIds: [promptId], typedAtDesk: [] };
  emit(step, { turn: turn.id, type: 'desk', text });
  step.notes.turn = turn;
  return turn;
}

/** Nobody is known to be at the desk when the agent wakes, so the turn always has a policy. */
function beginWoken(step: DriverStep, key: string, promptId: string, job?: AgentJob): AgentTurn {
  const { notes } = step;
  const policy = (job ?? notes.previous)?.policy ?? 'ask';
  const turn: AgentTurn = { id: `woke-${key}`, phase: 'working', policy, promptIds: [promptId], typedAtDesk: [] };
  // A command that has just ended may have left processes behind.
  turn.ranCommand = job?.kind === 'command';
  emit(step, { turn: turn.id, type: 'woke', job: job?.id });
  notes.turn = turn;
  return turn;
}

/** A subagent can act between turns: when a command of its own ends, or after the main agent has failed. */
function subagentWoke(step: DriverStep, hook: Hook, key: string): AgentTurn | undefined {
  const { notes } = step;
  const subagent = jobById(notes, hook.agent_id);
  if (!subagent || subagent.muted) return undefined;
  const job = notes.jobs.findLast(({ agent, ended }) => agent === subagent.id && ended) ?? subagent;
  const turn = beginWoken(step, key, hook.prompt_id, job);
  return Object.assign(turn, { phase: 'resting', subagents: true, waitsForIdle: true });
}

/** A turn at the desk that ran inside another, and is over by the time it is reported. */
function reportDeskTurn(step: DriverStep, turn: string, text: string, outcome: Outcome, promptId?: string): void {
  emit(step, { turn, type: 'desk', text });
  if (promptId && outcome.kind === 'answered') {
    sayAllBefore(step, turn, [promptId], outcome.text);
    step.live.pastPrompts.push(promptId);
  }
  emit(step, { turn, type: 'ended', outcome });
}
