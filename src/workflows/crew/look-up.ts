import { existsSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { type CountedFile, existsCard, linesCard } from '../../../cards/crew/assign.ts';
import { fileWords } from '../../../cards/files.ts';
import type { Context } from '../../chat/workflow.ts';
import type { Config } from '../../config.ts';
import { answeredNo, git } from '../../projects/git.ts';
import { isInside } from '../../projects/paths.ts';
import type { Needs } from '../needs.ts';
import type { Lookup } from './questions.ts';

export type LookUpDependencies = Needs<'config' | 'router'>;

/** With `--no-index`, git looks in any folder, and leaves out what is ignored. */
async function grep(config: Config, cwd: string, options: string[], pathspecs: string[]): Promise<string> {
  const args = ['grep', '--no-index', '--exclude-standard', '--no-color', '-z', ...options, '--', ...pathspecs];
  return (await git(config, args, { cwd }).catch(answeredNo)) ?? '';
}

async function countLines(config: Config, cwd: string, pathspecs: string[]): Promise<CountedFile[]> {
  const output = await grep(config, cwd, ['-I', '-c', ''], pathspecs);
  return [...output.matchAll(/^(.+)\0(\d+)$/gm)].map(([, path = '', lines]) => ({ path, lines: Number(lines) }));
}

/** Lists the files that lack a pattern which nothing matches: unlike a search for matches, that finds empty files too. */
const findFiles = async (config: Config, cwd: string, pathspecs: string[]): Promise<string[]> =>
  (await grep(config, cwd, ['-L', '-E', 'a^'], pathspecs)).split('\0').filter(Boolean);

/** Answers a simple question about the checkout without starting an agent. */
export async function lookUp(deps: LookUpDependencies, ctx: Context, { about, subject }: Lookup): Promise<void> {
  const { config, router } = deps;
  if (about === 'files' || about === 'history') return router.run(ctx, about === 'files' ? '/ls' : '/log', subject);
  const root = ctx.checkout().folder;
  const path = resolve(root, subject);
  if (!isInside(root, path)) throw fileWords.refusal((t) => t.outside(subject));
  const name = relative(root, path) || '.';
  const exists = existsSync(path);
  // People name a file or a folder without the folders above it.
  const pathspecs = exists ? [`:(literal)${name}`] : [`:(glob,icase)**/${name}`, `:(glob,icase)**/${name}/**`];
  if (about === 'lines') ctx.reply(linesCard(ctx.lang, name, await countLines(config, root, pathspecs)));
  else ctx.reply(existsCard(ctx.lang, name, exists, exists ? [] : await findFiles(config, root, pathspecs)));
}
