import { text as readAll } from 'node:stream/consumers';
import type { TaskStatus } from '../workflows/runs/status.ts';
import { callBot, caller } from './control.ts';
import { CliError, EXIT } from './exit.ts';

export interface TaskOptions {
  json?: boolean;
  chat?: string;
  run?: string;
  wait?: boolean;
  suggest?: string;
}

type Answer = TaskStatus & { promise?: boolean; size?: string };

const STATE_CODES: Partial<Record<TaskStatus['status'], number>> = {
  blocked: EXIT.blocked,
  stale: EXIT.blocked,
  'waiting-user': EXIT.waiting,
  paused: EXIT.waiting,
  cancelled: EXIT.failed,
};

function describe(answer: Answer): string {
  const { id, goal, status, verification_status: verdict, check } = answer;
  if (!id) return answer.promise === false ? 'Not a promise.' : 'No run.';
  return [
    answer.size && `A ${answer.size} promise.`,
    `${id}  ${status}${verdict ? `, ${verdict}` : ''}  ${goal}`,
    status === 'waiting-user' && `  waits for a person in ${answer.chat}`,
    answer.blocker && `  blocker: ${answer.blocker}\n  suggestion: ${answer.recovery_suggestion}`,
    answer.failure && `  failure: ${answer.failure}`,
    answer.next_action_hint && `  next: ${answer.next_action_hint} (${answer.queue_len} to go)`,
    check && `  check ${check.ok ? 'passed' : 'failed'}: ${check.command}`,
  ]
    .filter(Boolean)
    .join('\n');
}

export async function callTask(name: string, { json, ...options }: TaskOptions, fields: object): Promise<void> {
  const answer = await callBot<Answer | Answer[]>(`task/${name}`, { ...caller(), ...options, ...fields });
  const all = [answer].flat();
  console.log(json ? JSON.stringify(answer) : all.map(describe).join('\n') || 'None.');
  // Only these calls exit by the run's state. The others exit with 0 once the bot has accepted them.
  const decisive = options.wait || ['status', 'watchdog', 'complete'].includes(name) ? all[0] : undefined;
  if (!decisive) return;
  const hasFailed = decisive.failure !== undefined || decisive.check?.ok === false;
  process.exitCode = hasFailed ? EXIT.failed : (STATE_CODES[decisive.status] ?? EXIT.ok);
}

async function readPlan(source: string): Promise<unknown> {
  const json = source === '-' ? await readAll(process.stdin) : source;
  try {
    return JSON.parse(json.replace(/^\uFEFF/, ''));
  } catch (error) {
    const why = (error as Error).message;
    throw new CliError(`the plan is not JSON (${why}). For a file: larkmux task plan - < plan.json`, EXIT.usage);
  }
}

export async function startPlan(source: string, options: TaskOptions): Promise<void> {
  await callTask('plan', options, { plan: await readPlan(source) });
}
