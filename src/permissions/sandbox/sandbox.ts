import { resolve } from 'node:path';
import * as z from 'zod';
import { sandboxWords } from '../../../cards/sandbox.ts';
import { Refusal } from '../../../cards/wording.ts';
import type { Config } from '../../config.ts';
import { type Env, userHome } from '../../env.ts';
import { branchesFolder } from '../../projects/branches/names.ts';
import type { Checkout } from '../../projects/checkout.ts';
import { isInside } from '../../projects/paths.ts';
import type { Document, Store } from '../../store/store.ts';
import type { Rule } from '../rules.ts';
import type { SavedRules } from '../saved-rules.ts';
import { type Boundary, boundaryOf, realPathOrSame } from './boundary.ts';
import { agentCredentials, ownTranscripts } from './credentials.ts';
import { repositoryAround } from './git-folders.ts';
import { checkSandbox, type SandboxHealth } from './health.ts';
import {
  emptyFoldersIn,
  excludePlaceholders,
  makePlaceholderFolders,
  makePlaceholders,
  makeWritable,
  removePlaceholders,
  tidyUp,
} from './placeholders.ts';

/** Nothing tells of the end of a sandbox that was killed a moment ago, or that a person started at the desk. */
const RETRY_MS = 5000;

/** The folders that may hold placeholders, each with the empty folders that it had before. */
const Untidy = z.object({ folders: z.record(z.string(), z.array(z.string())) });

/** What one session adds to its checkout's boundary. */
export interface Extras {
  /** Its whole environment, if that is not larkmux's own. */
  env?: Env;
  readable?: string[];
  conversation?: string;
  /** Members' rules. The project's always count. */
  rules?: Rule[];
}

/** This machine's sandbox: whether it works, and its boundary around each checkout. */
export class Sandbox {
  /** larkmux's own files and folders. */
  readonly privatePaths: string[];
  private health?: SandboxHealth;
  private readonly untidy: Document<z.infer<typeof Untidy>>;
  private readonly retries = new Map<string, NodeJS.Timeout>();
  private readonly workers = new Set<(folder: string) => boolean>();

  constructor(
    private readonly config: Pick<Config, 'home' | 'stateDir' | 'childEnv'>,
    store: Store,
    private readonly rules: Pick<SavedRules, 'of'>,
    private readonly profiles: () => { env: Env }[],
  ) {
    this.privatePaths = [config.stateDir, resolve('.env')];
    this.untidy = store.document('placeholders', Untidy, { folders: {} });
  }

  /** As last checked. */
  get works(): boolean {
    return this.health?.works ?? false;
  }

  async check(): Promise<SandboxHealth> {
    this.health = await checkSandbox(this.config.childEnv);
    return this.health;
  }

  /** Checks again, and refuses with the fix unless it works. */
  async require(): Promise<void> {
    const health = await this.check();
    if (!health.works) throw new Refusal((lang) => sandboxWords[lang].refused(health.problem(lang), health.fix(lang)));
  }

  /** Keeps `tidy` out of each folder for which `isAtWork` is true. Returns how to take that back. */
  addWorker(isAtWork: (folder: string) => boolean): () => void {
    this.workers.add(isAtWork);
    return () => this.workers.delete(isAtWork);
  }

  /** Call it before a sandbox starts in a folder, and `tidy` whenever work there ends. */
  expectPlaceholders(folder: string): void {
    this.markUntidy(folder);
    bestEffort(() => this.topsOf(folder).forEach(makePlaceholderFolders));
    this.revealWritten(folder);
  }

  /** The same, with files too that stay until then. Not for Claude Code, whose Write fails on one before it asks. */
  setPlaceholders(folder: string): void {
    this.expectPlaceholders(folder);
    bestEffort(() => this.topsOf(folder).forEach(makePlaceholders));
  }

  mayHavePlaceholders(folder: string): boolean {
    return folder in this.untidy.data.folders;
  }

  /** Frees the protected names for a call that may write them. While a sandbox runs, those `edited` only turn writable. */
  liftPlaceholders(folder: string, edited: string[] = []): void {
    const ownFolders = this.untidy.data.folders[folder];
    if (!ownFolders) return;
    bestEffort(() => this.topsOf(folder).every((top) => removePlaceholders(top, ownFolders)));
    bestEffort(() => edited.forEach(makeWritable));
  }

  /** Has git and the snapshots stop ignoring each protected name that now holds something real. */
  revealWritten(folder: string): void {
    if (this.mayHavePlaceholders(folder)) bestEffort(() => this.topsOf(folder).forEach(excludePlaceholders));
  }

  /** Takes the placeholders out of a folder, unless something is still at work there. */
  tidy(folder: string): void {
    const ownFolders = this.markUntidy(folder);
    if ([...this.workers].some((isAtWork) => isAtWork(folder))) return;
    bestEffort(() => {
      clearTimeout(this.retries.get(folder));
      this.retries.delete(folder);
      const isTidy = this.topsOf(folder).every((top) => tidyUp(top, ownFolders));
      if (isTidy) this.untidy.update(({ folders }) => delete folders[folder]);
      else this.retries.set(folder, setTimeout(() => this.tidy(folder), RETRY_MS).unref());
    });
  }

  /** Gives the empty folders that a person had made there, which must stay. */
  private markUntidy(folder: string): string[] {
    const { folders } = this.untidy.data;
    if (folders[folder]) return folders[folder];
    folders[folder] = this.topsOf(folder).flatMap(emptyFoldersIn);
    bestEffort(() => this.untidy.write());
    return folders[folder];
  }

  /** Where names are protected: in the checkout's folder and, on a branch, at the top of its clone. */
  private topsOf(folder: string): string[] {
    const isBranch = isInside(branchesFolder(this.config), folder);
    return [...new Set([folder, (isBranch && repositoryAround(folder)) || folder])];
  }

  /** Reads a few dozen files, so call it for a launch, a turn or a script, and not for every tool call. */
  boundary(checkout: Checkout, extras: Extras = {}): Boundary {
    const { env = this.config.childEnv, readable = [], rules = [], conversation } = extras;
    const home = userHome(env);
    const allRules = [...rules, ...this.rules.of(checkout.project.path)];
    // A session is on one account, and the logins of all the others are as secret as its own.
    const accounts = [this.config.childEnv, ...this.profiles().map((profile) => profile.env)];
    const logins = accounts.flatMap((account) => agentCredentials(home, account));
    const transcripts = accounts
      .flatMap((account) => ownTranscripts(home, account, checkout, conversation))
      .filter((path) => !isInside(this.config.stateDir, realPathOrSame(path)));
    return boundaryOf(checkout, {
      env,
      workspace: this.config.home,
      privatePaths: [...this.privatePaths, ...logins],
      readable: [...readable, ...transcripts],
      allowedHosts: allRules.flatMap(({ kind, value }) => (kind === 'host' ? value : [])),
    });
  }
}

function bestEffort(work: () => void): void {
  try {
    work();
  } catch {
    // A folder that cannot be written, or has gone, must not hold up a turn. The next command tries again.
  }
}
