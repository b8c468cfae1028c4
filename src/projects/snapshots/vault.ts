import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { snapshotWords } from '../../../cards/snapshots.ts';
import type { Config } from '../../config.ts';
import { answeredNo, git, gitBytes } from '../git.ts';

/** A commit in a vault. Its message holds, as JSON, what a tree cannot. */
export interface Snapshot {
  id: string;
  at: number;
  /** The project's own HEAD. */
  head?: string;
  /** Ignored, huge or unreadable paths, each with a stamp that changes when the file does. Folders end in `/`. */
  leftOut: Record<string, string>;
  /** Files that only their owner may read: of a file's mode, git keeps only whether it can be run. */
  ownerOnly: string[];
}

/** Never worth saving, whether or not the project has a `.gitignore`. One that it has can bring them back with `!`. */
const IGNORED = [
  'node_modules/',
  '.pnpm-store/',
  '.venv/',
  '__pycache__/',
  '.mypy_cache/',
  '.pytest_cache/',
  '.ruff_cache/',
  '.tox/',
  '.gradle/',
  '.next/',
  '.DS_Store',
  '.larkmux/',
  '/.claude/worktrees/',
  '/.openclaw/clawspec/',
];

/** These outrank the project's `.gitattributes`, so bytes go in and come out unchanged. */
const ATTRIBUTES = '* -text -eol -filter -ident -working-tree-encoding !diff !merge';

export const nulSeparated = (items: string[]): string => items.map((item) => `${item}\0`).join('');
export const splitNul = (output: string): string[] => output.split('\0').slice(0, -1);

/** The path and each folder above it, innermost first: `a/b/c`, `a/b`, `a`. */
export const lineage = (path: string): string[] => (path === '.' ? [] : [path, ...lineage(dirname(path))]);

export const leavesOut = ({ leftOut }: Snapshot, path: string): boolean =>
  Object.hasOwn(leftOut, path) || lineage(path).some((folder) => Object.hasOwn(leftOut, `${folder}/`));

/** One project's snapshots: a git directory in the state folder, with the project as its work tree. */
export class Vault {
  private newest?: Snapshot;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(
    readonly config: Config,
    readonly dir: string,
    readonly project: string,
  ) {}

  git(args: string[], input?: string | Uint8Array, index = 'index'): Promise<string> {
    return git(this.config, args, { cwd: this.cwd(), input, env: this.env(index) });
  }

  blob(hash: string): Promise<Buffer> {
    return gitBytes(this.config, ['cat-file', 'blob', hash], { cwd: this.dir, env: this.env('index') });
  }

  /** Runs `work` alone. There is one bot per state folder, so any lock found then was left by a crash. */
  exclusive<T>(work: () => Promise<T>): Promise<T> {
    const result = this.queue.then(async () => {
      if (!existsSync(join(this.dir, 'info/attributes'))) await this.create();
      this.discard('index.lock');
      return work();
    });
    this.queue = result.catch(() => {});
    return result;
  }

  async read(id: string): Promise<Snapshot> {
    const snapshot = id === this.newest?.id ? this.newest : await this.find(id);
    if (!snapshot) throw snapshotWords.refusal((t) => t.pruned);
    return snapshot;
  }

  async latest(): Promise<Snapshot | undefined> {
    this.newest ??= await this.find('HEAD');
    return this.newest;
  }

  /** Makes this the latest snapshot. Its ref is a plain file, whose age says when it was last taken. */
  record(snapshot: Snapshot): void {
    this.write(`refs/taken/${snapshot.id}`, snapshot.id);
    if (snapshot !== this.newest) this.write('HEAD', snapshot.id);
    this.newest = snapshot;
  }

  /** Forgets what is known about the work tree, so that the next snapshot reads every file. */
  reset(): void {
    this.discard('index', 'index.lock');
    this.write('HEAD', 'ref: refs/heads/none');
    this.newest = undefined;
  }

  write(name: string, content: string | Uint8Array): string {
    const [draft, path] = [join(this.dir, 'draft'), join(this.dir, name)];
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(draft, content);
    renameSync(draft, path);
    return path;
  }

  discard(...names: string[]): void {
    for (const name of names) rmSync(join(this.dir, name), { force: true });
  }

  private async find(name: string): Promise<Snapshot | undefined> {
    const found = await this.git(['log', '-1', '--format=%H %B', name, '--']).catch(answeredNo);
    return found ? { ...JSON.parse(found.slice(found.indexOf(' '))), id: found.split(' ', 1)[0] } : undefined;
  }

  private async create(): Promise<void> {
    this.write('project', this.project);
    this.discard('config.lock', 'HEAD.lock');
    await this.git(['init', '--quiet', '--template=']);
    this.write('info/exclude', IGNORED.join('\n'));
    this.write('info/attributes', ATTRIBUTES);
    this.newest = undefined;
  }

  private cwd(): string {
    return existsSync(this.project) ? this.project : this.dir;
  }

  /** No HOME and no system settings: nothing of the user's git set-up applies here. */
  private env(index: string): Record<string, string> {
    const settings = Object.entries({
      'core.excludesFile': join(this.project, '.git/info/exclude'),
      'core.quotePath': 'false',
      'core.protectNTFS': 'false',
      'core.looseCompression': '1',
      'core.fsync': 'loose-object',
      'core.fsyncMethod': 'batch',
      'gc.packRefs': 'false',
      'user.name': 'larkmux',
      'user.email': 'larkmux@localhost',
    });
    return {
      PATH: this.config.childEnv.PATH ?? '',
      GIT_DIR: this.dir,
      GIT_WORK_TREE: this.cwd(),
      GIT_INDEX_FILE: join(this.dir, index),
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
}
