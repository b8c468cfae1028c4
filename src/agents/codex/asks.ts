import type { Answer, Ask, ToolCall } from '../agent.ts';
import { mcpForm } from '../mcp-form.ts';
import { commandCall } from './calls.ts';
import type { AgentMessage, ServerRequest, UserQuestion } from './protocol.ts';

/** A request as a person sees it, and how their answer goes back. */
interface Translated<Result = object> {
  ask: Ask;
  result(answer: Answer): Result;
}

/** Codex's reason for any command that tried to write. On a card it would read as an error. */
const STOPPED_BY_SANDBOX = 'command failed; retry without sandbox?';

/** How Codex words the approval of an MCP tool. The request names the tool nowhere else. */
const MCP_TOOL = /^Allow .* to run tool "(.+)"\?$/;

/** `patch` is the one that the request is for, if any. */
export function translate(request: ServerRequest, patch: ToolCall | undefined, project: string): Translated {
  const { method, params } = request;
  const reason = ('reason' in params && params.reason !== STOPPED_BY_SANDBOX && params.reason) || undefined;
  const other = (name: string, detail: string): ToolCall => {
    return { id: 'itemId' in params ? params.itemId : String(request.id), name, kind: 'other', detail, paths: [] };
  };
  const permission = (call: ToolCall, yes: object, no: object): Translated => ({
    ask: { kind: 'permission', call, reason },
    result: (answer) => (answer.kind === 'allow' ? yes : no),
  });
  const decision = (call: ToolCall): Translated => permission(call, { decision: 'accept' }, { decision: 'decline' });
  const dialog = (screen: string): Translated => ({
    ask: { kind: 'dialog', screen },
    result: () => ({ action: 'cancel' }),
  });
  switch (method) {
    case 'item/commandExecution/requestApproval':
      if (!params.command) return decision(other('network', params.networkApprovalContext?.host ?? ''));
      // Codex asks even for `ls`. When it gives a reason, such as a rule of the user's, a person should see it.
      return decision({
        ...commandCall(params.itemId, params.command, params.cwd ?? project, project),
        flagged: Boolean(params.reason || params.networkApprovalContext),
      });
    case 'item/fileChange/requestApproval':
      return decision(patch ?? other('apply_patch', ''));
    case 'item/permissions/requestApproval': {
      const { permissions } = params;
      const call = other('request_permissions', JSON.stringify(permissions));
      return permission(call, { permissions, scope: 'turn' }, { permissions: {}, scope: 'turn' });
    }
    case 'item/tool/requestUserInput':
      return question(params.questions);
    case 'mcpServer/elicitation/request': {
      const detail = [params.message, JSON.stringify(params._meta?.tool_params)].filter(Boolean).join('\n');
      const form = mcpForm(params.serverName, params.message ?? '', params.requestedSchema);
      if (form) return form;
      // The approval of an MCP tool comes as a form with nothing to fill in. Any other is for the terminal.
      if (!params.requestedSchema || params.requestedSchema.required?.length) return dialog(detail);
      const tool = params._meta?.codex_approval_kind === 'mcp_tool_call' && MCP_TOOL.exec(params.message ?? '')?.[1];
      const mcpTool = tool ? `mcp__${params.serverName}__${tool}` : undefined;
      return permission(
        { ...other(params.serverName, tool ? JSON.stringify(params._meta?.tool_params ?? {}) : detail), mcpTool },
        { action: 'accept', content: {} },
        { action: 'decline' },
      );
    }
    default:
      return dialog(`${method}\n${JSON.stringify(params, null, 2)}`);
  }
}

function question(asked: UserQuestion[]): Translated {
  const questions = asked.map(({ question, header, options }) => {
    return { question, header, multiSelect: false, options: options ?? [] };
  });
  const result = (answer: Answer): object => {
    return { answers: Object.fromEntries(asked.map(({ id }, at) => [id, { answers: given(answer, at) }])) };
  };
  return { ask: { kind: 'question', questions }, result };
}

/** A question in an aside (see `AgentMessage`) has no request to reply to, so its answer is sent as a message. */
export function asideQuestion(asked: NonNullable<AgentMessage['questions']>): Translated<string> {
  const questions = asked.map(({ title, options }) => {
    return { question: title, multiSelect: false, options: (options ?? []).map((label) => ({ label })) };
  });
  const result = (answer: Answer): string =>
    asked.map(({ title }, at) => `> ${title}\n${given(answer, at).join(', ')}`).join('\n\n');
  return { ask: { kind: 'question', questions }, result };
}

const given = (answer: Answer, at: number): string[] => (answer.kind === 'answers' && answer.answers[at]) || [];
