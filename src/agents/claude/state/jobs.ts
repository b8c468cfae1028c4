// Background commands, subagents and wake-ups: how each is learnt of, and how it ends.
import * as z from 'zod';
import type { JobOutcome, ToolCall } from '../../agent.ts';
import type { Hook } from '../hooks.ts';
import type { AgentJob, Notes } from './notes.ts';
import { type DriverStep, emit } from './state.ts';

type Found = Omit<AgentJob, 'turn' | 'policy'>;
/** The turn that a job belongs to. */
type Cause = { id: string; policy?: string };

const REMEMBERED = 50;
/** Claude Code brings a wake-up that falls on the hour or the half hour forward, by up to this much. */
const EARLY_MS = 90_000;
const KINDS: Record<string, AgentJob['kind']> = {
  shell: 'command',
  monitor: 'command',
  subagent: 'subagent',
  workflow: 'subagent',
};
/** Claude Code's own last line in the output of a command that has ended. */
const LAST_LINE = /\n?\[(?:exited with code (-?\d+)|killed)\]\n?$/;

const text = z.string().optional();
const number = z.number().optional();
const Response = z
  .object({
    backgroundTaskId: text,
    backgroundOutputPath: text,
    taskId: text,
    task_id: text,
    agentId: text,
    isAsync: z.boolean().optional(),
    id: text,
    recurring: z.boolean().optional(),
    nextFireAt: number,
    scheduledFor: number,
  })
  .catch({});
const Input = z.object({ id: text, to: text, prompt: text, description: text, name: text }).catch({});

export const running = (notes: Notes): AgentJob[] => notes.jobs.filter((job) => !job.ended);

export const jobById = (notes: Notes, id: string | undefined): AgentJob | undefined =>
  notes.jobs.find((job) => job.id === id);

/** A turn's commands that have ended, and whose news Claude Code may still have queued for the agent. */
export const endedUnheard = ({ jobs }: Notes, turn: string): AgentJob[] =>
  jobs.filter((job) => job.turn === turn && job.kind === 'command' && job.ended && !job.notified && !job.muted);

export const isNotification = (prompt: string): boolean => prompt.startsWith('<task-notification>');

/** Text that is in the JSON of a prompt's hook if, and only if, this job raised the prompt. */
export function promptMarkersOf({ kind, id, title }: AgentJob): string[] {
  if (kind !== 'wake-up') return [`"prompt":"<task-notification>\\n<task-id>${id}</task-id>`];
  // Claude Code puts a text of its own in place of a prompt such as `<<autonomous-loop>>`.
  if (/^<<[\w.-]+>>$/.test(title)) return ['"prompt":"# Autonomous loop', '"prompt":"# /loop tick'];
  return [`"prompt":${JSON.stringify(title)}`];
}

/** The jobs that a prompt may come from. Of two wake-ups with one text, the one that is still wanted counts. */
export function possibleWakers(notes: Notes): AgentJob[] {
  const wanted = running(notes).filter((job) => job.kind === 'wake-up' && !job.muted);
  const lookalike = notes.turn?.phase === 'sent' ? jobById(notes, notes.turn.sameAsJob) : undefined;
  return notes.jobs.filter((job) => {
    if (job.kind !== 'wake-up') return true;
    if (job.title === lookalike?.title) return false;
    return job.muted ? !wanted.some(({ title }) => title === job.title) : !job.ended;
  });
}

/** The job that raised a prompt, if any did. It has ended, unless it can wake the agent again. */
export function jobThatRaised(step: DriverStep, prompt: string): AgentJob | undefined {
  const json = JSON.stringify({ prompt });
  const job = possibleWakers(step.notes).find((other) =>
    promptMarkersOf(other).some((marker) => json.includes(marker)),
  );
  const status = /<status>(\w+)/.exec(prompt)?.[1];
  if (job?.kind === 'wake-up') {
    if (!job.recurring) endJob(step, job, { kind: 'finished', ok: true });
  } else if (job && status) {
    const code = /exit (?:code )?(\d+)\)?<\/summary>/.exec(prompt)?.[1];
    const exitCode = code ? Number(code) : undefined;
    const output = step.live.outputs[job.id];
    job.notified = true;
    if (status === 'killed') endJob(step, job, { kind: 'stopped' });
    else endJob(step, job, { kind: 'finished', ok: status === 'completed', exitCode, output });
  }
  return job;
}

/** Follows what a successful tool call did to the jobs, and gives the one that it started. */
export function jobsAfterCall(step: DriverStep, cause: Cause, hook: Hook, call: ToolCall): AgentJob | undefined {
  const response = Response.parse(hook.tool_response);
  const input = Input.parse(hook.tool_input);
  const ended = { TaskStop: response.task_id, CronDelete: input.id }[call.name];
  const stopped = jobById(step.notes, ended);
  if (stopped) endJob(step, stopped, { kind: 'stopped' });
  const resumed = call.name === 'SendMessage' ? jobById(step.notes, input.to) : undefined;
  if (resumed) resumed.muted = false;
  const found = startedBy(call, input, response);
  return found && startJob(step, cause, { ...found, agent: hook.agent_id }, call.id);
}

function startedBy(
  call: ToolCall,
  input: z.infer<typeof Input>,
  response: z.infer<typeof Response>,
): Found | undefined {
  const { backgroundTaskId, backgroundOutputPath, taskId, agentId, id, recurring } = response;
  const command = call.kind === 'command' && (backgroundTaskId ?? taskId);
  if (command) return { id: command, kind: 'command', title: call.detail, output: backgroundOutputPath };
  const subagent = call.name === 'Workflow' ? taskId : response.isAsync && agentId;
  if (subagent) return { id: subagent, kind: 'subagent', title: input.description ?? input.name ?? call.name };
  const title = input.prompt ?? '';
  if (call.name === 'CronCreate' && id) return { id, kind: 'wake-up', title, dueAt: response.nextFireAt, recurring };
  if (call.name !== 'ScheduleWakeup' || !title || !response.scheduledFor) return undefined;
  return { id: call.id, kind: 'wake-up', title, dueAt: response.scheduledFor, selfPaced: true };
}

/** A stop lists all that runs or is scheduled, including what began before larkmux was listening. */
export function jobsAtStop(
  step: DriverStep,
  cause: Cause,
  { background_tasks: tasks, session_crons: crons = [] }: Hook,
): void {
  const { notes } = step;
  for (const { id, type, command, description } of tasks) {
    const kind = KINDS[type];
    if (kind && !jobById(notes, id)) startJob(step, cause, { id, kind, title: command ?? description });
  }
  const listed = crons.map(({ id, prompt, recurring, next_fire_at: dueAt }) => {
    const byTime = notes.jobs.findLast((job) => job.selfPaced && !recurring && isDueAbout(job, dueAt));
    const job = jobById(notes, id) ?? byTime;
    if (!job) return startJob(step, cause, { id, kind: 'wake-up', title: prompt, dueAt, recurring }).id;
    if (!job.selfPaced && job.dueAt !== dueAt && !job.ended) announce(step, Object.assign(job, { dueAt }));
    return job.id;
  });
  for (const job of notes.jobs) job.unlisted = !listed.includes(job.id) && !tasks.some(({ id }) => id === job.id);
}

const isDueAbout = ({ dueAt = 0 }: AgentJob, listedAt = 0): boolean =>
  listedAt <= dueAt && dueAt - listedAt <= EARLY_MS;

/** `tails` holds the end of each running command's output. */
export function outputsRead(step: DriverStep, tails: Record<string, string>): void {
  for (const job of running(step.notes)) {
    const tail = tails[job.id];
    if (tail === undefined) continue;
    const [lastLine, code] = LAST_LINE.exec(tail) ?? [];
    const output = tail.replace(LAST_LINE, '').trim();
    step.live.outputs[job.id] = output;
    if (code) endJob(step, job, { kind: 'finished', ok: code === '0', exitCode: Number(code), output });
    else if (lastLine) killed(step, job);
  }
}

/** A dying program kills its commands too. So unless the chat stopped the job, wait for the program to fall idle. */
function killed(step: DriverStep, job: AgentJob): void {
  if (job.muted) endJob(step, job, { kind: 'stopped' });
  else if (!job.unlisted) step.live.lastEventAt = step.now;
  job.unlisted = true;
}

/** The program is idle and has nothing queued, so these jobs were ended unreported: at the desk, or by the agent. */
export function endVanishedJobs(step: DriverStep): void {
  for (const job of running(step.notes).filter(hasVanished)) endJob(step, job, { kind: 'stopped' });
}

export const hasVanished = (job: AgentJob): boolean => Boolean(job.unlisted) || job.kind === 'subagent';

export function mute({ notes }: DriverStep, ids: string[]): void {
  for (const job of notes.jobs.filter(({ id }) => ids.includes(id))) {
    job.muted = true;
    // A subagent that has finished would be woken by its command's end, and would wake the main agent in turn.
    const owner = jobById(notes, job.agent);
    if (owner?.ended) owner.muted = true;
  }
}

export function endJob(step: DriverStep, job: AgentJob, outcome: JobOutcome): void {
  const { notes, live } = step;
  if (job.ended) return;
  emit(step, { type: 'job-ended', id: job.id, outcome: job.muted ? { kind: 'stopped' } : outcome });
  job.ended = true;
  delete live.outputs[job.id];
  const forgotten = notes.jobs.filter((other) => other.ended && !isCancelled(other)).slice(0, -REMEMBERED);
  if (forgotten.length > 0) notes.jobs = notes.jobs.filter((other) => !forgotten.includes(other));
}

/** Only the model can delete a wake-up, so one that was stopped from the chat stays, and is turned away each time. */
export const isCancelled = (job: AgentJob): boolean => job.kind === 'wake-up' && Boolean(job.muted) && !job.unlisted;

function startJob(step: DriverStep, cause: Cause, found: Found, call?: string): AgentJob {
  const known = jobById(step.notes, found.id);
  if (known) return Object.assign(known, found);
  const job = { ...found, turn: cause.id, policy: cause.policy };
  step.notes.jobs.push(job);
  announce(step, job, call);
  return job;
}

function announce(step: DriverStep, { id, kind, title, dueAt, turn }: AgentJob, call?: string): void {
  emit(step, { turn, type: 'job', job: { id, kind, title, dueAt }, call });
}
