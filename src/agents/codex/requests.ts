import { digest } from '../../store/store.ts';
import type { Answer, Ask, Host, ToolCall } from '../agent.ts';
import { commandCall } from './calls.ts';
import type { Memory } from './memory.ts';
import type { RpcId, ServerRequest, UserQuestion } from './protocol.ts';
import type { Rpc } from './rpc.ts';

interface Translated {
  ask: Ask;
  result(answer: Answer): object;
}

/** Codex's reason for any command that tried to write. On a card it would read as an error. */
const STOPPED_BY_SANDBOX = 'command failed; retry without sandbox?';

/** What the server waits on a person for. The TUI shows the same requests, and either side can answer. */
export class Requests {
  private readonly open = new Map<string, Translated & { rpcId: RpcId }>();

  constructor(
    private readonly rpc: Rpc,
    private readonly host: Host,
    private readonly memory: Memory,
  ) {}

  async asked(request: ServerRequest, calls: Map<string, ToolCall>, project: string): Promise<void> {
    // The TUI runs tools of its own.
    if (request.method === 'item/tool/call') return;
    // A request that is sent again after a reconnection is the same in every field.
    const id = digest(JSON.stringify(request));
    if (this.open.has(id)) return;
    const { ask, result } = translate(request, calls, project);
    this.open.set(id, { ask, result, rpcId: request.id });
    if (ask.kind === 'permission') {
      const verdict = await this.host.gate(ask.call).catch((error) => {
        this.answer(id, { kind: 'deny' });
        throw error;
      });
      if (verdict.kind !== 'ask') return this.answer(id, { kind: verdict.kind });
    }
    if (!this.open.has(id) || !this.rpc.open) return;
    this.memory.note({ requests: [...new Set([...this.memory.notes.requests, id])] });
    this.host.emit({ type: 'request', id, ask });
  }

  get asking(): boolean {
    return [...this.open.values()].some(({ ask }) => ask.kind === 'question');
  }

  has(id: string): boolean {
    return this.open.has(id);
  }

  answer(id: string, answer: Answer): void {
    const request = this.open.get(id);
    if (!request) return;
    this.rpc.reply(request.rpcId, request.result(answer));
    this.forget(id);
  }

  /** The server has its answer from elsewhere, or no longer needs one. */
  resolved(rpcId: RpcId): void {
    for (const [id, request] of this.open) if (request.rpcId === rpcId) this.open.delete(id);
    this.closeMissing();
  }

  /** Closes the requests that were raised and no longer wait. */
  closeMissing(): void {
    for (const id of this.memory.notes.requests.filter((raised) => !this.open.has(raised))) {
      this.host.emit({ type: 'request-closed', id });
      this.forget(id);
    }
  }

  private forget(id: string): void {
    this.open.delete(id);
    const { requests } = this.memory.notes;
    if (requests.includes(id)) this.memory.note({ requests: requests.filter((other) => other !== id) });
  }
}

function translate(request: ServerRequest, calls: Map<string, ToolCall>, project: string): Translated {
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
      return params.command
        ? decision(commandCall(params.itemId, params.command, params.cwd ?? project, project))
        : decision(other('network', params.networkApprovalContext?.host ?? ''));
    case 'item/fileChange/requestApproval':
      return decision(calls.get(params.itemId) ?? other('apply_patch', ''));
    case 'item/permissions/requestApproval': {
      const { permissions } = params;
      const call = other('request_permissions', JSON.stringify(permissions));
      return permission(call, { permissions, scope: 'turn' }, { permissions: {}, scope: 'turn' });
    }
    case 'item/tool/requestUserInput':
      return question(params.questions);
    case 'mcpServer/elicitation/request': {
      const detail = [params.message, JSON.stringify(params._meta?.tool_params)].filter(Boolean).join('\n');
      // The approval of an MCP tool comes as a form with nothing to fill in. Any other is for the terminal.
      if (!params.requestedSchema || params.requestedSchema.required?.length) return dialog(detail);
      return permission(other(params.serverName, detail), { action: 'accept', content: {} }, { action: 'decline' });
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
    const given = answer.kind === 'answers' ? answer.answers : [];
    return { answers: Object.fromEntries(asked.map(({ id }, at) => [id, { answers: given[at] ?? [] }])) };
  };
  return { ask: { kind: 'question', questions }, result };
}
