import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { notice } from '../../../cards/common.ts';
import {
  alreadyCard,
  type InstallView,
  installedCard,
  installFailedCard,
  installWords,
  offerCard,
} from '../../../cards/gsd/install.ts';
import { findProgram } from '../../agents/processes.ts';
import type { Chat } from '../../chat/chats.ts';
import type { Context } from '../../chat/workflow.ts';
import { isInside, realPath } from '../../projects/paths.ts';
import type { Needs } from '../needs.ts';
import { readCatalog } from './catalog.ts';
import { runProgram } from './tool.ts';

export type InstallDependencies = Needs<'agents' | 'outbox' | 'router' | 'conversations' | 'config' | 'store'>;

const PACKAGE = '@opengsd/gsd-core';
const VERSION = '1.14.0';
const NPM_OPTIONS = ['--ignore-scripts', '--omit=optional', '--prefer-offline', '--no-audit', '--loglevel=error'];
const AGENTS = ['claude', 'codex'];

const heldFor = (project: string): string => `gsd:${project}`;

function isPinned(installer: string): boolean {
  const manifest = join(dirname(installer), '../package.json');
  if (!existsSync(manifest)) return false;
  const { name, version } = JSON.parse(readFileSync(manifest, 'utf8'));
  return name === PACKAGE && version === VERSION;
}

/** Puts the pinned GSD into a project, and runs the commands that waited for it. */
export class Installer {
  constructor(private readonly deps: InstallDependencies) {}

  offer(ctx: Context): void {
    const view = this.view(ctx);
    ctx.hold(heldFor(view.project));
    ctx.reply(offerCard(ctx.lang, view));
  }

  dropHeld(chat: Chat, project: string): void {
    this.deps.router.discard(chat, ({ reason }) => reason === heldFor(project));
  }

  /** Without `force`, a GSD that is there stays as it is: it may be newer. */
  async install(ctx: Context, force: boolean): Promise<void> {
    const { agents, outbox, router } = this.deps;
    const view = this.view(ctx);
    const key = `${ctx.id}/install`;
    const cutShort = outbox.has(key);
    const present = (await readCatalog(agents.get(ctx.chat.agent), view.project)).size > 0;
    if (present && !force && !cutShort) ctx.reply(alreadyCard(ctx.lang, view.project));
    else {
      outbox.show(key, ctx.address, notice('working', installWords[ctx.lang].installing(VERSION)));
      try {
        await this.write(ctx.chat, view);
      } catch (error) {
        return outbox.show(key, ctx.address, installFailedCard(ctx.lang, view.project, error));
      }
      outbox.show(key, ctx.address, installedCard(ctx.lang, view));
    }
    await router.release(ctx.chat, heldFor(view.project));
  }

  private view({ chat, checkout }: Context): InstallView {
    const agent = this.deps.agents.title(chat.agent);
    if (!AGENTS.includes(chat.agent)) throw installWords.refusal((t) => t.unsupported(agent));
    const path = checkout().folder;
    const folder = `.${chat.agent}`;
    if (!isInside(path, join(path, folder))) throw installWords.refusal((t) => t.linked(folder));
    return { project: path, version: VERSION, agent, folder };
  }

  private async write(chat: Chat, { project }: InstallView): Promise<void> {
    await runProgram(this.deps.config, process.execPath, [await this.fetch(), `--${chat.agent}`, '--local'], project);
    // Agents read their hooks when they start.
    await this.deps.conversations.existing(chat)?.sleep();
  }

  /** Not `npx` in the project: a clone's `.npmrc` or `node_modules` would decide what runs. */
  private async fetch(): Promise<string> {
    const { config, store } = this.deps;
    const onPath = findProgram('gsd-core', config.childEnv);
    if (onPath && isPinned(realPath(onPath))) return onPath;
    const folder = store.folder('gsd');

    await runProgram(config, 'npm', ['install', '--prefix', folder, ...NPM_OPTIONS, `${PACKAGE}@${VERSION}`], folder);
    return join(folder, 'node_modules/.bin/gsd-core');
  }
}
