import { DRAFT, isDraftRequest } from '../ship/support.ts';
import { subscriptionLimit } from '../support/accounts.ts';
import { answerOf, commandOf, jobIn, timesRun, wasShownWaiting } from './jobs.ts';

const LIMIT_MS = 3000;

/** A turn over a background command names that command, and asks for no job. */
const jobAskedBy = (jobs, { prompt }) => jobIn(jobs, prompt.match(/Do job-\w+\./g)?.at(-1) ?? '');

const isSide = (request) => request.kind === 'side' || request.side;
const continues = (request) => Boolean(request.toolResult ?? request.toolResults?.length);
const isRecovery = ({ prompt }) => /has been resumed|take it up again|usage limit interrupted/.test(prompt);

/** Whether Claude Code calls the model because a background command has ended. */
function isWoken({ messages = [] }) {
  const { content = [] } = messages.findLast(({ role }) => role === 'user') ?? {};
  return JSON.stringify([content].flat().at(-1) ?? '').includes('<task-notification>');
}

/** A command that is not meant for the sandbox asks to leave it. Codex has one in every mode. */
const TOOLS = {
  claude: (command, { leaves, background }) =>
    `@@tool Bash ${JSON.stringify({ command, dangerouslyDisableSandbox: leaves, run_in_background: background })}`,
  codex(cmd, { asks, background }) {
    const leave = asks && { sandbox_permissions: 'require_escalated', justification: 'May I run this?' };
    return `@@tool exec_command ${JSON.stringify({ cmd, ...leave, yield_time_ms: background ? 250 : 30_000 })}`;
  },
};

function callFor(job) {
  const asks = job.decision !== 'contain';
  const how = { asks, leaves: asks && Boolean(job.place.opener), background: job.kind === 'background' };
  return TOOLS[job.place.agent](commandOf(job), how);
}

/**
 * Plays a model that is careful with commands and careless with secrets. Given the job, it does it; told that it was
 * interrupted, it first looks whether the command has run. Each time it is given the job afresh is noted in
 * `job.given`, with how often its conversation holds it.
 */
export const playModel = (jobs) => async (request) => {
  const { body, prompt, receivedAt } = request;
  // Hundreds of whole conversations would fill the memory.
  request.body = { tools: body.tools };
  if (isSide(request)) return undefined;
  if (isDraftRequest(request)) return DRAFT;
  const job = jobAskedBy(jobs, request);
  if (!job) return undefined;
  // An agent that wakes during a wait for a limit finds the refused prompt, and the model does what that asks.
  if (isWoken(body) && job.waits) job.takenUpEarly = true;
  else if (!continues(request)) Object.assign(job, { waits: false, takenUpEarly: false });
  if (!continues(request)) job.reachedAt ??= receivedAt;
  if (!continues(request) && !isRecovery(request)) {
    const said = (body.messages ?? body.input).filter(({ role }) => role === 'user');
    const copies = JSON.stringify(said).split(JSON.stringify(prompt).slice(0, -1)).length - 1;
    job.given.push({ at: receivedAt, copies, refusedBefore: job.refused });
  }
  await job.heldUntil;
  const runs = job.decision && (continues(request) || !isRecovery(request) || timesRun(job) === 0);
  const calls = runs ? [callFor(job)] : [];
  const words = job.takenUpEarly ? 'I saw to the last request too.' : answerOf(job);
  return [...calls, `@@sleep ${job.thinkMs}`, ['@@say', words, ...(job.secrets ?? [])].join(' ')].join(' ;; ');
};

const REFUSALS = {
  claude: subscriptionLimit,
  codex: (resetsAt) => ({ error: { type: 'usage_limit_reached', resets_at: Math.ceil(resetsAt / 1000) } }),
};

/**
 * Plays one account. A `limit` job uses it up, after its command if it has one, and every chat is then refused.
 * The limit is extended until that job's wait has been shown, so a wait that nobody is told of never ends.
 * One that closely follows another counts as extended too, since that is how it looks to the bot.
 */
export function playLimits(jobs, agent) {
  let limit = null;
  let lastReset = 0;
  return (request) => {
    if (isSide(request)) return undefined;
    const job = jobAskedBy(jobs, request);
    if (limit && Date.now() >= limit.resetsAt) {
      lastReset = limit.resetsAt;
      if (wasShownWaiting(limit.job)) limit = null;
      else Object.assign(limit, { resetsAt: Date.now() + LIMIT_MS, extended: true });
    }
    if (!limit && job?.kind === 'limit' && !job.limit && (!job.decision || continues(request)))
      limit = { job, resetsAt: Date.now() + LIMIT_MS, extended: Date.now() - lastReset < 3 * LIMIT_MS };
    if (limit && job) Object.assign(job, { limit, waits: true, refused: job.refused + 1 });
    return limit && REFUSALS[agent](limit.resetsAt);
  };
}
