// The part of the app-server's protocol that larkmux reads. `codex app-server generate-ts` prints all of it.

export interface PatchedFile {
  path: string;
  kind: { type: 'add' | 'delete' } | { type: 'update'; move_path: string | null };
  /** Hunks for an update; the file's whole text otherwise. */
  diff: string;
}

export interface AgentMessage {
  id: string;
  text: string;
  /** Set on an aside: something for the person, said without waiting for a reply. */
  delivery?: 'async' | null;
  questions?: { title: string; options?: string[] | null }[] | null;
}

type ItemStatus = 'inProgress' | 'completed' | 'failed' | 'declined';

export type Item = { id: string; status?: ItemStatus } & (
  | { type: 'userMessage'; clientId: string | null; content: { text?: string }[] }
  | ({ type: 'agentMessage' | 'plan' } & AgentMessage)
  | {
      type: 'commandExecution';
      command: string;
      cwd: string;
      /** `userShell` for a `!` command at the desk. */
      source: string;
      aggregatedOutput: string | null;
      exitCode: number | null;
    }
  | { type: 'fileChange'; changes: PatchedFile[] }
  | { type: 'mcpToolCall'; server: string; tool: string; arguments: unknown; error: { message: string } | null }
  | { type: 'collabAgentToolCall'; tool: string; prompt: string | null; receiverThreadIds: string[] }
  | { type: 'subAgentActivity'; agentThreadId: string; agentPath: string }
  | { type: 'webSearch'; query: string }
  | { type: 'imageView'; path: string }
  | { type: 'reasoning' | 'contextCompaction' | 'enteredReviewMode' }
);

export interface TurnError {
  message: string;
  codexErrorInfo: string | Record<string, { httpStatusCode?: number | null }> | null;
  additionalDetails: string | null;
}

export interface CodexTurn {
  /** A version 7 UUID, so ids sort by time. */
  id: string;
  /** For a subagent's turn, the main agent's turn that it works for. */
  rootTurnId: string | null;
  status: 'inProgress' | 'completed' | 'interrupted' | 'failed';
  items: Item[];
  error: TurnError | null;
  completedAt: number | null;
}

export interface Thread {
  id: string;
  name: string | null;
  /** The first prompt. */
  preview: string;
  ephemeral: boolean;
  parentThreadId: string | null;
  forkedFromId: string | null;
  modelProvider: string;
  status: { type: string };
  /** The file that it is stored in. */
  path: string | null;
  /** In seconds. */
  updatedAt: number;
}

export interface CodexConfig {
  model: string | null;
  model_provider: string | null;
  model_reasoning_effort: string | null;
}

export interface ListPage<T> {
  data: T[];
  nextCursor?: string | null;
}

export interface BackgroundTerminal {
  itemId: string;
  processId: string;
  command: string;
}

export interface Goal {
  objective: string;
  status: 'active' | 'paused' | 'blocked' | 'usageLimited' | 'budgetLimited' | 'complete';
}

export interface HookRun {
  id: string;
  eventName: string;
  /** `sessionFlags` for larkmux's own. */
  source: string;
  executionMode: 'sync' | 'async';
  statusMessage: string | null;
  status: 'running' | 'completed' | 'failed' | 'blocked' | 'stopped';
  entries: { text: string }[];
}

export interface CollaborationMode {
  mode: 'default' | 'plan';
  settings: { model: string };
}

export interface ThreadSettings {
  collaborationMode: CollaborationMode;
  approvalPolicy: unknown;
  sandboxPolicy: { type: string };
}

export interface TokenUsage {
  inputTokens: number;
  cachedInputTokens: number;
  outputTokens: number;
}

interface RateLimitWindow {
  usedPercent: number;
  windowDurationMins: number | null;
  /** In seconds. */
  resetsAt: number | null;
}

export interface RateLimits {
  primary: RateLimitWindow | null;
  secondary: RateLimitWindow | null;
}

export type RpcId = number | string;

type On<Method, Params> = { method: Method; params: Params & { threadId: string; turnId?: string } };

export type Notification =
  | On<'thread/started', { thread: Thread }>
  | On<'thread/status/changed', { status: Thread['status'] }>
  | On<'thread/tokenUsage/updated', { tokenUsage: Record<'total' | 'last', TokenUsage> }>
  | On<'thread/settings/updated', { threadSettings: ThreadSettings }>
  | On<'thread/goal/updated' | 'thread/goal/cleared', { goal?: Goal }>
  | On<'hook/started' | 'hook/completed', { run: HookRun }>
  | On<'turn/started' | 'turn/completed', { turn: CodexTurn }>
  | On<'turn/plan/updated', { plan: { step: string; status: 'pending' | 'inProgress' | 'completed' }[] }>
  | On<'item/started' | 'item/completed', { item: Item }>
  | On<'item/agentMessage/delta', { itemId: string; delta: string }>
  | On<'account/rateLimits/updated', { rateLimits: RateLimits }>
  | On<'error', { error: TurnError; willRetry: boolean }>
  | On<'serverRequest/resolved', { requestId: RpcId }>;

export interface UserQuestion {
  id: string;
  header: string;
  question: string;
  options: { label: string; description: string }[] | null;
}

type Approval = { itemId: string; reason?: string | null };

export type ServerRequest = { id: RpcId } & (
  | On<
      'item/commandExecution/requestApproval',
      Approval & { command?: string | null; cwd?: string | null; networkApprovalContext?: { host: string } | null }
    >
  | On<'item/fileChange/requestApproval', Approval>
  | On<'item/permissions/requestApproval', Approval & { permissions: object }>
  | On<'item/tool/requestUserInput', { questions: UserQuestion[] }>
  | On<'item/tool/call', object>
  | On<
      'mcpServer/elicitation/request',
      {
        serverName: string;
        message?: string;
        requestedSchema?: { required?: string[] };
        _meta?: { tool_params?: unknown; codex_approval_kind?: string } | null;
      }
    >
);

export const INITIALIZE = {
  clientInfo: { name: 'larkmux', version: '1' },
  capabilities: {
    experimentalApi: true,
    // Frequent or large, and never shown.
    optOutNotificationMethods: [
      'item/commandExecution/outputDelta',
      'item/reasoning/summaryTextDelta',
      'item/reasoning/textDelta',
      'turn/diff/updated',
    ],
  },
};
