import { join } from 'node:path';
import type { Config } from '../../config.ts';

/** What git gets in the vault at `dir`. No HOME and no system settings: nothing of the user's git set-up applies there. */
export function vaultEnvironment(config: Config, dir: string, project: string, index: string): Record<string, string> {
  const settings = Object.entries({
    'core.excludesFile': join(project, '.git/info/exclude'),
    'core.quotePath': 'false',
    'core.protectNTFS': 'false',
    'core.looseCompression': '1',
    'core.fsync': 'loose-object',
    'core.fsyncMethod': 'batch',
    // Then a change to a large index writes only what changed. It is not worth it for one that is used once.
    'core.splitIndex': String(index === 'index'),
    'splitIndex.sharedIndexExpire': '1.hour.ago',
    'gc.packRefs': 'false',
    // Otherwise the project's history, which `seed` links in, would be unpacked file by file before it is dropped.
    'gc.cruftPacks': 'true',
    'user.name': 'larkmux',
    'user.email': 'larkmux@localhost',
  });
  return {
    PATH: config.childEnv.PATH ?? '',
    // Without room to spare, glibc hands back and fetches again the compressor's memory for every file.
    MALLOC_TOP_PAD_: String(4 * 2 ** 20),
    GIT_DIR: dir,
    GIT_WORK_TREE: project,
    GIT_INDEX_FILE: join(dir, index),
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_DEFAULT_REF_FORMAT: 'files',
    GIT_CONFIG_COUNT: String(settings.length),
    ...Object.fromEntries(
      settings.flatMap(([key, value], n) => [
        [`GIT_CONFIG_KEY_${n}`, key],
        [`GIT_CONFIG_VALUE_${n}`, value],
      ]),
    ),
  };
}
