import { createBot } from './bot.ts';
import { createChat, transcript } from './chat.ts';
import { startFeishu } from './feishu/index.ts';
import { createSandbox } from './sandbox.ts';

/** What a failure report needs: the log's tail, the last messages, refused calls and the screens. */
export async function report({ bot, feishu, sandbox }) {
  const refused = feishu.rejected.slice(-5).map(({ route, code, msg }) => `${route} ${code} ${msg}`);
  const parts = {
    'bot log': bot.log
      .slice(-25)
      .map((line) => line.replace(/("stack":".{300})[^"]*/, '$1').slice(0, 1200))
      .join('\n'),
    chat: transcript(feishu.messages()),
    'calls that Feishu refused': refused.join('\n'),
    tmux: (await sandbox.screens()).replace(/\n{3,}/g, '\n\n'),
  };
  return Object.entries(parts)
    .filter(([, text]) => text)
    .map(([title, text]) => `════ ${title}\n${text}`)
    .join('\n');
}

/** A running bot with all that surrounds it, for programs that are not tests. `program` comes from `build`. */
export async function startWorld(program, { settings = {}, feishuOptions = {} } = {}) {
  const [sandbox, feishu] = await Promise.all([createSandbox(), startFeishu(feishuOptions)]);
  const bot = createBot({ program, sandbox, feishu, settings });
  async function close() {
    await bot.kill();
    await Promise.all([sandbox.close(), feishu.close()]);
  }
  await bot.start().catch(async (error) => {
    await close();
    throw error;
  });
  return { sandbox, feishu, bot, chat: createChat(feishu), claude: sandbox.claude, codex: sandbox.codex, close };
}
