import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { errorCard, notice } from '../../../cards/common.ts';
import { chooseServerCard, previewWords, screenshotsCard, startServerCard } from '../../../cards/preview.ts';
import { prompt } from '../../assets.ts';
import { unlessAborted } from '../../chat/take-back.ts';
import { action, type Context, type Workflow } from '../../chat/workflow.ts';
import { digest } from '../../store/store.ts';
import type { Needs } from '../needs.ts';
import { findBrowser, takeScreenshots } from './browser.ts';
import { type ListeningServer, serversOf } from './servers.ts';
import { parseTarget } from './target.ts';

type Dependencies = Needs<'config' | 'conversations' | 'store'>;

/** `/preview`: screenshots of a server that the chat's session runs. */
export function previewWorkflow({ config, conversations, store }: Dependencies): Workflow {
  async function serversIn({ chat }: Context): Promise<ListeningServer[]> {
    const session = conversations.existing(chat);
    if (!session?.jobs.some(({ kind }) => kind === 'command')) return [];
    return serversOf(store.folder(`programs/${session.id}`), session.driver?.pid());
  }

  async function photograph(ctx: Context, server: ListeningServer, path: string): Promise<void> {
    const browser = findBrowser(config.childEnv);
    if (!browser) throw previewWords.refusal((t) => t.noBrowser);
    const address = `localhost:${server.port}${path}`;
    const edit = ctx.reply(notice('working', previewWords[ctx.lang].working, address));
    const save = async (name: string, picture: Buffer): Promise<string> => {
      const file = join(store.folder('outgoing'), `${digest(ctx.id)}-${name}.png`);
      await writeFile(file, picture, { mode: 0o600 });
      return file;
    };
    try {
      const shots = await unlessAborted(ctx.signal, takeScreenshots(browser, config.childEnv, server, path));
      const [phone, desktop] = await Promise.all([save('phone', shots.phone), save('desktop', shots.desktop)]);
      edit(screenshotsCard(ctx.lang, { ...shots, address, phone, desktop }));
    } catch (error) {
      edit(
        ctx.signal.aborted ? notice('neutral', previewWords[ctx.lang].stopped, address) : errorCard(ctx.lang, error),
      );
    }
  }

  async function preview(ctx: Context, args: string): Promise<void> {
    ctx.project();
    const { port, path } = parseTarget(args);
    const all = await serversIn(ctx);
    const meant = all.filter((server) => port === undefined || server.port === port);
    const reachable = meant.filter(({ sandboxed }) => !sandboxed);
    const [server] = reachable;
    const others = all.filter(({ sandboxed }) => !sandboxed).map((other) => other.port);
    if (server && reachable.length === 1) await photograph(ctx, server, path);
    else if (!server && meant.length > 0) ctx.reply(startServerCard(ctx.lang, { sandboxed: true }));
    else if (others.length > 0) ctx.reply(chooseServerCard(ctx.lang, { ports: others, path, unknown: port }));
    else ctx.reply(startServerCard(ctx.lang, { sandboxed: false, unknown: port }));
  }

  return {
    commands: [{ name: '/preview', role: 'member', group: 'files', ...previewWords.help('preview'), run: preview }],
    actions: [
      action({
        name: 'preview-start-server',
        role: 'member',
        data: z.unknown(),
        run: (ctx) =>
          conversations.submit(ctx, { title: previewWords[ctx.lang].startTask, text: prompt('start-server') }),
      }),
    ],
  };
}
