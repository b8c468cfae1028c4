import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { assetPath } from '../../assets.ts';
import type { Policy, Prompt } from '../agent.ts';
import type { Parts } from './parts.ts';
import { hasRules } from './program.ts';
import type { Page } from './protocol.ts';
import type { Rpc } from './rpc.ts';
import { needsSeal, settingsFor, UNSEAL, writesUnasked } from './settings.ts';
import { OURS } from './turns.ts';

/** Does what must come before a prompt, and gives the call that starts its turn. */
export async function prepare(prompt: Prompt, rpc: Rpc, parts: Parts): Promise<[method: string, params: object]> {
  const { turn, text, command, images, policy, model } = prompt;
  const { cwd, instructions } = parts.launch;
  if (command === 'compact') return ['thread/compact/start', {}];
  // The skill may have been installed a moment ago.
  if (command) await loadSkills(rpc, cwd);
  const words = command ? `$${command} ${text}`.trim() : text;
  const params = {
    clientUserMessageId: OURS + turn,
    input: [{ type: 'text', text: words }, ...images.map((path) => ({ type: 'localImage', path }))],
    model: model ?? (parts.memory.notes.model && (await defaultModel(rpc, cwd))),
    // Unlike developer instructions, this leaves the user's own in place and reaches threads begun elsewhere.
    additionalContext: instructions ? { larkmux: { kind: 'application', value: instructions } } : {},
    ...(await confine(policy, rpc, parts)),
  };
  return ['turn/start', params];
}

/** The project's own folder is named because a thread overlooks one that was made after it began. */
export async function loadSkills(rpc: Rpc, cwd: string): Promise<void> {
  await rpc.call('skills/extraRoots/set', { extraRoots: [assetPath('skills'), join(cwd, '.codex/skills')] });
}

async function confine(policy: Policy, rpc: Rpc, { launch, host, memory }: Parts): Promise<object> {
  const rules = hasRules(launch.env, launch.cwd);
  if (writesUnasked(policy, rules)) await host.beforeWrite();
  // The sandbox cannot open up a folder that does not exist.
  if (policy.kind === 'folder') mkdirSync(policy.path, { recursive: true });
  const { ownProfile } = memory.notes;
  const seals = rules && !ownProfile;
  const update = (settings: object): Promise<unknown> =>
    rpc.call('thread/settings/update', { threadId: memory.notes.thread, ...settings });
  if (seals && !needsSeal(policy)) await update(UNSEAL);
  // A turn with no sandbox forgets what the user's profile hides.
  if (ownProfile) await update({ approvalPolicy: 'untrusted', permissions: ownProfile });
  return settingsFor(policy, launch.cwd, { ownProfile, sealed: seals && needsSeal(policy) });
}

/** A thread keeps the last model that it was given, so going back to the default means naming it. */
async function defaultModel(rpc: Rpc, cwd: string): Promise<string | undefined> {
  const { config } = await rpc.call<{ config: { model: string | null } }>('config/read', { cwd });
  if (config.model) return config.model;
  const { data } = await rpc.call<Page<{ id: string; isDefault: boolean }>>('model/list', {});
  return data.find((model) => model.isDefault)?.id;
}
