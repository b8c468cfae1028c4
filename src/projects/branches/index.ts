import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { branchWords } from '../../../cards/branches.ts';
import type { Clock } from '../../clock.ts';
import type { Config } from '../../config.ts';
import { Events } from '../../events.ts';
import type { Log } from '../../log.ts';
import type { Collection } from '../../store/collection.ts';
import { digest, type Store } from '../../store/store.ts';
import { realPath } from '../paths.ts';
import type { Project } from '../projects.ts';
import { carryOver, findOutsideGit } from './carry-over.ts';
import { cloneBranch } from './clone.ts';
import { branchesFolder, branchName, folderName } from './names.ts';
import { Branch } from './record.ts';
import { findSource } from './source.ts';
import { copySubmodules } from './submodules.ts';
import { findUnshipped, type Unshipped } from './unshipped.ts';

export interface NewBranch {
  /** The same cause gives the same branch, also after a crash. */
  cause: string;
  project: Project;
  /** The words to name it from. The name may become public, so hide secrets first. */
  task: string;
  chat: string;
  asker: Branch['asker'];
  /** The `root` of a removed branch, to use again if it is free. Agents know a conversation by its folder. */
  formerRoot?: string;
}

export type RemovalReason = 'merged' | 'idle' | 'discarded';

interface BranchEvents {
  /** Sent before anything can run there. */
  created: [Branch];
  changed: [Branch];
  /** Waited for, while the folder is still there: whatever runs in it must end. */
  removing: [Branch, RemovalReason];
  removed: [Branch, RemovalReason];
}

const historyOf = (root: string): string => join(dirname(root), '.history', basename(root));

/** Creates, remembers and removes the branches that have a folder of their own. */
export class Branches {
  readonly events: Events<BranchEvents>;
  private readonly records: Collection<Branch>;
  private readonly known: Map<string, Branch>;
  private readonly creating = new Map<string, Promise<Branch>>();

  constructor(private readonly deps: { store: Store; config: Config; clock: Clock; log: Log }) {
    this.events = new Events(deps.log);
    this.records = deps.store.collection('branches', Branch);
    this.known = new Map(this.records.all().map((branch) => [branch.id, branch]));
  }

  get all(): Branch[] {
    return [...this.known.values()];
  }

  get(id: string): Branch | undefined {
    return this.known.get(id);
  }

  /** The branch whose checkout this folder is. */
  at(folder: string): Branch | undefined {
    return this.all.find((branch) => branch.folder === folder);
  }

  /** Whether the project is in git and has a commit to start from. */
  async canBranch(project: Project): Promise<boolean> {
    return (await findSource(this.deps.config, project)) !== undefined;
  }

  /** Moves no chat. Refuses a project that cannot have branches. */
  async create(request: NewBranch): Promise<Branch> {
    const id = digest(`${request.cause}\n${request.project.path}`);
    const existing = this.known.get(id) ?? this.creating.get(id);
    if (existing) return existing;
    const creating = this.build(id, request).finally(() => this.creating.delete(id));
    this.creating.set(id, creating);
    return creating;
  }

  /** Does nothing if the branch has been removed. */
  update(id: string, change: Partial<Pick<Branch, 'pullRequest' | 'preparedAt' | 'isSetUp'>>): void {
    const branch = this.known.get(id);
    if (branch) this.save({ ...branch, ...change });
  }

  unshipped(branch: Branch): Promise<Unshipped> {
    return findUnshipped(this.deps.config, branch);
  }

  /** Deletes the folder with whatever is in it, so look at `unshipped` first. */
  async remove(id: string, reason: RemovalReason): Promise<void> {
    const branch = this.known.get(id);
    if (!branch) return;
    this.known.delete(id);
    await this.events.emitAndWait('removing', branch, reason);
    await deleteFolders(branch.root);
    this.records.delete(id);
    this.events.emit('removed', branch, reason);
  }

  private async build(id: string, { project, task, chat, asker, formerRoot }: NewBranch): Promise<Branch> {
    const { config, clock } = this.deps;
    const source = await findSource(config, project);
    if (!source) throw branchWords.refusal((t) => t.noCommit(project.name));
    const suffix = id.slice(0, 6);
    const name = branchName(task, suffix);
    const parent = join(branchesFolder(config), folderName(project.name, digest(project.path).slice(0, 4)));
    mkdirSync(parent, { recursive: true });
    const isFree = formerRoot !== undefined && !existsSync(formerRoot) && !existsSync(historyOf(formerRoot));
    const root = isFree ? formerRoot : join(realPath(parent), folderName(task, suffix));
    if (!isFree && this.all.some((other) => other.root === root)) throw new Error(`${root} belongs to another branch`);
    // A crash may have left half a clone.
    await deleteFolders(root);
    try {
      const [{ baseCommit, upstream }, { wanted, leftBehind }] = await Promise.all([
        cloneBranch(config, source, { root, history: historyOf(root), branch: name }),
        findOutsideGit(config, source),
      ]);
      const missingSubmodules = await copySubmodules(config, source.root, root);
      await carryOver(source.root, root, wanted);
      const branch = this.save({
        id,
        project,
        name,
        base: source.branch,
        baseCommit,
        root,
        folder: resolve(root, source.prefix),
        chat,
        asker: { id: asker.id, name: asker.name },
        createdAt: clock.now(),
        preparedAt: clock.now(),
        start: { leftBehind: leftBehind.length, upstream, missingSubmodules },
      });
      this.events.emit('created', branch);
      return branch;
    } catch (error) {
      await deleteFolders(root);
      throw error;
    }
  }

  private save(branch: Branch): Branch {
    this.records.put(branch.id, branch);
    this.known.set(branch.id, branch);
    this.events.emit('changed', branch);
    return branch;
  }
}

/** The clone goes in one step, so that a crash cannot leave half of it to be taken for unshipped work. */
async function deleteFolders(root: string): Promise<void> {
  const history = historyOf(root);
  if (existsSync(root)) {
    await mkdir(history, { recursive: true });
    await rename(root, join(history, `removed-${randomUUID()}`));
  }
  await rm(history, { recursive: true, force: true, maxRetries: 3 });
}
