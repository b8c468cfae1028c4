import { isUtf8 } from 'node:buffer';
import { readFile, stat } from 'node:fs/promises';
import { basename, relative } from 'node:path';
import { notice } from '../../../cards/common.ts';
import { fileWords, textFileCard } from '../../../cards/files.ts';
import { fileSize } from '../../../cards/text.ts';
import { isOwnerAlone } from '../../chat/privacy.ts';
import type { Context } from '../../chat/workflow.ts';
import { CLAWSPEC_FOLDER } from '../../projects/generated.ts';
import { escapeRegExp } from '../../regexp.ts';
import { isSecretFile } from '../../secrets/names.ts';
import { secretsInFile } from '../../secrets/values.ts';
import type { Needs } from '../needs.ts';

export type SendFileDependencies = Needs<'outbox' | 'channels' | 'snapshots' | 'changes'>;

/** Feishu's limit for a file. */
export const FILE_BYTES = 30 * 2 ** 20;
/** Text up to this size is read on a card. */
export const INLINE_BYTES = 12_000;
const SETTINGS_FILE = /\.(json|ya?ml|toml|ini|properties|conf|cfg)$/i;
const SETTINGS_BYTES = 256 * 1024;
const CLAWSPEC_NOTES = new RegExp(`(?:^|/)${escapeRegExp(CLAWSPEC_FOLDER)}/(?:archives/[^/]*-([^/-]+)/)?`);

export interface WantedFile {
  /** As it was asked for, which may be a link. */
  asked: string;
  path: string;
  /** As a file, even if it could be shown as a card. */
  download: boolean;
}

/** Shows or sends one of a project's files, if this chat may see it. */
export async function sendFile(deps: SendFileDependencies, ctx: Context, file: WantedFile): Promise<void> {
  const { folder } = ctx.checkout();
  const name = relative(folder, file.path);
  const content = await read(file.path, name);
  const couldBeShown = content.length <= INLINE_BYTES && isUtf8(content) && !content.includes(0);
  const couldBeSettings = SETTINGS_FILE.test(name) && content.length <= SETTINGS_BYTES;
  const isIgnored = (couldBeShown || couldBeSettings) && !(await deps.snapshots.covers(folder, [file.path]));
  const isSecret =
    [relative(folder, file.asked), name].some(isSecretFile) ||
    (isIgnored && couldBeSettings && secretsInFile(content).length > 0);
  const isAlone = isOwnerAlone(ctx, deps.channels);
  if (!isAlone && isSecret) throw fileWords.refusal((t) => t.secretFile(name));
  if (!isAlone && isOtherChats(deps, ctx, name)) throw fileWords.refusal((t) => t.otherChats(name));

  if (couldBeShown && !file.download && !isSecret && !isIgnored) {
    ctx.reply(textFileCard(ctx.lang, { folder, name, text: new TextDecoder().decode(content) }));
    return;
  }
  const sent = { name: basename(name), content, revealed: isSecret };
  const { altered } = await deps.outbox.attach(`${ctx.id}/file`, ctx.address, sent);
  if (altered) ctx.reply(notice('neutral', fileWords[ctx.lang].altered, fileWords[ctx.lang].alteredHint));
}

async function read(path: string, name: string): Promise<Buffer> {
  const stats = await stat(path);
  if (!stats.isFile()) throw fileWords.refusal((t) => t.special(name));
  if (stats.size === 0) throw fileWords.refusal((t) => t.empty(name));
  if (stats.size > FILE_BYTES)
    throw fileWords.refusal((t) => t.large(name, fileSize(stats.size), fileSize(FILE_BYTES)));
  return readFile(path);
}

/** A ClawSpec change's journal and notes lie in the project, but they repeat what was said in its chat. */
function isOtherChats({ changes }: SendFileDependencies, ctx: Context, name: string): boolean {
  const notes = CLAWSPEC_NOTES.exec(name);
  if (!notes) return false;
  const change = notes[1] ? changes.past(notes[1]) : changes.in(ctx.checkout());
  return change?.chat !== ctx.chat.id;
}
