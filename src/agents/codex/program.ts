import { join } from 'node:path';
import { explain } from '../../../cards/wording.ts';
import { type Env, userHome } from '../../env.ts';
import { isOlder } from '../../versions.ts';
import type { AgentHealth, PastConversation, SlashCommand } from '../agent.ts';
import { entriesOf, upToRepository } from '../files.ts';
import { findProgram, outputOf, versionIn } from '../processes.ts';
import { distinct, skillsIn } from '../skills.ts';
import { codexHome } from './config.ts';
import type { ListPage, Thread } from './protocol.ts';
import { Rpc } from './rpc.ts';

export const TITLE = 'Codex';

const INSTALL = 'npm install -g @openai/codex@latest';
export const MISSING = { state: 'missing', fix: INSTALL } as const;

/** The protocol is experimental, and an older server ignores settings that it does not know. */
const OLDEST = '0.177.0';

export async function checkVersion(env: Env): Promise<AgentHealth> {
  const codex = findProgram('codex', env);
  return codex ? healthOf(await outputOf(codex, ['--version'], env)) : MISSING;
}

/** From any text that names the version first. */
export function healthOf(text: string): AgentHealth {
  const version = versionIn(text);
  const supported = version && !isOlder(version, OLDEST);
  return supported ? { state: 'ready', version } : { state: 'unsupported', version, fix: INSTALL };
}

export async function check(env: Env): Promise<AgentHealth> {
  const health = await checkVersion(env);
  if (health.state !== 'ready') return health;
  const { version } = health;
  return Rpc.withTemporaryServer(findProgram('codex', env) ?? 'codex', env, loggedOut).then(
    (out): AgentHealth => (out ? { ...LOGGED_OUT, version } : health),
    (error) => ({ state: 'broken', version, fix: explain('en', error) }),
  );
}

export const LOGGED_OUT = { state: 'logged-out', fix: 'codex login' } as const;

export async function loggedOut(rpc: Rpc): Promise<boolean> {
  const login = await rpc.call<{ account: unknown; requiresOpenaiAuth: boolean }>('account/read', {});
  if (login.account || !login.requiresOpenaiAuth) return false;
  // A server that cannot read its settings also asks for a login. This rejects with the real cause.
  await rpc.readConfig();
  return true;
}

export async function conversations(env: Env, cwd: string[]): Promise<PastConversation[]> {
  const codex = findProgram('codex', env);
  if (!codex) return [];
  const sourceKinds = ['cli', 'vscode', 'exec', 'appServer'];
  const query = { cwd, sourceKinds, modelProviders: [], sortKey: 'updated_at', limit: 50 };
  const { data } = await Rpc.withTemporaryServer(codex, env, (rpc) => rpc.call<ListPage<Thread>>('thread/list', query));
  return data
    .filter((thread) => thread.preview)
    .map(({ id, preview, updatedAt }) => ({ id, title: preview, updatedAt: updatedAt * 1000 }));
}

export function skills(env: Env, cwd: string): SlashCommand[] {
  const homes = [
    ...upToRepository(cwd).flatMap((folder) => [join(folder, '.codex'), join(folder, '.agents')]),
    codexHome(env),
    join(userHome(env), '.agents'),
  ];
  const found = homes.flatMap((home) => skillsIn(join(home, 'skills')));
  return distinct(found.map((skill) => ({ ...skill, name: skill.fields.name || skill.name })));
}

/** Whether the user has command rules. One that allows a command lets it out of the sandbox, unasked. */
export const hasRules = (env: Env, cwd: string): boolean =>
  [codexHome(env), join(cwd, '.codex')].some((home) => entriesOf(join(home, 'rules')).length > 0);
