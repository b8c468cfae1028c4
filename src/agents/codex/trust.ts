import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Env } from '../../env.ts';
import { upToRepository } from '../files.ts';
import { codexHome, trustIn } from './config.ts';

/** Records what a Yes to the trust question would. Trust only makes Codex read `.codex`, so without one it is left. */
export function extendTrust(env: Env, original: string, copy: string): void {
  const path = join(codexHome(env), 'config.toml');
  const folders = upToRepository(original);
  if (!existsSync(path) || !folders.some((folder) => existsSync(join(folder, '.codex')))) return;
  const text = readFileSync(path, 'utf8');
  const projects = trustIn(text);
  if (projects[copy] || folders.map((folder) => projects[folder]?.trust_level).find(Boolean) !== 'trusted') return;
  const entry = `\n[projects.${JSON.stringify(copy)}]\ntrust_level = "trusted"\n`;
  // This throws, before any harm is done, if the file is written in a way that the entry would break.
  trustIn(text + entry);
  appendFileSync(path, entry);
}
