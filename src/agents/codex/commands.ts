import { prompt } from '../../assets.ts';
import type { Env } from '../../env.ts';
import type { Prompt, SlashCommand } from '../agent.ts';
import { withBuiltIn } from '../skills.ts';
import { skills } from './program.ts';

/** Codex has these only in its terminal. Sent as prompts, they run in the chat's mode like any other turn. */
const BUILT_IN = ['init', 'review'];

export const commandsIn = (env: Env, cwd: string): SlashCommand[] => withBuiltIn(skills(env, cwd), BUILT_IN);

/** The text to send for a prompt. A command becomes a skill's `$name`, or a prompt that stands in for a built-in one. */
export function wordsOf({ text, command }: Prompt, env: Env, cwd: string): string {
  if (!command) return text;
  const isBuiltIn = BUILT_IN.includes(command) && !skills(env, cwd).some(({ name }) => name === command);
  return (isBuiltIn ? prompt(`codex-${command}`, { text }) : `$${command} ${text}`).trim();
}
