import { basename } from 'node:path';
import { excerpt } from '../../../cards/common.ts';
import { type DiffView, diffCard, diffWords } from '../../../cards/diff.ts';
import { fileWords } from '../../../cards/files.ts';
import { fileSize } from '../../../cards/text.ts';
import { unquote } from '../../chat/parse.ts';
import type { Command, Context } from '../../chat/workflow.ts';
import type { Needs } from '../needs.ts';
import type { Restores, Undoable } from './restores.ts';
import { FILE_BYTES, INLINE_BYTES } from './send-file.ts';

export interface DiffDependencies extends Needs<'branches' | 'outbox' | 'snapshots'> {
  restores: Restores;
}

/** `/diff`: the last change, a run's, the whole branch's, or the files against a git ref. */
export function diffCommand({ branches, outbox, restores, snapshots }: DiffDependencies): Command {
  async function ofChange({ checkout, id, title, span, warning }: Undoable, { lang }: Context): Promise<DiffView> {
    const [changes, patch] = await Promise.all([
      snapshots.changes(checkout.folder, span),
      snapshots.diff(checkout.folder, span),
    ]);
    return { id, title, changes, patch, warning: warning?.(lang) };
  }

  async function againstRef(ctx: Context, typed: string): Promise<DiffView> {
    const checkout = ctx.checkout();
    const name = unquote(typed).normalize('NFKC');
    const whole = name.toLowerCase() === 'all';
    const branch = whole ? branches.at(checkout.folder) : undefined;
    // A topic ships its whole repository, even if the project is only one folder of that.
    const folder = branch?.root ?? checkout.folder;
    const ref = whole ? await snapshots.baseOfBranch(folder, branch) : name;
    const found = ref && (await snapshots.diffAgainst(folder, ref));
    if (!found) throw diffWords.refusal((t) => (whole ? t.noBranch : t.unknownRef(excerpt(name))));
    return { ...found, title: whole ? diffWords[ctx.lang].wholeBranch : diffWords[ctx.lang].against(name) };
  }

  async function run(ctx: Context, args: string): Promise<void> {
    const change = restores.meant(ctx, args);
    if (!change && !args) throw diffWords.refusal((t) => t.unchanged);
    const view = await (change ? ofChange(change, ctx) : againstRef(ctx, args));
    const bytes = Buffer.byteLength(view.patch);
    if (bytes > FILE_BYTES) throw fileWords.refusal((t) => t.large('diff', fileSize(bytes), fileSize(FILE_BYTES)));
    const attached = bytes > INLINE_BYTES;
    ctx.reply(diffCard(ctx.lang, view, attached));
    if (!attached) return;
    const name = `${basename((change?.checkout ?? ctx.checkout()).project.path)}.diff`;
    await outbox.attach(`${ctx.id}/file`, ctx.address, { name, content: `${view.patch}\n` });
  }

  return { name: '/diff', role: 'member', group: 'files', keepsButton: true, ...diffWords.help('diff'), run };
}
