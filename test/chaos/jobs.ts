// A job is one piece of work that can be traced by its id: in the prompt, in the model's answer, and in a ledger
// file that its command appends to.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

export const promptOf = (job) => `Do job-${job.id}.`;
export const answerOf = (job) => `Finished answer-${job.id}.`;
export const commandOf = (job, part = 'command') => `echo job-${job.id}.${part} >> ledger.txt`;

export const jobIn = (jobs, text) => jobs.get([...text.matchAll(/job-(\w+)\./g)].at(-1)?.[1]);

/** A job that is a run: the agent's turn between two scripts, which last long enough to be cut off. */
export const planOf = (job) => ({
  goal: `Run job-${job.id}.`,
  action_queue: [
    { type: 'run_script', command: `sleep 0.2; ${commandOf(job, 'before')}; sleep 0.2` },
    { type: 'advance_step', message: promptOf(job) },
    { type: 'run_script', command: `sleep 0.2; ${commandOf(job, 'after')}; sleep 0.2` },
    { type: 'verify_artifact', path: 'ledger.txt' },
  ],
});

/** What has run for a job, in order: `before`, `command`, `after`. */
export function ledger(job) {
  const path = join(job.chat.project, 'ledger.txt');
  const lines = existsSync(path) ? readFileSync(path, 'utf8') : '';
  return [...lines.matchAll(new RegExp(`job-${job.id}\\.(\\w+)`, 'g'))].map(([, part]) => part);
}

export const timesRun = (job) => ledger(job).filter((part) => part === 'command').length;

/**
 * Plays a careful model. Given the job, it does it; told that it was interrupted, it first looks whether the command
 * has run. Each time it is given the job afresh is noted in `job.given`, with how often its conversation holds it.
 */
export const playModel = (jobs) => (request) => {
  const job = request.kind === 'side' ? undefined : jobIn(jobs, request.prompt);
  if (!job) return undefined;
  const continues = Boolean(request.toolResult ?? request.toolResults?.length);
  const recovering = request.prompt.includes('has been resumed') || request.prompt.includes('take it up again');
  if (!continues) job.reachedAt ??= request.receivedAt;
  if (!continues && !recovering) {
    const said = (request.body.messages ?? request.body.input).filter(({ role }) => role === 'user');
    const copies = JSON.stringify(said).split(JSON.stringify(request.prompt).slice(0, -1)).length - 1;
    job.given.push({ at: request.receivedAt, copies });
  }
  // Codex first tries a plain command in its read-only sandbox, and only sometimes asks when that fails.
  const tool = request.body.input ? '@@escalate' : '@@bash';
  // Hundreds of whole conversations would fill the memory.
  request.body = { tools: request.body.tools };
  const runs = job.decision && (continues || !recovering || timesRun(job) === 0);
  const steps = [runs && `${tool} ${commandOf(job)}`, `@@sleep ${job.thinkMs}`, `@@say ${answerOf(job)}`];
  return steps.filter(Boolean).join(' ;; ');
};
