import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { text } from 'node:stream/consumers';
import { readConfig } from '../config.ts';
import { TASK_HOST } from '../route.ts';
import { CliError, EXIT } from './exit.ts';

/** What tells the bot which session and project a `task/` call comes from. */
export const caller = (): object => ({ session: process.env.LARKMUX_SESSION, cwd: process.cwd() });

/** Calls a route of the running bot. There is no time limit, since some routes wait for a turn. */
export async function callBot<T>(route: string, body: unknown = {}): Promise<T> {
  const proxy = process.env.LARKMUX_SANDBOX_PROXY;
  const options = { method: 'POST', agent: false };
  const call = proxy
    ? request(proxy, { ...options, path: `http://${TASK_HOST}/${route}` })
    : request({ ...options, socketPath: readConfig().config.controlSocket, path: `/${route}` });
  const [response] = (await once(call.end(JSON.stringify(body)), 'response').catch((error: NodeJS.ErrnoException) => {
    if (proxy) throw new CliError('not running at the moment. Try again.', EXIT.notRunning);
    const { controlSocket: socketPath, home } = readConfig().config;
    if (error.code === 'EPERM' || error.code === 'EACCES') {
      throw new CliError(`no permission to reach ${socketPath}. In a sandbox, run this outside it.`);
    }
    throw new CliError(
      `not running on ${home}. Start it with \`larkmux start\`, or set LARKMUX_HOME.`,
      EXIT.notRunning,
    );
  })) as [IncomingMessage];
  const answer = await text(response);
  if (response.statusCode === 200) return JSON.parse(answer) as T;
  if (response.statusCode === 400) throw new CliError((JSON.parse(answer) as { error: string }).error, EXIT.usage);
  throw new CliError(`the bot answered ${response.statusCode} ${answer}. Its log says why.`);
}
