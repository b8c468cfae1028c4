import { join } from 'node:path';
import { projectWords } from '../../cards/basics/project.ts';
import { DEFAULT_PROFILE } from '../agents/accounts/profiles.ts';
import { withProfile } from '../agents/accounts/providers.ts';
import type { Launch } from '../agents/agent.ts';
import { prompt } from '../assets.ts';
import { attachmentFolder } from '../chat/attachments.ts';
import type { Boundary } from '../permissions/sandbox/boundary.ts';
import { scratchOf } from '../permissions/sandbox/scratch.ts';
import { isFolder } from '../projects/projects.ts';
import { accountInUse } from './accounts.ts';
import type { SessionContext } from './context.ts';

export type LaunchContext = SessionContext<'agents' | 'config' | 'store' | 'profiles' | 'sandbox'>;

/** What the first prompt is likely to use. */
export type StartWith = Pick<Launch, 'policy' | 'model'>;

/** What a session's program is started with. Throws if its folder or its profile has gone. */
export function launchOf(deps: LaunchContext, name: string, first: StartWith): Launch {
  const { machine, config, store, profiles, sandbox } = deps;
  const { id, chat, checkout, conversation, fork } = machine.record;
  if (!isFolder(checkout.folder)) throw projectWords.refusal((t) => t.gone(checkout.folder));
  const profileName = accountInUse(machine.record).profile;
  const profile = profileName === DEFAULT_PROFILE ? undefined : profiles.get(profileName).env;
  const usual = withProfile(config.childEnv, profile);
  const env = { ...usual, PATH: `${usual.PATH}:${store.folder('bin')}`, LARKMUX_SESSION: id };
  return {
    ...first,
    name,
    cwd: checkout.folder,
    dir: store.folder(`programs/${id}`),
    profile,
    env,
    conversation,
    fork,
    instructions: prompt('command-mapping'),
    readable: [store.folder(attachmentFolder(chat))],
    privatePaths: sandbox.privatePaths,
    boundary: () => boundaryOf(deps, { env, conversation }),
    setPlaceholders: () => sandbox.setPlaceholders(checkout.folder),
  };
}

/** What the sandbox allows the session at this moment. A program passes what it was `launched` with. */
export function boundaryOf(deps: LaunchContext, launched?: Pick<Launch, 'env' | 'conversation'>): Boundary {
  const { machine, store, sandbox } = deps;
  const { id, chat, checkout, conversation, rules } = machine.record;
  const own = [attachmentFolder(chat), 'bin', `programs/${id}/plugin`].map((name) => join(store.root, name));
  const readable = [...own, scratchOf(join(store.root, 'programs', id))];
  return sandbox.boundary(checkout, { readable, rules, conversation, ...launched });
}
