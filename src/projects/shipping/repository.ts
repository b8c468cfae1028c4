import { existsSync, lstatSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { shipWords } from '../../../cards/ship/words.ts';
import type { Config } from '../../config.ts';
import { Queues } from '../../queues.ts';
import type { Branch } from '../branches/record.ts';
import { findSource } from '../branches/source.ts';
import type { Checkout } from '../checkout.ts';
import { answeredNo, type GitOptions, git, gitBytes } from '../git.ts';

/** The two repositories that shipping touches. In a project's own folder they are the same one. */
export const Places = z.object({
  /** The top of the project's own files, and its git folder. */
  project: z.object({ root: z.string(), gitDir: z.string() }),
  /** The top of the checkout's files, its git folder, and the part of its files that is shipped. */
  checkout: z.object({ root: z.string(), gitDir: z.string(), scope: z.string() }),
});
export type Places = z.infer<typeof Places>;

export async function findPlaces(
  config: Config,
  { project }: Pick<Checkout, 'project'>,
  branch?: Branch,
): Promise<Places> {
  const source = await findSource(config, project);
  if (!source) throw shipWords.refusal((t) => t.notGit(project.name));
  const { root, prefix } = source;
  const gitDir = await git(config, ['rev-parse', '--absolute-git-dir'], { cwd: root });
  const checkout = branch
    ? { root: branch.root, gitDir: `${branch.root}/.git`, scope: '.' }
    : { root, gitDir, scope: prefix || '.' };
  return { project: { root, gitDir }, checkout };
}

type Extras = Omit<GitOptions, 'cwd' | 'env'>;

/** Even the user's own hooks may be files that an agent can edit, as husky's are. */
const RUN_NOTHING = [
  'core.hooksPath=/dev/null',
  // A recent git also has hooks that are settings.
  ...['reference-transaction', 'post-index-change', 'post-merge', 'pre-push'].map(
    (event) => `hook.${event}.enabled=false`,
  ),
  'core.fsmonitor=false',
  'gc.auto=0',
  'maintenance.auto=false',
];
const OPTIONS = ['--no-replace-objects', ...RUN_NOTHING.flatMap((setting) => ['-c', setting])];

/** By the project's git folder. */
const queues = new Queues();

/** Whether git's writes to a clone could end up somewhere else, such as on the project's own branches. */
function leadsElsewhere(gitDir: string): boolean {
  const hasLink = (folder: string, recursive: boolean): boolean =>
    existsSync(folder) &&
    readdirSync(folder, { recursive, withFileTypes: true }).some((entry) => entry.isSymbolicLink());
  return (
    !lstatSync(gitDir).isDirectory() ||
    existsSync(join(gitDir, 'commondir')) ||
    hasLink(gitDir, false) ||
    hasLink(join(gitDir, 'objects'), false) ||
    ['refs', 'logs'].some((name) => hasLink(join(gitDir, name), true))
  );
}

/**
 * Runs git for shipping. That happens outside any sandbox, and a git setting can name a program to run, so every
 * command that could run one is given the project's settings and never those of a branch's clone.
 */
export class Repository {
  constructor(
    private readonly config: Config,
    readonly places: Places,
  ) {}

  get isClone(): boolean {
    return this.places.checkout.gitDir !== this.places.project.gitDir;
  }

  /** The checkout's places, once it is sure that its git folder is still its own. */
  private get checkout(): Places['checkout'] {
    const { checkout } = this.places;
    if (this.isClone && leadsElsewhere(checkout.gitDir))
      throw shipWords.refusal((t) => t.leadsElsewhere(checkout.gitDir));
    return checkout;
  }

  /** In the project's repository. All comparing, fetching, pushing and merging happens here. */
  inProject(args: string[], extras: Extras = {}, cwd: string = this.places.project.root): Promise<string> {
    return git(this.config, [...OPTIONS, ...args], { cwd, ...extras });
  }

  /** On the checkout's files, index and objects, with the project's settings. Name commits by id, not by ref. */
  async onFiles(args: string[], { input, extraEnv }: Extras = {}): Promise<string> {
    const { checkout } = this;
    const env = {
      GIT_DIR: this.places.project.gitDir,
      GIT_WORK_TREE: checkout.root,
      GIT_INDEX_FILE: join(checkout.gitDir, 'index'),
      ...(this.isClone && { GIT_OBJECT_DIRECTORY: join(checkout.gitDir, 'objects') }),
      ...extraEnv,
    };
    return git(this.config, [...OPTIONS, '-c', 'core.splitIndex=false', ...args], {
      cwd: checkout.root,
      input,
      extraEnv: env,
    });
  }

  /** With the checkout's own settings, so only for refs and for the names of files. It must read no file's content. */
  async inCheckout(
    args: ['ls-files' | 'rev-list' | 'rev-parse' | 'symbolic-ref' | 'update-ref', ...string[]],
  ): Promise<string> {
    const { root, gitDir } = this.checkout;
    // A setting can make git fetch any object that it misses, through a program that the setting names.
    const extraEnv = { GIT_DIR: gitDir, GIT_WORK_TREE: root, GIT_ALLOW_PROTOCOL: 'none' };
    return git(this.config, [...OPTIONS, ...args], { cwd: root, extraEnv });
  }

  /** A submodule of the checkout, whose own settings are trusted no more than the checkout's. */
  async submodule(path: string): Promise<Repository> {
    const root = join(this.places.checkout.root, path);
    const gitDir = await git(this.config, ['rev-parse', '--resolve-git-dir', join(root, '.git')], { cwd: '/' });
    return new Repository(this.config, { ...this.places, checkout: { root, gitDir, scope: '.' } });
  }

  async contains(tip: string, commit: string): Promise<boolean> {
    return (await this.inProject(['merge-base', '--is-ancestor', commit, tip]).catch(answeredNo)) !== undefined;
  }

  /** For work that moves the project's refs. Git fails one of two topics that move the same ref at once. */
  inTurn<T>(work: () => Promise<T>): Promise<T> {
    return queues.run(this.places.project.gitDir, work);
  }

  /** Fetches into the project without moving any of its branches. */
  async fetch(from: string, wanted: string[], extraEnv?: Record<string, string>): Promise<void> {
    const options = ['--quiet', '--no-tags', '--no-write-fetch-head', '--no-recurse-submodules', '--no-prune'];
    await this.inProject(['fetch', ...options, '--', from, ...wanted], { extraEnv });
  }

  /** Makes one of the checkout's commits known to the project. */
  async importCommit(commit: string): Promise<void> {
    // Only local paths are allowed, for the same reason as in `inCheckout`. Version 2 lets a commit be asked for by id.
    const extraEnv = { GIT_ALLOW_PROTOCOL: 'file', GIT_NO_LAZY_FETCH: '1', GIT_PROTOCOL: 'version=2' };
    if (this.isClone) await this.fetch(this.places.checkout.gitDir, [commit], extraEnv);
  }

  /** Makes one of the project's commits known to the checkout, under `ref`. Both must have the commit `shared`. */
  async exportCommit(commit: string, ref: string, shared: string): Promise<void> {
    if (!this.isClone) return;
    const packing = [...OPTIONS, 'pack-objects', '--quiet', '--revs', '--stdout'];
    const pack = await gitBytes(this.config, packing, {
      cwd: this.places.project.root,
      input: `${commit}\n^${shared}\n`,
    });
    await this.onFiles(['index-pack', '--stdin'], { input: pack });
    await this.inCheckout(['update-ref', ref, commit]);
  }
}
