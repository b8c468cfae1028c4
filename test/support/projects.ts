import { join } from 'node:path';
import { writeFiles } from './sandbox.ts';

const GSD_INSTALLERS = {
  'gsd-core': ['gsd-core'],
  'get-shit-done-cc': ['get-shit-done-cc', '--no-sdk'],
};

/**
 * Makes a project folder in the workspace, as a user who already had one would, and returns its path.
 * `git` commits the files; `gsd` is true or an installer's name; `trusted: false` leaves the trust question open.
 */
export async function makeProject(sandbox, name, { files = {}, git = false, gsd = false, trusted = true } = {}) {
  const cwd = writeFiles(join(sandbox.workspace, name), files);
  if (git) {
    await sandbox.run('git', ['init', '--quiet'], { cwd });
    await sandbox.run('git', ['add', '--all'], { cwd });
    await sandbox.run('git', ['commit', '--quiet', '--allow-empty', '--message', 'Start'], { cwd });
  }
  if (gsd) {
    const [installer, ...flags] = GSD_INSTALLERS[gsd === true ? 'gsd-core' : gsd];
    await sandbox.run(installer, ['--claude', '--local', ...flags], { cwd, stdin: 'ignore' });
  }
  if (trusted) await sandbox.trust(cwd);
  return cwd;
}
