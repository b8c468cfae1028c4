import { existsSync, readdirSync, statSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import * as z from 'zod';
import { command, shortcut } from '../../../cards/card.ts';
import { fileWords, folderCard, logCard } from '../../../cards/files.ts';
import { unquote } from '../../chat/parse.ts';
import { action, type Command, type Context, type Workflow } from '../../chat/workflow.ts';
import { answeredNo, git } from '../../projects/git.ts';
import { isInside, isRepository, realPath } from '../../projects/paths.ts';
import { requireSameCheckout } from '../conversations.ts';
import type { Needs } from '../needs.ts';
import { type DiffDependencies, diffCommand } from './diff.ts';
import { pathsMeantBy } from './restores.ts';
import { type SendFileDependencies, sendFile } from './send-file.ts';

type Dependencies = SendFileDependencies & DiffDependencies & Needs<'config'>;

const LISTED = 200;
const COMMITS = { usual: 15, most: 200 };

/** Commands that show a project without an agent. */
export function browseWorkflow(deps: Dependencies): Workflow {
  const { config } = deps;

  function locate(ctx: Context, typed: string): string {
    const root = ctx.checkout().folder;
    const plain = unquote(typed);
    const spellings = pathsMeantBy(typed, root);
    const permitted = spellings.filter((path) => isInside(root, path) && !isInside(config.stateDir, path));
    const found = permitted.find((path) => existsSync(path));
    if (found) return found;
    throw fileWords.refusal(
      (t) => (permitted.length === spellings.length ? t.missing(plain) : t.outside(plain)),
      (t) => [shortcut(t.browse, command('/ls'))],
    );
  }

  async function open(ctx: Context, typed: string, how: 'list' | 'show' | 'download'): Promise<void> {
    const asked = locate(ctx, typed);
    const path = realPath(asked);
    const name = relative(ctx.checkout().folder, path) || '.';
    if (statSync(path).isDirectory()) list(ctx, name);
    else if (how === 'list') list(ctx, dirname(name));
    else await sendFile(deps, ctx, { asked, path, download: how === 'download' });
  }

  function list(ctx: Context, folder: string): void {
    const { project, folder: root } = ctx.checkout();
    const all = readdirSync(join(root, folder), { withFileTypes: true })
      .filter(({ name }) => name !== '.git')
      .sort((a, b) => Number(b.isDirectory()) - Number(a.isDirectory()) || a.name.localeCompare(b.name));
    const entries = all.slice(0, LISTED).map((entry) => ({
      name: entry.isDirectory() ? `${entry.name}/` : entry.name,
      bytes: entry.isFile() ? statSync(join(root, folder, entry.name), { throwIfNoEntry: false })?.size : undefined,
    }));
    const parent = folder === '.' ? undefined : dirname(folder);
    const unlisted = all.length - entries.length;
    ctx.reply(folderCard(ctx.lang, { project: project.name, root, folder, parent, entries, unlisted }));
  }

  async function log(ctx: Context, args: string): Promise<void> {
    const { project, folder } = ctx.checkout();
    const count = args ? Math.abs(Number(unquote(args).normalize('NFKC'))) : COMMITS.usual;
    if (!Number.isInteger(count) || count < 1 || count > COMMITS.most) {
      throw fileWords.refusal((t) => t.badCount(COMMITS.most));
    }
    const options = ['--no-show-signature', '--date=short', '--format=%h %ad %an%d%n  %s', `--max-count=${count}`];
    // A project may be one folder of a larger repository.
    const scope = isRepository(folder) ? [] : ['--', '.'];
    const commits = await git(config, ['log', ...options, ...scope], { cwd: folder }).catch(answeredNo);
    ctx.reply(logCard(ctx.lang, project.name, commits));
  }

  const declare = (name: 'file' | 'ls' | 'log', run: Command['run']): Command => ({
    name: `/${name}`,
    role: 'member',
    group: 'files',
    ...fileWords.help(name),
    keepsButton: true,
    run,
  });
  return {
    commands: [
      diffCommand(deps),
      declare('file', (ctx, args) => open(ctx, args, 'show')),
      declare('ls', (ctx, args) => open(ctx, args, 'list')),
      declare('log', log),
    ],
    actions: [
      action({
        name: 'open-file',
        keepsButton: true,
        role: 'member',
        data: z.object({ root: z.string(), folder: z.string() }),
        run(ctx, { root, folder }, { entry }) {
          requireSameCheckout(ctx, root);
          return open(ctx, join(folder, String(entry ?? '')), 'show');
        },
      }),
      action({
        name: 'download-file',
        keepsButton: true,
        role: 'member',
        data: z.object({ folder: z.string(), name: z.string() }),
        run(ctx, { folder, name }) {
          requireSameCheckout(ctx, folder);
          return open(ctx, name, 'download');
        },
      }),
    ],
  };
}
