// A job is one piece of work that can be traced by its id: in the prompt, in the model's answer, and in a ledger
// file that its command appends to.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

export const promptOf = (job) => `Do job-${job.id}.`;
export const answerOf = (job) => `Finished answer-${job.id}.`;
export const commandOf = (job) => `echo job-${job.id}. >> ledger.txt`;

export const jobIn = (jobs, text) => jobs.get([...text.matchAll(/job-(\w+)\./g)].at(-1)?.[1]);

/** The ids of the jobs whose commands have run in a project, in order. */
export function ledger(project) {
  const path = join(project, 'ledger.txt');
  return existsSync(path) ? [...readFileSync(path, 'utf8').matchAll(/job-(\w+)\./g)].map(([, id]) => id) : [];
}

export const timesRun = (job) => ledger(job.project).filter((id) => id === job.id).length;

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
  // Hundreds of whole conversations would fill the memory.
  request.body = { tools: request.body.tools };
  const runs = job.decision && (continues || !recovering || timesRun(job) === 0);
  const steps = [runs && `@@bash ${commandOf(job)}`, `@@sleep ${job.thinkMs}`, `@@say ${answerOf(job)}`];
  return steps.filter(Boolean).join(' ;; ');
};
