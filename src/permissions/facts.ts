import { join, relative, sep } from 'node:path';

/** What the disk said about one call, gathered beforehand so that deciding needs no I/O. */
export interface Facts {
  /** The checkout's folder, with links resolved. */
  root: string;
  /** larkmux's own files. They are never part of a checkout, even one that contains them. */
  privatePaths: string[];
  /** Where each path that the call or its policy names really leads. One that cannot be followed is absent. */
  realPaths: Map<string, string>;
  /** The paths that a word such as `src/*.ts` may stand for. One that is not certain is absent. */
  wildcards?: Map<string, string[]>;
  /** A snapshot could bring back every file that the call edits. */
  restorable: boolean;
  /** The command runs at the top of a repository whose settings name no program for git to run. */
  gitOnlyReads: boolean;
  /** What the sandbox hides. Only looked up for a path outside the checkout. */
  concealed?: { hidden: string[]; readable: string[] };
  /** What no snapshot holds and nothing can make again. Absent if that is not known. */
  unsaved?: string[];
}

/** Compares names only, so both must have their links resolved. */
export const contains = (folder: string, path: string): boolean => join(path, sep).startsWith(join(folder, sep));

export function isInCheckout(path: string, { root, privatePaths, realPaths }: Facts): boolean {
  const real = realPaths.get(path);
  if (real === undefined || !contains(root, real)) return false;
  return !privatePaths.some((hidden) => contains(hidden, real) && !contains(hidden, root));
}

/** A folder as cards and rules name it: absent for the checkout's top, relative inside it, absolute elsewhere. */
export function folderName(path: string, { root, realPaths }: Facts): string | undefined {
  const real = realPaths.get(path) ?? path;
  return contains(root, real) ? relative(root, real) || undefined : real;
}

/** Files and folders that make something run later, so changing one is as good as running a command. */
export const RUNS_LATER_NAMES = [
  ...['.githooks', '.husky', '.pre-commit-config.yaml', 'lefthook.yml', '.lefthook.yml', '.gitconfig', '.gitmodules'],
  ...['.claude', '.claude.json', '.mcp.json', '.codex', '.agents', '.gemini', '.cursor', '.qwen'],
  ...['.opencode', 'opencode.json', 'opencode.jsonc', '.vscode', '.idea', '.devcontainer'],
  ...['.envrc', '.ripgreprc', '.profile', '.bashrc', '.bash_profile', '.zshrc', '.zshenv', '.zprofile'],
];
const RUNS_LATER = new Set(['.git', ...RUNS_LATER_NAMES]);

/** Both names count: `.claude` may be a link to an ordinary folder, and an ordinary name a link into `.git`. */
export function runsLater(path: string, { root, realPaths }: Facts): boolean {
  const names = [path, realPaths.get(path) ?? path];
  return names.some((name) => hasRunsLaterName(contains(root, name) ? relative(root, name) : name));
}

export const hasRunsLaterName = (path: string): boolean =>
  path.split(sep).some((part) => RUNS_LATER.has(part.toLowerCase()));

/** Whether a call is an edit that `edits` mode allows. */
export const isOrdinaryEdit = ({ kind, paths }: { kind: string; paths: string[] }, facts: Facts): boolean =>
  kind === 'edit' &&
  paths.length > 0 &&
  facts.restorable &&
  paths.every((path) => isInCheckout(path, facts) && !runsLater(path, facts));
