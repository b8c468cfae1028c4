import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import {
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  rmSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createTwoFilesPatch } from 'diff';
import { onTestFinished } from 'vitest';
import { loadConfig } from '../../src/config.ts';
import { type Reach, Snapshots, type Span } from '../../src/projects/snapshots/index.ts';
import { Store } from '../../src/store/store.ts';
import { writeFiles } from '../support/sandbox.ts';

/** Everything in a folder apart from repositories' own files: `path → permissions and bytes`, or a link's target. */
export function contents(folder: string, prefix = ''): Record<string, string> {
  const entries = readdirSync(join(folder, prefix)).flatMap((name) => {
    const path = join(prefix, name);
    const stats = lstatSync(join(folder, path));
    if (name === '.git') return [];
    if (stats.isDirectory()) return Object.entries(contents(folder, path));
    if (stats.isSymbolicLink()) return [[path, `-> ${readlinkSync(join(folder, path))}`]];
    return [[path, `${(stats.mode & 0o777).toString(8)} ${readFileSync(join(folder, path), 'latin1')}`]];
  });
  return Object.fromEntries(entries);
}

export function scratchProject(files: Record<string, string> = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'larkmux-files-')));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  const env = { PATH: process.env.PATH, HOME: root, GIT_CONFIG_NOSYSTEM: '1' };
  const config = loadConfig(env, root);
  const dir = join(config.home, 'shop');
  mkdirSync(dir, { recursive: true });
  writeFiles(root, { '.gitconfig': '[user]\nname = Ann\nemail = ann@example.com\n' });
  writeFiles(dir, files);
  const reopen = () => new Snapshots(new Store(config.stateDir), config);
  const snapshots = reopen();
  const at = (path: string) => join(dir, path);
  return {
    root,
    dir,
    snapshots,
    reopen,
    at,
    vault: () => join(config.stateDir, 'snapshots', readdirSync(join(config.stateDir, 'snapshots'))[0]),
    write: (more: Record<string, string>) => writeFiles(dir, more),
    read: (path: string) => readFileSync(at(path), 'utf8'),
    sh: (script: string) => execFileSync('sh', ['-ec', script], { cwd: dir, env, encoding: 'utf8', stdio: 'pipe' }),
    async turn(written: string[], work: () => unknown): Promise<Span> {
      const before = await snapshots.take(dir);
      await work();
      return { before, after: await snapshots.take(dir), written: written.map(at) };
    },
    /** An edit tool of the agent's: it writes or removes a file, and reports the diff. */
    tool(turn: string, path: string, content?: string, from = path) {
      const old = existsSync(at(from)) ? readFileSync(at(from), 'utf8') : undefined;
      if (old !== undefined) rmSync(at(from));
      if (content !== undefined) writeFiles(dir, { [path]: content });
      const [a, b] = [old === undefined ? '/dev/null' : at(from), content === undefined ? '/dev/null' : at(path)];
      snapshots.noteEdit(dir, turn, {
        id: randomUUID(),
        paths: [at(path)],
        diff: createTwoFilesPatch(a, b, old ?? '', content ?? ''),
      });
    },
    async undo(spans: Span[], reach: Reach = 'written') {
      const plans = await snapshots.preview(dir, { spans });
      const result = await snapshots.restore(dir, { spans }, { reach, fingerprint: plans[reach].fingerprint });
      if (result.kind !== 'applied') throw new Error('The preview was out of date');
      return { ...result, plan: result.plans[reach] };
    },
  };
}
