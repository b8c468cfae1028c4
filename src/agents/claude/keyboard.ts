// The user's own settings that change what keys do in the input box.

import { join } from 'node:path';
import * as z from 'zod';
import type { Env } from '../../env.ts';
import { readJson } from '../files.ts';
import { homeOf, settingsOf, stateFileOf } from './home.ts';

const Keybindings = z.object({
  bindings: z.array(z.object({ context: z.string(), bindings: z.record(z.string(), z.unknown()) })),
});

const State = z.object({ editorMode: z.string().optional() });

/** Whether the user has given Enter another job than submitting. */
export function isEnterRebound(env: Env): boolean {
  const blocks = readJson(join(homeOf(env), 'keybindings.json'), Keybindings)?.bindings ?? [];
  const enter = blocks
    .filter(({ context }) => context === 'Chat')
    .flatMap(({ bindings }) => Object.entries(bindings))
    .findLast(([key]) => /^(enter|return)$/i.test(key.trim()));
  return enter !== undefined && enter[1] !== 'chat:submit';
}

/** Older versions kept the setting in `.claude.json`. */
export function usesVim(env: Env, cwd: string): boolean {
  const chosen = settingsOf(env, cwd).findLast(({ editorMode }) => editorMode);
  return (chosen ?? readJson(stateFileOf(env), State))?.editorMode === 'vim';
}
