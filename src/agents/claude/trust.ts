import { mkdirSync, readFileSync, rmdirSync } from 'node:fs';
import type { Env } from '../../env.ts';
import { realPath } from '../../projects/paths.ts';
import { replaceFile } from '../../store/replace-file.ts';
import { upToRepository } from '../files.ts';
import { stateFileOf, trusts } from './home.ts';

/**
 * Records what a Yes to the trust question would, which saves the half second that the dialog takes.
 * If Claude Code is writing the file itself, this does nothing. The question then comes, and is answered on the screen.
 */
export function extendTrust(env: Env, original: string, copy: string): void {
  if (trusts(env, copy) || !upToRepository(original).some((folder) => trusts(env, folder))) return;
  const path = stateFileOf(env);
  // Claude Code takes the same lock. `mkdirSync` returns nothing if the folder was there already.
  if (!mkdirSync(`${path}.lock`, { recursive: true })) return;
  try {
    const saved = JSON.parse(readFileSync(path, 'utf8'));
    saved.projects[copy] = { ...saved.projects[copy], hasTrustDialogAccepted: true };
    replaceFile(realPath(path), JSON.stringify(saved, null, 2), { synced: true });
  } finally {
    rmdirSync(`${path}.lock`);
  }
}
