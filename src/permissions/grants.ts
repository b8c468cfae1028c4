import { relative } from 'node:path';
import { escapeRegExp } from '../regexp.ts';
import type { Grant, ToolCall } from './call.ts';
import { changesFolder, onlyReads, scriptOf } from './commands.ts';
import { contains, type Facts, isInCheckout, runsLater } from './facts.ts';
import type { Word } from './shell.ts';

const matches = (pattern: string, text: string): boolean =>
  new RegExp(`^${pattern.split('*').map(escapeRegExp).join('.*')}$`, 's').test(text);

const GLOB_PARTS: Record<string, string> = { '**/': '(.*/)?', '**': '.*', '*': '[^/]*', '?': '[^/]' };

function matchesGlob(glob: string, name: string): boolean {
  const parts = glob.split(/(\*\*\/|\*\*|\*|\?)/).map((part) => GLOB_PARTS[part] ?? escapeRegExp(part));
  return new RegExp(`^${parts.join('')}(/|$)`, 's').test(name);
}

/** `npm run *` also covers a bare `npm run`. A program's name with a space in it matches nothing. */
function matchesCommand(pattern: string, words: Word[]): boolean {
  const line = words.map(({ text }) => text).join(' ');
  return !words[0]?.text.includes(' ') && (matches(pattern, line) || matches(pattern, `${line} `));
}

function grantsPath(grants: Grant[], access: 'read' | 'edit', path: string, facts: Facts): boolean {
  const real = facts.realPaths.get(path);
  if (real === undefined || (access === 'edit' && runsLater(path, facts))) return false;
  return grants.some(
    (grant) =>
      'glob' in grant &&
      (grant.kind === access || grant.kind === 'edit') &&
      contains(grant.folder, real) &&
      matchesGlob(grant.glob, relative(grant.folder, real)),
  );
}

/** Whether the user's own settings for the agent allow all that a call does. */
export function isGranted(call: ToolCall, grants: Grant[], facts: Facts): boolean {
  const { kind, name, detail, paths } = call;
  if (kind === 'edit' && paths.some((path) => runsLater(path, facts))) return false;
  if (grants.some((grant) => grant.kind === 'tool' && matches(grant.name, name))) return true;
  switch (kind) {
    case 'read':
    case 'edit':
      return paths.length > 0 && paths.every((path) => grantsPath(grants, kind, path, facts));
    case 'fetch': {
      const host = URL.canParse(detail) ? new URL(detail).hostname : undefined;
      return grants.some((grant) => grant.kind === 'host' && host && matches(grant.pattern, host));
    }
    case 'command': {
      const script = scriptOf(call);
      // The rule was written with this project in mind, so a `cd` must not take it elsewhere.
      if (!script || (script.cwd !== call.cwd && !isInCheckout(script.cwd, facts))) return false;
      const granted = (words: Word[]): boolean =>
        grants.some((grant) => grant.kind === 'command' && matchesCommand(grant.pattern, words));
      const stays = !script.commands.some(changesFolder);
      return script.commands.every((words) => granted(words) || (stays && onlyReads(words, script.cwd, facts)));
    }
    case 'other':
      return false;
  }
}
