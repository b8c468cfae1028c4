import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import pLimit from 'p-limit';
import { snapshotWords } from '../../../cards/snapshots.ts';
import type { Config } from '../../config.ts';
import { replaceFile } from '../../store/replace-file.ts';
import { CLAWSPEC_FOLDER, DEPENDENCIES_AND_CACHES } from '../generated.ts';
import { answeredNo, type GitOptions, gitBytes } from '../git.ts';
import { realPath } from '../paths.ts';
import { indexEntry, type Version } from './differences.ts';
import { EDITS, EditLog } from './edit-log.ts';
import { vaultEnvironment } from './environment.ts';
import { findLayout, type Layout } from './layout.ts';
import { LinePrints, PRINTS } from './line-prints.ts';
import { decode, narrowedTo, nulSeparated, splitNul, withParents } from './names.ts';
import { forgetAnswers, recall } from './recent-answers.ts';
import { Remembered } from './remembered.ts';

/** A commit in a vault. Its message holds, as JSON, what a tree cannot. */
export interface Snapshot {
  id: string;
  at: number;
  /** The project's own HEAD. */
  head?: string;
  branch?: string;
  /** The last switch of branch. `base` is the commit that it checked out, if that moved HEAD. */
  switched?: { at: number; to: string; base?: string };
  /** Ignored, huge or unreadable paths, each with a stamp that changes when the file does. Folders end in `/`. */
  leftOut: Record<string, string>;
  /** The stamps of files inside the folders that are left out, as far as there was time to look. */
  unsaved?: Record<string, string>;
  /** Files that were made somewhere else and moved to their place, each with the time when that was noticed. */
  movedIn?: Record<string, number>;
  /** Files that only their owner may read: of a file's mode, git keeps only whether it can be run. */
  ownerOnly: string[];
}

/** The name of a file that is being restored, until it is whole. */
export const DRAFT = '.larkmux-draft';

/** Never worth saving, whether or not the project has a `.gitignore`. One that it has can bring them back with `!`. */
export const IGNORED = [...DEPENDENCIES_AND_CACHES, '.larkmux/', DRAFT, '/.claude/worktrees/', `/${CLAWSPEC_FOLDER}/`];

/** These outrank the project's `.gitattributes`, so bytes go in and come out unchanged. */
const ATTRIBUTES = '* -text -eol -filter -ident -working-tree-encoding !diff !merge';

/** A file monitor and hooks are commands of the project's choosing, which reading or writing an index would run. */
const NO_COMMANDS = ['-c', 'core.fsmonitor=', '-c', 'core.hooksPath=/dev/null'];

const asText = (output: Buffer): string => decode(output).replace(/\n$/, '');

export const leavesOut = ({ leftOut }: Snapshot, path: string): boolean =>
  Object.hasOwn(leftOut, path) || withParents(path).some((folder) => Object.hasOwn(leftOut, `${folder}/`));

const snapshotIn = (id: string, commit: Buffer): Snapshot => ({
  ...JSON.parse(commit.toString('utf8', commit.indexOf('\n\n'))),
  id,
});

/** One project's snapshots: a git directory in the state folder, with the project as its work tree. */
export class Vault {
  /** When the files were last looked at. A snapshot that still holds is used again, so its own time can be older. */
  lookedAt?: number;
  readonly edits: EditLog;
  readonly prints: LinePrints;
  /** The files that the project's own repository tracks in the paths that are left out. */
  readonly tracked = new Remembered<string[]>();
  private readonly stateFolder: string;
  private readonly knownLayout = new Remembered<Layout>();
  private newest?: Snapshot;
  /** The one before the newest, which a turn's result compares it with. */
  private previous?: Snapshot;
  private readonly inOrder = pLimit(1);

  constructor(
    private readonly config: Config,
    readonly dir: string,
    readonly project: string,
  ) {
    this.edits = new EditLog(join(dir, EDITS));
    this.prints = new LinePrints(join(dir, PRINTS), project);
    this.stateFolder = `${relative(project, realPath(config.stateDir))}/`;
  }

  /** Whether a file is in larkmux's state folder, which may lie inside the project. */
  isOwnState(name: string): boolean {
    return name.startsWith(this.stateFolder);
  }

  bytes(args: string[], input?: GitOptions['input'], index = 'index'): Promise<Buffer> {
    const cwd = this.cwd();
    return gitBytes(this.config, args, { cwd, input, env: vaultEnvironment(this.config, this.dir, cwd, index) });
  }

  async git(args: string[], input?: GitOptions['input'], index = 'index'): Promise<string> {
    return asText(await this.bytes(args, input, index));
  }

  /** For a question about stored objects alone. Git gets no index, which in a large project is slow to read. */
  query(args: string[], input = ''): Promise<Buffer> {
    return recall(JSON.stringify([this.dir, args, input]), () => this.bytes(args, input, 'no-index'));
  }

  /** Runs the user's own git in the project's own repository. */
  projectBytes(args: string[], options: Partial<GitOptions> = {}): Promise<Buffer> {
    const extraEnv = { GIT_FLUSH: '0', ...options.extraEnv };
    return gitBytes(this.config, [...NO_COMMANDS, ...args], { cwd: this.cwd(), ...options, extraEnv });
  }

  async projectGit(args: string[], options?: Partial<GitOptions>): Promise<string> {
    return asText(await this.projectBytes(args, options));
  }

  /** The same, but resolves to nothing if git says no, as it does where there is no repository. */
  askProject(args: string[], options?: Partial<GitOptions>): Promise<string | undefined> {
    return this.projectGit(args, options).catch(answeredNo);
  }

  layout(): Promise<Layout> {
    return this.knownLayout.get(() => findLayout(this.project, this.config, (args) => this.askProject(args)));
  }

  /** Each of these files that a snapshot holds. */
  async versions(snapshot: string, paths: string[]): Promise<Map<string, Version>> {
    const [wanted, found] = [new Set(paths), new Map<string, Version>()];
    if (wanted.size === 0) return found;
    const listing = await this.query(['ls-tree', '-r', '-z', snapshot, '--', ...narrowedTo([...wanted])]);
    for (const line of splitNul(decode(listing))) {
      const path = line.slice(line.indexOf('\t') + 1);
      const [mode = '', , hash = ''] = line.split(/\s/, 3);
      if (wanted.has(path)) found.set(path, { mode, hash });
    }
    return found;
  }

  /** A snapshot like this one, but with these versions of some files, or without them. It lasts once it is kept. */
  async amend({ id, ...notes }: Snapshot, files: Map<string, Version | undefined>): Promise<Snapshot> {
    const index = `index-${randomUUID()}`;
    const entries = [...files].map(([path, to]) => indexEntry(path, to, id));
    try {
      await this.git(['read-tree', id], '', index);
      await this.git(['update-index', '-z', '--index-info'], nulSeparated(entries), index);
      return await this.commit(notes, index);
    } finally {
      this.discard(index);
    }
  }

  /** Applies the change from `base` to `theirs` to `ours`. It fails on overlapping edits and on binary files alike. */
  async merge(ours: string, base: string, theirs: string): Promise<string | undefined> {
    if (ours === base) return theirs;
    if (theirs === base || theirs === ours) return ours;
    const contents = await this.objects([ours, base, theirs]);
    if (contents.size < 3) return undefined;
    const names = [...contents.keys()].map(() => `merge/${randomUUID()}`);
    try {
      const files = [...contents.values()].map((content, n) => this.write(names[n] ?? '', content));
      const merged = await this.bytes(['merge-file', '--quiet', '--stdout', ...files]).catch(answeredNo);
      return merged && (await this.save(merged));
    } finally {
      this.discard(...names);
    }
  }

  /** The content of each of these that exists, in one call. */
  async objects(names: string[]): Promise<Map<string, Buffer>> {
    const [wanted, found] = [new Set(names), new Map<string, Buffer>()];
    if (wanted.size === 0) return found;
    let rest = await this.query(['cat-file', '--batch=%(objectsize)'], [...wanted].join('\n'));
    for (const name of wanted) {
      const start = rest.indexOf('\n') + 1;
      // A missing object has its name and a word in place of a size.
      const size = Number(rest.toString('utf8', 0, start));
      if (size >= 0) found.set(name, rest.subarray(start, start + size));
      rest = rest.subarray(size >= 0 ? start + size + 1 : start);
    }
    return found;
  }

  async unstage(names: string[], index = 'index'): Promise<void> {
    if (names.length > 0)
      await this.git(['update-index', '-z', '--force-remove', '--stdin'], nulSeparated(names), index);
  }

  /** Stores content, and resolves to its hash. */
  save(content: string | Uint8Array): Promise<string> {
    return this.git(['hash-object', '-w', '--stdin'], content);
  }

  /** Makes a snapshot of an index. It lasts once it is kept. */
  async commit(notes: Omit<Snapshot, 'id'>, index = 'index'): Promise<Snapshot> {
    const id = await this.git(['commit-tree', await this.git(['write-tree'], '', index)], JSON.stringify(notes));
    return { ...notes, id };
  }

  /** Whether any work is waiting its turn in `exclusive`. */
  get isWanted(): boolean {
    return this.inOrder.pendingCount > 0;
  }

  /** Runs `work` alone. There is one bot per state folder, so any lock found then was left by a crash. */
  exclusive<T>(work: () => Promise<T>): Promise<T> {
    return this.inOrder(async () => {
      if (!existsSync(join(this.dir, 'info/attributes'))) await this.create();
      this.discard('index.lock');
      return work();
    });
  }

  /** Reads snapshots together, and gives a way to look each up that refuses if it has been pruned. */
  async read(ids: string[]): Promise<(id: string) => Snapshot> {
    const known = new Map([this.previous, this.newest].map((snapshot) => [snapshot?.id, snapshot]));
    for (const [id, commit] of await this.objects(ids.filter((id) => !known.has(id))))
      known.set(id, snapshotIn(id, commit));
    return (id) => {
      const snapshot = known.get(id);
      if (!snapshot) throw snapshotWords.refusal((t) => t.pruned);
      return snapshot;
    };
  }

  async latest(): Promise<Snapshot | undefined> {
    if (this.newest) return this.newest;
    const id = readFileSync(join(this.dir, 'HEAD'), 'utf8').trim();
    const commit = (await this.objects([id]).catch(answeredNo))?.get(id);
    const found = commit && snapshotIn(id, commit);
    // What `seed` starts a vault with has no notes.
    this.newest = found?.at ? found : undefined;
    return this.newest;
  }

  /** Its ref is a plain file, whose age says when it was last wanted. */
  keep({ id }: Snapshot): void {
    this.write(`refs/taken/${id}`, id);
  }

  /** Makes this the latest snapshot. */
  record(snapshot: Snapshot): void {
    this.keep(snapshot);
    if (snapshot === this.newest) return;
    this.write('HEAD', snapshot.id);
    [this.previous, this.newest] = [this.newest, snapshot];
  }

  /** Call it before pruning, so that no snapshot that goes is still answered for. */
  forgetOlder(): void {
    forgetAnswers();
    this.previous = undefined;
  }

  /** Forgets what is known about the work tree, so that the next snapshot reads every file. */
  reset(): void {
    this.discard('index', 'index.lock');
    this.write('HEAD', 'ref: refs/heads/none');
    this.newest = undefined;
  }

  write(name: string, content: string | Uint8Array): string {
    const path = join(this.dir, name);
    mkdirSync(dirname(path), { recursive: true });
    // Git would take a draft beside a ref for another ref.
    replaceFile(path, content, { draft: join(this.dir, 'draft') });
    return path;
  }

  discard(...names: string[]): void {
    for (const name of names) rmSync(join(this.dir, name), { force: true });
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
}
