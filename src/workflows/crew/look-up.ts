import { existsSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { type CountedFile, existsCard, linesCard } from '../../../cards/crew/assign.ts';
import { fileWords } from '../../../cards/files.ts';
import type { Context } from '../../chat/workflow.ts';
import type { Config } from '../../config.ts';
import { answeredNo, git } from '../../projects/git.ts';
import { isInside } from '../../projects/paths.ts';
import type { Services } from '../services.ts';
import type { Lookup } from './questions.ts';

/** With `--no-index`, git counts in any folder, and leaves out what is ignored or binary. */
async function countLines(config: Config, cwd: string, pathspec: string): Promise<CountedFile[]> {
  const args = ['grep', '--no-index', '--exclude-standard', '--no-color', '-I', '-c', '-z', '', '--', pathspec];
  const output = (await git(config, args, { cwd }).catch(answeredNo)) ?? '';
  return [...output.matchAll(/^(.+)\0(\d+)$/gm)].map(([, path = '', lines]) => ({ path, lines: Number(lines) }));
}

/** Answers with no agent. */
export async function lookUp({ config, router }: Services, ctx: Context, { about, subject }: Lookup): Promise<void> {
  if (about === 'files' || about === 'history') return router.run(ctx, about === 'files' ? '/ls' : '/log', subject);
  const root = ctx.project().path;
  const path = resolve(root, subject);
  if (!isInside(root, path)) throw fileWords.refusal((t) => t.outside(subject));
  const [name, exists] = [relative(root, path) || '.', existsSync(path)];
  // People name a file without its folder.
  const pathspec = exists ? `:(literal)${name}` : `:(glob,icase)**/${name}`;
  const files = exists && about === 'exists' ? [] : await countLines(config, root, pathspec);
  const paths = files.map((file) => file.path);
  ctx.reply(about === 'lines' ? linesCard(ctx.lang, name, files) : existsCard(ctx.lang, name, exists, paths));
}
