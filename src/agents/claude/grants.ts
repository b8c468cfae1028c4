import { tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { userHome } from '../../env.ts';
import type { Grant } from '../../permissions/call.ts';
import { splitWords } from '../../permissions/shell.ts';
import { isInside, realPath } from '../../projects/paths.ts';
import type { Launch } from '../agent.ts';
import { homeOf, settingsOf } from './home.ts';
import type { Hook } from './hooks.ts';

/** The user's own allow rules, and the folders outside the project that Claude Code needs to read. */
export function grantsOf(hook: Hook, launch: Launch): Grant[] {
  const settings = settingsOf(launch.env, launch.cwd).flatMap(({ permissions }) => permissions ?? []);
  const added = settings.flatMap(({ additionalDirectories }) => additionalDirectories);
  const readable = [...ownFolders(hook, launch), ...added.map((folder) => absolute(folder, launch))];
  return [
    ...readable.flatMap((folder) => pathGrant('read', folder, '**')),
    ...settings.flatMap(({ allow }) => allow).flatMap((rule) => translate(rule, launch)),
  ];
}

/** Attachments, skills, and this conversation's own saved output. Other conversations' are not among them. */
function ownFolders({ transcript_path: transcript, session_id: id }: Hook, launch: Launch): string[] {
  const home = homeOf(launch.env);
  const folders = [...launch.readable, join(launch.dir, 'plugin'), join(home, 'skills'), join(home, 'plans')];
  if (!transcript) return folders;
  const project = dirname(transcript);
  const scratch = [launch.env.CLAUDE_CODE_TMPDIR, launch.env.TMPDIR, tmpdir(), '/tmp'].flatMap((temporary) =>
    temporary ? join(temporary, `claude-${process.getuid?.()}`, basename(project), id) : [],
  );
  return [...folders, join(project, id), join(project, 'memory'), ...scratch];
}

const absolute = (path: string, { env, cwd }: Launch): string =>
  resolve(cwd, path.replace(/^~(?=\/|$)/, userHome(env)));

function translate(rule: string, launch: Launch): Grant[] {
  const [, tool, argument] = /^([^(]+)(?:\((.*)\))?$/s.exec(rule.trim()) ?? [];
  if (!tool) return [];
  const everything = argument === undefined || argument === '*';
  if (tool === 'Read' || tool === 'Edit' || (tool === 'Write' && !everything)) {
    return pathRule(tool === 'Read' ? 'read' : 'edit', everything ? '//**' : argument, launch);
  }
  // `mcp__server` stands for all of a server's tools.
  if (everything) return [{ kind: 'tool', name: /^mcp__(?!.*__)/.test(tool) ? `${tool}__*` : tool }];
  if (tool === 'Bash') {
    const pattern = argument.replace(/:\*$/, ' *');
    return [{ kind: 'command', pattern: splitWords(pattern).join(' ') }];
  }
  if (tool === 'WebFetch' && argument.startsWith('domain:'))
    return [{ kind: 'host', pattern: argument.slice('domain:'.length).toLowerCase() }];
  return [];
}

/** `//absolute`, `~/in-home`, or else inside the project, where a bare name matches at any depth. */
function pathRule(kind: 'read' | 'edit', pattern: string, launch: Launch): Grant[] {
  if (!pattern.includes('/')) return pathGrant(kind, launch.cwd, `**/${pattern}`);
  const parts = pattern.replace(/^\/(?!\/)/, './').split('/');
  const wild = parts.findIndex((part) => /[*?]/.test(part));
  const fixed = wild < 0 ? parts : parts.slice(0, wild);
  const glob = wild < 0 ? '**' : parts.slice(wild).join('/');
  const folder = absolute(fixed.join('/'), launch);
  // A link inside the project must not carry a rule for the project out of it.
  const inProject = !/^(\/\/|~|\.\.)/.test(pattern);
  return inProject && !isInside(launch.cwd, folder) ? [] : pathGrant(kind, folder, glob);
}

function pathGrant(kind: 'read' | 'edit', folder: string, glob: string): Grant[] {
  try {
    return [{ kind, folder: realPath(folder), glob }];
  } catch {
    return [];
  }
}
