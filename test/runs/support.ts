import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { until } from '../support/until.ts';

export const script = (command, more = {}) => ({ type: 'run_script', command, ...more });
export const turn = (message) => ({ type: 'advance_step', message });

/** `larkmux task … --json`, as run by someone who names `chat`, or no chat at all. */
export function tasksOf(bot, chat = undefined, options = {}) {
  async function task(...args) {
    const named = chat && !['watchdog', 'dispatch'].includes(args[0]) ? ['--chat', chat.id] : [];
    const { stdout, stderr, exitCode } = await bot.cli(['task', ...args, ...named, '--json'], options);
    const answer = stdout ? JSON.parse(stdout) : {};
    return { ...(Array.isArray(answer) ? { runs: answer } : answer), stderr, exitCode };
  }
  task.plan = (goal, ...actions) => task('plan', JSON.stringify({ goal, action_queue: actions }));
  return task;
}

/** Confirms this run, whatever other cards still offer 确认. */
export const confirm = async (chat, { id }) => chat.click(await chat.waitFor({ text: id, button: '确认' }), '确认');

export const linesOf = (folder, file) =>
  existsSync(join(folder, file)) ? readFileSync(join(folder, file), 'utf8').trim().split('\n') : [];

/** The pid that a script has written to a file. */
export const pidIn = (folder, file) => until(() => Number(linesOf(folder, file)[0]), `a pid in ${file}`);
