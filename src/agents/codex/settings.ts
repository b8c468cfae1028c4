import type { Policy } from '../agent.ts';

const READ_ONLY = { type: 'readOnly', networkAccess: false };

/**
 * In a read-only sandbox a command can change nothing and reach no network, so it need not ask. These settings
 * raise an approval for every patch, for a command that asks to leave the sandbox, and for one that it stopped.
 */
const ASK_TO_LEAVE = {
  granular: {
    sandbox_approval: true,
    rules: true,
    skill_approval: true,
    mcp_elicitations: true,
    // A permission granted this way would cover later commands that nobody has seen.
    request_permissions: false,
  },
};

/** Codex keeps each of these until it is given again, so every turn states them all. */
export function settingsFor(policy: Policy, cwd: string): object {
  const settings = (approvalPolicy: unknown, sandboxPolicy: object, root: string = cwd): object => ({
    approvalPolicy,
    approvalsReviewer: 'user',
    sandboxPolicy,
    runtimeWorkspaceRoots: [root],
  });
  switch (policy.kind) {
    case 'ask':
    case 'edits':
      return settings(ASK_TO_LEAVE, READ_ONLY);
    case 'read-only':
      return settings('never', READ_ONLY);
    case 'folder':
      return settings(
        'never',
        { type: 'workspaceWrite', excludeSlashTmp: true, excludeTmpdirEnvVar: true },
        policy.path,
      );
    case 'auto':
      return settings('on-request', { type: 'workspaceWrite' });
    case 'bypass':
      return settings('never', { type: 'dangerFullAccess' });
  }
}

export const writesUnasked = ({ kind }: Policy): boolean => kind === 'folder' || kind === 'auto' || kind === 'bypass';
