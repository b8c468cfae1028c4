import { codexWords } from '../../../cards/codex.ts';
import { prompt } from '../../assets.ts';
import type { Env } from '../../env.ts';
import type { Prompt, SlashCommand } from '../agent.ts';
import { withBuiltIn } from '../skills.ts';
import { skills } from './program.ts';

/** Codex has these only in its terminal. Sent as prompts, they run in the chat's mode like any other turn. */
const BUILT_IN = ['init', 'review'];

export const commandsIn = (env: Env, cwd: string): SlashCommand[] => withBuiltIn(skills(env, cwd), BUILT_IN);

/** A prompt as Codex is to read it. */
export function wordsOf({ text, command }: Prompt, env: Env, cwd: string): string {
  if (!command) return text;
  const isBuiltIn = BUILT_IN.includes(command) && !skills(env, cwd).some(({ name }) => name === command);
  return (isBuiltIn ? prompt(`codex-${command}`, { text }) : `$${command} ${text}`).trim();
}

export function compaction({ text }: Prompt): [method: string, params: object] {
  if (text) throw codexWords.refusal((t) => t.compactAlone);
  return ['thread/compact/start', {}];
}
