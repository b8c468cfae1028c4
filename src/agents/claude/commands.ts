import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { prompt } from '../../assets.ts';
import { gitFolders, repositoryAround } from '../../permissions/sandbox/git-folders.ts';
import type { Launch, Prompt, SlashCommand } from '../agent.ts';
import { readJson, upToRepository } from '../files.ts';
import { type CommandFile, commandsIn, distinct, skillsIn, withBuiltIn } from '../skills.ts';
import { homeOf, settingsOf } from './home.ts';

const InstalledPlugins = z.object({
  plugins: z.record(z.string(), z.array(z.object({ installPath: z.string() }))),
});

/** Claude Code's own that are prompts or reports. Its others open dialogs or change settings, and stay at the desk. */
const BUILT_IN = ['init', 'review', 'code-review', 'security-review', 'simplify', 'context'];

/** What a person can run with a slash: the user's, the project's, those of enabled plugins, then built-in ones. */
export function installedCommands(env: Record<string, string>, cwd: string): SlashCommand[] {
  const all = commandFiles(env, cwd);
  return withBuiltIn(distinct(all.filter(({ fields }) => fields['user-invocable'] !== 'false')), BUILT_IN);
}

/** The built-in `/security-review` compares with `origin/HEAD` and fails without it, so it is then asked for in words. */
export function runnable(wanted: Prompt, { env, cwd }: Pick<Launch, 'env' | 'cwd'>): Prompt {
  if (wanted.command !== 'security-review') return wanted;
  const git = gitFolders(repositoryAround(cwd) ?? cwd).at(-1);
  const isOwn = commandFiles(env, cwd).some(({ name }) => name === wanted.command);
  if (!git || isOwn || existsSync(join(git, 'refs/remotes/origin/HEAD'))) return wanted;
  return { ...wanted, command: undefined, text: prompt('security-review', { text: wanted.text }).trim() };
}

function commandFiles(env: Record<string, string>, cwd: string): CommandFile[] {
  const folders = [homeOf(env), ...upToRepository(cwd).map((folder) => join(folder, '.claude'))];
  return [...folders.flatMap(commandsOf), ...pluginCommands(env, cwd)];
}

const commandsOf = (folder: string): CommandFile[] => [
  ...skillsIn(join(folder, 'skills')),
  ...commandsIn(join(folder, 'commands')),
];

function pluginCommands(env: Record<string, string>, cwd: string): CommandFile[] {
  const installed = readJson(join(homeOf(env), 'plugins', 'installed_plugins.json'), InstalledPlugins)?.plugins ?? {};
  const settings = settingsOf(env, cwd);
  return Object.entries(installed).flatMap(([id, [install]]) => {
    const enabled = settings.map((file) => file.enabledPlugins?.[id]).findLast((value) => value !== undefined);
    if (!enabled || !install) return [];
    return commandsOf(install.installPath).map((file) => ({ ...file, name: `${id.split('@')[0]}:${file.name}` }));
  });
}
