import { execa } from 'execa';
import { readConfig } from '../config.ts';
import { Tmux } from '../tmux/tmux.ts';
import { sessionMeantBy } from '../workflows/terminal/names.ts';
import { CliError, EXIT } from './exit.ts';

/** It asks tmux and not the bot, so it also works while the bot is stopped. */
export async function attach(project?: string): Promise<void> {
  const { config } = readConfig();
  const tmux = new Tmux(config.tmuxSocket, config.childEnv);
  const names = [...new Set((await tmux.list()).map(({ session }) => session))];
  const onlyOne = names.length === 1 ? names[0] : undefined;
  const name = project ? sessionMeantBy(project, names) : onlyOne;
  if (names.length === 0) throw new CliError('no session is awake. Send a message in the chat to wake one.');
  const attachment = name && (await tmux.attachment(name));
  if (!attachment)
    throw new CliError(`name a project, a branch or one of these sessions: ${names.join(', ')}`, EXIT.usage);
  // tmux refuses to attach from inside another tmux unless TMUX is empty.
  const { exitCode } = await execa('tmux', attachment.args, { stdio: 'inherit', env: { TMUX: '' }, reject: false });
  process.exitCode = exitCode ?? EXIT.failed;
}
