import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { codexWords } from '../../../cards/codex.ts';
import { assetPath } from '../../assets.ts';
import type { Policy, Prompt } from '../agent.ts';
import { wordsOf } from './commands.ts';
import type { CodexContext } from './context.ts';
import { CLIENT_ID_PREFIX } from './items.ts';
import { hasRules } from './program.ts';
import type { ListPage } from './protocol.ts';
import type { Rpc } from './rpc.ts';
import { needsSeal, settingsFor, UNSEAL, writesUnasked } from './settings.ts';

/** Does what must come before a prompt, and gives the call that starts its turn. */
export async function prepare(prompt: Prompt, deps: CodexContext): Promise<[method: string, params: object]> {
  const { turn, text, command, images, policy, model } = prompt;
  const { rpc, launch, memory } = deps;
  const { cwd, instructions } = launch;
  if (command === 'compact' && text) throw codexWords.refusal((t) => t.compactAlone);
  if (command === 'compact') return ['thread/compact/start', {}];
  // The skill may have been installed a moment ago.
  if (command) await loadSkills(rpc, cwd);
  const words = wordsOf(prompt, launch.env, cwd);
  const params = {
    clientUserMessageId: CLIENT_ID_PREFIX + turn,
    input: [{ type: 'text', text: words }, ...images.map((path) => ({ type: 'localImage', path }))],
    model: model ?? (memory.notes.model && (await defaultModel(rpc, cwd))),
    // Unlike developer instructions, this leaves the user's own in place and reaches threads begun elsewhere.
    additionalContext: instructions ? { larkmux: { kind: 'application', value: instructions } } : {},
    ...(await confine(policy, deps)),
  };
  // Codex reads its instructions and applies patches through sandboxes of their own.
  if (memory.notes.sandboxProfile && policy.kind !== 'read-only') launch.setPlaceholders?.();
  return ['turn/start', params];
}

/** The project's own folder is named because a thread overlooks one that was made after it began. */
export async function loadSkills(rpc: Pick<Rpc, 'call'>, cwd: string): Promise<void> {
  await rpc.call('skills/extraRoots/set', { extraRoots: [assetPath('skills'), join(cwd, '.codex/skills')] });
}

/** Gets the thread ready for a policy, and gives the settings that enforce it. */
export async function confine(policy: Policy, { rpc, launch, host, memory }: CodexContext): Promise<object> {
  const rules = hasRules(launch.env, launch.cwd);
  if (writesUnasked(policy, rules)) await host.beforeWrite();
  // The sandbox cannot open up a folder that does not exist.
  if (policy.kind === 'folder') mkdirSync(policy.path, { recursive: true });
  const { thread, ownProfile, sandboxProfile } = memory.notes;
  if (sandboxProfile && policy.kind !== 'read-only') return settingsFor(policy, launch.cwd, { sandboxProfile });
  const seals = rules && !ownProfile;
  if (seals && !needsSeal(policy)) await rpc.updateSettings(thread, UNSEAL);
  // A turn with no sandbox forgets what the user's profile hides.
  if (ownProfile) await rpc.updateSettings(thread, { approvalPolicy: 'untrusted', permissions: ownProfile });
  return settingsFor(policy, launch.cwd, { ownProfile, sealed: seals && needsSeal(policy) });
}

/** A thread keeps the last model that it was given, so going back to the default means naming it. */
async function defaultModel(rpc: Rpc, cwd: string): Promise<string | undefined> {
  const config = await rpc.readConfig(cwd);
  if (config.model) return config.model;
  const { data } = await rpc.call<ListPage<{ id: string; isDefault: boolean }>>('model/list', {});
  return data.find((model) => model.isDefault)?.id;
}
