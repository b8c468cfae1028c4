import { readdirSync, readFileSync, type Stats, statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { orUndefined } from '../errors.ts';
import { listsSecrets } from './names.ts';
import { namesInFile, secretsInFile } from './values.ts';

/** The folders nearest the root are looked at before every message, at the price of one `stat` each. */
const NEAR_FOLDERS = 200;
/** The rest of a large project is searched in the background. */
const FAR_FOLDERS = 20_000;
const FAR_EVERY_MS = 5 * 60 * 1000;
const FILE_BYTES = 256 * 1024;
/** File times are coarse, so what changed this recently may change again and keep its time. */
const SETTLED_MS = 2000;
const NOT_THE_PROJECTS = /^(node_modules|\.git|\.?venv|__pycache__|site-packages|\.cache|\.larkmux|\.branches)$/;
const NAMED_PATH = /(?<![\p{L}\w.@/-])[\p{L}\w.@/-]{1,300}/gu;
const NAMED_IN_CHARS = 20_000;

interface Listing {
  version?: string;
  folders: string[];
}

function stat(path: string): Stats | undefined {
  return orUndefined(() => statSync(path, { throwIfNoEntry: false }));
}

/** Changes whenever the content does. What is too recent to tell has none. */
const versionOf = ({ ino, size, ctimeMs }: Stats): string | undefined =>
  Date.now() - ctimeMs > SETTLED_MS ? `${ino}/${size}/${ctimeMs}` : undefined;

/**
 * The env files and files of credentials under one folder. They are known by their names and git is not asked,
 * so a project without git is covered too, and no process is started.
 */
export class EnvFiles {
  private readonly listings = new Map<string, Listing>();
  /** By path, the version that was last read. */
  private readonly files = new Map<string, string | undefined>();
  private searchedAt = 0;

  constructor(
    private readonly root: string,
    /** `names` are of the project, its users and its databases. */
    private readonly found: (secrets: string[], names: string[]) => void,
  ) {}

  /** Reads what is new or changed. A file that `text` names is read however deep it lies. */
  refresh(text: string): void {
    const folders = [this.root];
    for (let at = 0; at < Math.min(folders.length, NEAR_FOLDERS); at++) {
      folders.push(...this.subfolders(folders[at] ?? this.root));
    }
    for (const path of text.slice(0, NAMED_IN_CHARS).match(NAMED_PATH) ?? []) {
      if (path.includes('/') && listsSecrets(path)) this.add(resolve(this.root, path));
    }
    this.read();
    if (folders.length > NEAR_FOLDERS && Date.now() - this.searchedAt > FAR_EVERY_MS) {
      void this.search(folders.slice(NEAR_FOLDERS));
    }
  }

  private async search(folders: string[]): Promise<void> {
    this.searchedAt = Date.now();
    for (let at = 0; at < Math.min(folders.length, FAR_FOLDERS); at++) {
      await yieldToOthers();
      folders.push(...this.list(folders[at] ?? this.root));
    }
    this.read();
  }

  private subfolders(folder: string): string[] {
    const stats = stat(folder);
    const version = stats && versionOf(stats);
    const known = this.listings.get(folder);
    if (version && known?.version === version) return known.folders;
    const folders = this.list(folder);
    this.listings.set(folder, { version, folders });
    return folders;
  }

  /** Notes the folder's env files, and returns its subfolders. */
  private list(folder: string): string[] {
    const all = orUndefined(() => readdirSync(folder, { withFileTypes: true })) ?? [];
    const entries = all.filter(({ name }) => !NOT_THE_PROJECTS.test(name));
    for (const path of entries.map(({ name }) => `${folder}/${name}`)) if (listsSecrets(path)) this.add(path);
    return entries
      .filter((entry) => entry.isDirectory())
      .slice(0, FAR_FOLDERS)
      .map(({ name }) => join(folder, name));
  }

  private add(path: string): void {
    if (!this.files.has(path)) this.files.set(path, undefined);
  }

  private read(): void {
    for (const [path, lastRead] of this.files) {
      const stats = stat(path);
      if (!stats?.isFile()) this.files.delete(path);
      else if (stats.size <= FILE_BYTES && !(lastRead && lastRead === versionOf(stats))) {
        this.files.set(path, versionOf(stats));
        const content = contentOf(path);
        this.found(secretsInFile(content), [basename(this.root), ...namesInFile(content)]);
      }
    }
  }
}

function contentOf(path: string): Buffer {
  // What larkmux cannot read, its agents cannot either.
  return orUndefined(() => readFileSync(path)) ?? Buffer.alloc(0);
}

export const secretsAt = (path: string): string[] => secretsInFile(contentOf(path));
