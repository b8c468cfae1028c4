import { existsSync, mkdirSync, readdirSync, renameSync, statSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import * as z from 'zod';
import { projectWords } from '../../cards/basics/project.ts';
import { choice, command, type Intent, shortcut } from '../../cards/card.ts';
import type { Config } from '../config.ts';
import { userHome } from '../env.ts';
import type { Document, Store } from '../store/store.ts';
import { branchesFolder } from './branches/names.ts';
import { git } from './git.ts';
import { isNearMiss } from './near-miss.ts';
import { isInside, isSamePath, realPath, withTemporaryFolder } from './paths.ts';

/** A repository or folder. To work in it, use a `Checkout`. */
export const Project = z.object({
  name: z.string(),
  /** Identifies the project. Links are followed, so that one folder has one path however it was spelled. */
  path: z.string(),
});

export type Project = z.infer<typeof Project>;

const NAME_LENGTH = 80;
const PATH_LENGTH = 250;
const NEAR_MISSES = 3;

/** Tells a folder from a later one at the same path. */
export function folderStamp(path: string): string {
  const { ino, birthtimeMs } = statSync(path);
  return `${ino}@${birthtimeMs}`;
}

export const isFolder = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;

/** Lists, creates and clones the projects of a workspace, and keeps those that owners have added from elsewhere. */
export class Projects {
  private readonly createdEmpty: Document<Record<string, string>>;
  private readonly added: Document<Project[]>;
  private readonly trustedOnBranch: Document<Record<string, string>>;

  constructor(
    store: Store,
    private readonly config: Config,
  ) {
    this.createdEmpty = store.document('created-projects', z.record(z.string(), z.string()), {});
    this.added = store.document('added-projects', z.array(Project), []);
    this.trustedOnBranch = store.document('trusted-projects', z.record(z.string(), z.string()), {});
  }

  /** Most recently changed first. */
  list(workspace: string): Project[] {
    const inside = (isFolder(workspace) ? readdirSync(workspace) : [])
      .map((name) => ({ name, path: join(workspace, name) }))
      .filter(({ name, path }) => !name.startsWith('.') && this.mayBeProject(workspace, path) && isFolder(path))
      .map(({ name, path }) => ({ name, path: realPath(path) }));
    const added = this.added.data.filter(({ path }) => isFolder(path) && !inside.some((other) => other.path === path));
    return [...inside, ...added]
      .map((project) => ({ project, changedAt: statSync(project.path).mtimeMs }))
      .sort((a, b) => b.changedAt - a.changedAt)
      .map(({ project }) => project);
  }

  /** Where a project of this name or path is or would be. Phones capitalise, so an existing name matches in any case. */
  locate(workspace: string, name: string): Project {
    const path = this.resolve(workspace, name);
    const added = this.findAdded(workspace, path);
    if (added) return added;
    if (!isInside(workspace, path) && name.length <= PATH_LENGTH && !/\p{Cc}/u.test(name)) {
      throw projectWords.refusal(
        (t) => t.notAdded(name, workspace),
        (t) => [shortcut(t.add, command('/project', `add "${name}"`))],
      );
    }
    const inner = relative(workspace, path);
    if (!inner || inner.length > NAME_LENGTH || /\p{Cc}|(^|\/)\.(?!\.(\/|$))/u.test(inner)) {
      throw projectWords.refusal((t) => t.badName(NAME_LENGTH));
    }
    if (!this.mayBeProject(workspace, path)) throw projectWords.refusal((t) => t.outside(name, workspace));
    if (existsSync(path) && !isFolder(path)) throw projectWords.refusal((t) => t.notFolder(name));
    const alike = (project: Project): boolean => project.name.toLowerCase() === inner.toLowerCase();
    return (existsSync(path) ? undefined : this.list(workspace).find(alike)) ?? { name: inner, path: realPath(path) };
  }

  /** Asks before a name that is nearly another project's makes a new one. `again` repeats the command with a name. */
  requireNoNearMiss(workspace: string, typed: string, again: (name: string) => Intent): void {
    // A path, such as a button sends, means exactly that folder.
    if (typed.includes('/') || existsSync(this.locate(workspace, typed).path)) return;
    const near = this.list(workspace).filter(({ name }) => isNearMiss(typed, name));
    if (near.length === 0) return;
    throw projectWords.refusal(
      (t) => t.nearMiss(typed),
      (t) => [
        ...near.slice(0, NEAR_MISSES).map(({ name }) => choice(name, again(`"./${name}"`), 'primary')),
        choice(t.create(typed), again(`"./${typed}"`)),
      ],
    );
  }

  /** Makes a folder outside the workspace a project for every chat. */
  add(workspace: string, typed: string): Project {
    const given = this.resolve(workspace, typed);
    if (!typed || /\p{Cc}/u.test(typed) || !isFolder(given)) throw projectWords.refusal((t) => t.addWhat(typed));
    if (isInside(workspace, given)) return this.locate(workspace, typed);
    const path = realPath(given);
    const { stateDir, childEnv } = this.config;
    const holdsTooMuch = [userHome(childEnv), stateDir, workspace].some((folder) => isInside(path, folder));
    if (holdsTooMuch || isInside(stateDir, path) || isInside(branchesFolder(this.config), path)) {
      throw projectWords.refusal((t) => t.cannotAdd(path));
    }
    const known = this.added.data.find((project) => project.path === path);
    if (known) return known;
    const taken = [...this.list(workspace), ...this.added.data].map(({ name }) => name.toLowerCase());
    const plain = basename(given).replace(/^\.+/, '');
    let name = taken.includes(plain.toLowerCase()) ? `${basename(dirname(path))}-${plain}` : plain;
    for (let number = 2; taken.includes(name.toLowerCase()); number++) name = `${plain}-${number}`;
    this.added.update((all) => all.push({ name, path }));
    return { name, path };
  }

  /** Takes an added project off the list, and leaves its folder alone. Undefined if there is no such project. */
  remove(workspace: string, typed: string): Project | undefined {
    const project = this.findAdded(workspace, this.resolve(workspace, typed));
    if (project) this.added.update((all) => all.splice(all.indexOf(project), 1));
    return project;
  }

  /** Creates the folder if it is not there, and says whether it did. */
  ensure(project: Project): boolean {
    if (existsSync(project.path)) return false;
    if (this.added.data.some(({ path }) => path === project.path))
      throw projectWords.refusal((t) => t.gone(project.path));
    mkdirSync(project.path, { recursive: true });
    this.createdEmpty.update((all) => Object.assign(all, { [project.path]: folderStamp(project.path) }));
    return true;
  }

  /** An agent remembers only the folder that it asked about, so trust given on one branch is kept for the next. */
  trust({ path }: Project): void {
    if (isFolder(path)) this.trustedOnBranch.update((all) => Object.assign(all, { [path]: folderStamp(path) }));
  }

  /** Whether larkmux may answer an agent's question about trust: it created the folder, or a person has said yes. */
  isTrusted({ path }: Project): boolean {
    const stamps = [this.createdEmpty.data[path], this.trustedOnBranch.data[path]];
    return isFolder(path) && stamps.includes(folderStamp(path));
  }

  /** Clones beside the target and then renames, so that a clone cut short is never taken for a project. */
  async clone(workspace: string, url: string): Promise<Project> {
    const project = this.locate(workspace, basename(url.replace(/^[^/]*:/, '')).replace(/\.git$/, ''));
    if (existsSync(project.path)) throw projectWords.refusal((t) => t.taken(project.name));
    mkdirSync(workspace, { recursive: true });
    await withTemporaryFolder(join(workspace, '.clone-'), async (draft) => {
      await git(this.config, ['clone', '--quiet', '--', url, 'project'], { cwd: draft });
      renameSync(join(draft, 'project'), project.path);
    });
    return project;
  }

  private resolve(workspace: string, typed: string): string {
    const expanded = typed.replace(/^([~～]|\$HOME)(?=\/|$)/, () => userHome(this.config.childEnv));
    return resolve(workspace, expanded);
  }

  /** By where the path leads, or else by name, unless the workspace has a folder of that name. */
  private findAdded(workspace: string, path: string): Project | undefined {
    const name = existsSync(path) ? undefined : relative(workspace, path).toLowerCase();
    return this.added.data.find((project) => isSamePath(project.path, path) || project.name.toLowerCase() === name);
  }

  /** A project lies strictly inside its workspace, and does not overlap the state folder. */
  private mayBeProject(workspace: string, path: string): boolean {
    const { stateDir } = this.config;
    return (
      isInside(workspace, path) && !isInside(path, workspace) && !isInside(stateDir, path) && !isInside(path, stateDir)
    );
  }
}
