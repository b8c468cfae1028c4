import { existsSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { REPO } from './sandbox.ts';

/** Private to one run, so that it neither needs nor disturbs `dist/`. */
export const buildFolder = () => join(REPO, `.build-${process.pid}`);

export const removeBuild = (folder) => rm(folder, { recursive: true, force: true });

/** Builds the program unless the folder already holds it, and returns the path of `larkmux.js`. */
export async function build(folder) {
  if (!existsSync(folder)) {
    // Test workers may get here together: each builds apart, and the first to finish wins.
    const draft = `${folder}-${process.pid}`;
    await execa(process.execPath, ['--import', 'tsx', 'scripts/build.ts', draft], { cwd: REPO });
    await rename(draft, folder).catch(() => removeBuild(draft));
  }
  return join(folder, 'larkmux.js');
}
