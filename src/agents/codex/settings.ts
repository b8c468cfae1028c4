import type { Policy } from '../agent.ts';
import type { OwnSettings } from './config.ts';
import type { ThreadSettings } from './protocol.ts';

const READ_ONLY = { type: 'readOnly' };
const PROJECT = { type: 'workspaceWrite' };
const NO_SANDBOX = { type: 'dangerFullAccess' };
const ALWAYS_ASK = 'default_tools_approval_mode="prompt"';
const STAY_SECONDS = 30 * 24 * 3600;

/**
 * `untrusted` raises an approval for every command and patch. It gets no sandbox, because in one Codex runs an
 * approved command a second time outside if it is stopped at once, and lets it fail if it is stopped later.
 */
const BY_POLICY: Record<Policy['kind'], [approvalPolicy: unknown, sandboxPolicy: object]> = {
  ask: ['untrusted', NO_SANDBOX],
  edits: ['untrusted', NO_SANDBOX],
  // Only until the server is relaunched with a sandbox. Meanwhile every command asks.
  sandbox: ['untrusted', NO_SANDBOX],
  'read-only': ['never', READ_ONLY],
  folder: ['never', { type: 'workspaceWrite', excludeSlashTmp: true, excludeTmpdirEnvVar: true }],
  auto: ['on-request', PROJECT],
  bypass: ['never', NO_SANDBOX],
};

// A command that the user's rules allow runs outside the sandbox, unless the sandbox hides something from it. So
// for a user with rules, the two policies that nothing may leave are *sealed*: they hide the driver's own folder.
export const needsSeal = ({ kind }: Policy): boolean => kind === 'read-only' || kind === 'folder';

/** Any other sandbox inherits what the last one hid. This lasts until the turn starts, and asks for everything. */
export const UNSEAL = { approvalPolicy: 'untrusted', sandboxPolicy: NO_SANDBOX };

interface Hiding {
  ownProfile?: string;
  sandboxProfile?: string;
  sealed?: boolean;
}

/** Codex keeps each of these until it is given again, so every turn states them all. */
export function settingsFor(policy: Policy, cwd: string, { ownProfile, sandboxProfile, sealed }: Hiding): object {
  // A server that was launched for `sandbox` mode keeps its sandbox under any policy, and every call meets the gate.
  if (sandboxProfile) {
    return {
      approvalPolicy: 'untrusted',
      approvalsReviewer: 'user',
      runtimeWorkspaceRoots: [cwd],
      permissions: sandboxProfile,
    };
  }
  const [approvalPolicy, sandbox] = BY_POLICY[policy.kind];
  // Only a sandbox can hide what the user's own profile denies.
  const sandboxPolicy = ownProfile && approvalPolicy === 'untrusted' ? PROJECT : sandbox;
  return {
    approvalPolicy,
    approvalsReviewer: 'user',
    runtimeWorkspaceRoots: [policy.kind === 'folder' ? policy.path : cwd],
    ...(sealed ? { permissions: `larkmux-${policy.kind}` } : { sandboxPolicy }),
  };
}

/** `auto` or `bypass`, if these are its settings. Under those two, Codex acts without passing the gate. */
export function trustedPolicyOf({ approvalPolicy, sandboxPolicy }: ThreadSettings): Policy | undefined {
  if (approvalPolicy === 'on-request') return { kind: 'auto' };
  return approvalPolicy === 'never' && sandboxPolicy.type === NO_SANDBOX.type ? { kind: 'bypass' } : undefined;
}

/** What the server is started with, on top of the user's own settings. */
export function serverSettings(privateDir: string, own: OwnSettings): string[] {
  const hidden = `":root"="read",${JSON.stringify(privateDir)}="deny"`;
  const profiles = [
    `permissions.larkmux-read-only.filesystem={${hidden}}`,
    `permissions.larkmux-folder.filesystem={${hidden},":workspace_roots"="write"}`,
    'default_permissions=":read-only"',
  ];
  // Codex asks questions only in its Plan mode otherwise.
  const questions = ['features.default_mode_request_user_input=true', 'suppress_unstable_features_warning=true'];
  const asking = [
    // Without a terminal a command has no input, so Codex cannot type into it what nobody approved.
    'features.unified_exec_tty=false',
    // By default, Codex takes a tool's own word that it is harmless.
    `mcp_servers={${own.undecidedServers.map((name) => `${JSON.stringify(name)}={${ALWAYS_ASK}}`).join(',')}}`,
    ...(own.undecidedApps ? [`apps._default.${ALWAYS_ASK}`] : []),
    // Only a hook can put this tool to the gate.
    ...(own.hooksOffIn ? ['features.view_image=false'] : []),
  ];
  // While the bot is stopped nobody may have joined the thread, and Codex would soon drop it with its commands.
  const staying = `thread_unload_delay_secs=${STAY_SECONDS}`;
  // Our profiles would replace the user's own, and show what it hides.
  return [...(own.profile ? [] : profiles), ...questions, ...asking, staying];
}

/** Whether Codex can change a file without raising an approval. `rules` is whether the user has any. */
export const writesUnasked = ({ kind }: Policy, rules: boolean): boolean =>
  BY_POLICY[kind][0] === 'untrusted' ? rules : kind !== 'read-only';
