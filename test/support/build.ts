import { existsSync, rmSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { REPO } from './sandbox.ts';

/** Private to one run, so that it neither needs nor disturbs `dist/`. A pid alone could be an earlier run's. */
export const buildFolder = () => join(REPO, `.build-${process.pid}-${Math.round(performance.timeOrigin)}`);

export const removeBuild = (folder) => rm(folder, { recursive: true, force: true });

/** Builds the program unless the folder already holds it, and returns the path of `larkmux.js`. */
export async function build(folder) {
  if (!existsSync(folder)) {
    // Test workers may get here together: each builds apart, and the first to finish wins.
    const draft = `${folder}-${process.pid}`;
    try {
      await execa(process.execPath, ['--import', 'tsx', 'scripts/build.ts', draft], { cwd: REPO });
      await rename(draft, folder).catch(() => {});
    } finally {
      await removeBuild(draft);
    }
  }
  return join(folder, 'larkmux.js');
}

/** Builds the program for a script. However that ends, Ctrl-C included, the build and its sandboxes go with it. */
export function buildForScript() {
  process.once('exit', () => rmSync(buildFolder(), { recursive: true, force: true }));
  for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => process.exit(1));
  return build(buildFolder());
}
