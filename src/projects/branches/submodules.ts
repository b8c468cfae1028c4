import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Config } from '../../config.ts';
import { answeredNo, git } from '../git.ts';
import { isRepository } from '../paths.ts';
import { splitNul } from '../snapshots/names.ts';

/** Checks out the submodules that the project has checked out, from its copies. Resolves to those that failed. */
export async function copySubmodules(config: Config, from: string, to: string): Promise<string[]> {
  if (!existsSync(join(to, '.gitmodules'))) return [];
  const list = ['config', '-z', '--file', '.gitmodules', '--get-regexp', '^submodule\\..*\\.path$'];
  const missing: string[] = [];
  for (const entry of splitNul((await git(config, list, { cwd: to }).catch(answeredNo)) ?? '')) {
    const [key = '', path = ''] = entry.split('\n');
    if (!isRepository(join(from, path))) continue;
    const submodule = (settings: string[], ...args: string[]): Promise<string> =>
      git(config, [...settings, 'submodule', '--quiet', ...args, '--', path], { cwd: to });
    // From a URL git copies the objects. From a path it would hard-link them to the project's.
    const url = `${key.replace(/path$/, 'url')}=${pathToFileURL(join(from, path))}`;
    try {
      await submodule([], 'init');
      await submodule(['-c', 'protocol.file.allow=always', '-c', url], 'update', '--checkout');
      await submodule([], 'sync');
      // The project has this commit, so it must not count as work that exists only on the branch.
      await git(config, ['update-ref', 'refs/remotes/project/start', 'HEAD'], { cwd: join(to, path) });
      const nested = await copySubmodules(config, join(from, path), join(to, path));
      missing.push(...nested.map((inner) => join(path, inner)));
    } catch {
      // Half a checkout would look as if its files had been deleted, and could fetch only from the project's copy.
      await submodule([], 'sync').catch(answeredNo);
      await submodule([], 'deinit', '--force').catch(answeredNo);
      missing.push(path);
    }
  }
  return missing;
}
