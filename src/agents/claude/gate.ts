import { prompt } from '../../assets.ts';
import { digest } from '../../store/store.ts';
import type { Answer, Ask, Host, Launch, ToolCall, Verdict } from '../agent.ts';
import { tryAgain } from '../hook-routing.ts';
import { mcpForm } from '../mcp-form.ts';
import { askOf, toolCall } from './calls.ts';
import { grantsOf } from './grants.ts';
import { homeOf, type Status } from './home.ts';
import { type Hook, refusal, replyTo } from './hooks.ts';
import type { ClaudeSandbox } from './sandbox/sandbox.ts';
import type { OpenCall } from './state/notes.ts';
import { callIdOf } from './state/requests.ts';
import { isUnwanted } from './state/transition.ts';
import type { Tracker } from './tracker.ts';

interface Dependencies {
  launch: Launch;
  tracker: Tracker;
  sandbox: Pick<ClaudeSandbox, 'isOn' | 'place' | 'inputFor'>;
  judge: Host['gate'];
  status(): Status | undefined;
  /** Aborts when the driver is done with the program. */
  over: AbortSignal;
}

/** Answers the hooks that wait: the gate before every tool call, and requests to a person. */
export class HookGate {
  /** The hooks that wait for an answer, by request. `undefined` lets one go without a decision. */
  private readonly waiting = new Map<string, (answer: Answer | undefined) => void>();

  constructor(private readonly deps: Dependencies) {
    deps.over.addEventListener('abort', () => {
      for (const settle of this.waiting.values()) settle(undefined);
    });
  }

  /** A `PreToolUse` or `PreSkillShellCommand` hook. */
  async check(hook: Hook, hangUp: AbortSignal): Promise<unknown> {
    const { tracker, launch, status } = this.deps;
    await this.catchUp();
    if (!tracker.notes.turn) {
      tracker.readTranscript(hook.transcript_path);
      tracker.readOutputs();
    }
    tracker.dispatch({ type: 'at-gate', hook, status: status() });
    if (isUnwanted(tracker.notes, hook)) return haltReply(hook);
    const call = toolCall(hook, homeOf(launch.env));
    return hook.hook_event_name === 'PreToolUse' ? this.tool(hook, call) : this.inline(hook, call, hangUp);
  }

  /**
   * A `PermissionRequest` or `Elicitation` hook. The id covers the call's content, so a caller that borrows a nonce cannot change
   * what a person approves.
   */
  async request(hook: Hook, nonce: string, hangUp: AbortSignal): Promise<unknown> {
    const { tracker, launch, status } = this.deps;
    const request = digest(`${nonce} ${JSON.stringify(hook)}`);
    await this.catchUp();
    if (hook.hook_event_name === 'Elicitation') return this.form(hook, request, hangUp);
    tracker.dispatch({ type: 'claimed', request, call: openCall(hook), status: status() });
    const id = callIdOf(tracker.notes, request);
    if (!id) return {};
    const asked = askOf(hook, this.deps.sandbox.place({ ...toolCall(hook, homeOf(launch.env)), id }, hook));
    // Claude Code still asks about some calls that the gate allowed, such as those that touch `.git`.
    const final = asked.kind === 'permission' && (await this.judgeFinally(asked.call, { flagged: true }));
    const ask = final ? { ...asked, call: final.call } : asked;
    const byPolicy = final ? final.answer : undefined;
    if (byPolicy && !tracker.state.live.answers[request])
      tracker.dispatch({ type: 'answered', request, answer: byPolicy });
    const answer = await this.raise(request, ask, hangUp);
    const mode = tracker.notes.program?.auto ? 'auto' : 'default';
    if (answer) return replyTo(hook, { decision: decisionOf(hook, ask, answer, mode) });
    return isUnwanted(tracker.notes, hook) ? replyTo(hook, { decision: { behavior: 'deny', interrupt: true } }) : {};
  }

  reply(request: string, answer: Answer | undefined): void {
    this.waiting.get(request)?.(answer);
  }

  private async tool(hook: Hook, call: ToolCall): Promise<unknown> {
    const { tracker, sandbox } = this.deps;
    const placed = sandbox.place(call, hook);
    const verdict = await this.judge(placed, hook);
    if (verdict.kind === 'deny') return refusal(hook, verdict.reason);
    if (isUnwanted(tracker.notes, hook)) return haltReply(hook);
    const command = hook.agent_id && call.kind === 'command' ? call.detail : undefined;
    tracker.dispatch({ type: 'passed-gate', call, open: { ...openCall(hook), command } });
    // Saying nothing about a read lets questions and plans open their dialogs.
    if (verdict.kind === 'allow' && call.kind === 'read' && !(sandbox.isOn && call.paths.length > 0)) return {};
    const updatedInput = sandbox.inputFor(placed, hook, verdict.kind === 'needs-outside');
    if (answerOf(verdict)) return replyTo(hook, { permissionDecision: 'allow', updatedInput });
    const ownJudgement = verdict.kind === 'agent-decides' && ['auto', 'default'].includes(hook.permission_mode ?? '');
    return this.atDesk() || ownJudgement ? {} : replyTo(hook, { permissionDecision: 'ask', updatedInput });
  }

  /** A shell line in a command, with its arguments filled in. Claude Code cannot ask about one, so the gate does. */
  private async inline(hook: Hook, line: ToolCall, hangUp: AbortSignal): Promise<unknown> {
    if (this.atDesk()) return {};
    let { call, answer } = await this.judgeFinally(this.deps.sandbox.place({ ...line, inline: true }, hook), { hook });
    if (!answer) {
      const request = digest(`${call.id} ${call.detail}`);
      this.deps.tracker.dispatch({ type: 'claimed', request, call: { ...openCall(hook), inline: true } });
      answer = await this.raise(request, { kind: 'permission', call }, hangUp);
    }
    if (answer?.kind === 'allow') return {};
    return refusal(hook, (answer?.kind === 'deny' && answer.feedback) || prompt('claude-denied'));
  }

  /** An MCP server's form. While this waits the terminal shows none, so one for the desk is left to the terminal. */
  private async form(hook: Hook, request: string, hangUp: AbortSignal): Promise<unknown> {
    const form = mcpForm(hook.mcp_server_name ?? '', hook.message ?? '', hook.requested_schema);
    if (!form || this.atDesk()) return {};
    this.deps.tracker.dispatch({ type: 'claimed', request, call: { ...openCall(hook), inline: true } });
    const answer = await this.raise(request, form.ask, hangUp);
    return replyTo(hook, answer ? form.result(answer) : { action: 'cancel' });
  }

  private atDesk(): boolean {
    const { turn } = this.deps.tracker.notes;
    return turn !== undefined && !turn.policy;
  }

  /** Events in the spool happened before this hook's call, so they are handled first. */
  private async catchUp(): Promise<void> {
    await this.deps.tracker.spool.drained();
    this.requireDriver();
  }

  /** With `hook`, the user's own allow rules count. */
  private async judge(call: ToolCall, hook?: Hook): Promise<Verdict> {
    const verdict = await this.deps.judge(call, hook && grantsOf(hook, this.deps.launch));
    this.requireDriver();
    return verdict;
  }

  /** Judges a call whose input can no longer be changed. Gives it as a card should show it, and the answer if none is needed. */
  private async judgeFinally(
    call: ToolCall,
    { flagged, hook }: { flagged?: boolean; hook?: Hook },
  ): Promise<{ call: ToolCall; answer?: Answer }> {
    const verdict = await this.judge(flagged ? { ...call, flagged } : call, hook);
    if (verdict.kind !== 'needs-outside' || call.sandbox !== 'off') return { call, answer: answerOf(verdict) };
    return this.judgeFinally({ ...call, sandbox: 'outside' }, { flagged, hook });
  }

  private async raise(request: string, ask: Ask, hangUp: AbortSignal): Promise<Answer | undefined> {
    const { tracker } = this.deps;
    if (hangUp.aborted) return undefined;
    this.reply(request, undefined);
    const answer = await new Promise<Answer | undefined>((resolve) => {
      const settle = (given: Answer | undefined): void => {
        if (this.waiting.get(request) === settle) this.waiting.delete(request);
        resolve(given);
      };
      this.waiting.set(request, settle);
      hangUp.addEventListener('abort', () => settle(undefined));
      tracker.dispatch({ type: 'raised', request, ask });
    });
    this.requireDriver();
    tracker.dispatch({ type: 'hung-up', request });
    return answer;
  }

  private requireDriver(): void {
    if (this.deps.over.aborted) throw tryAgain();
  }
}

const openCall = (hook: Hook): OpenCall => ({
  name: hook.tool_name,
  input: digest(JSON.stringify(hook.tool_input)),
  subagent: Boolean(hook.agent_id),
  agent: hook.agent_id,
});

/** Refuses the call, and ends the work of the agent or subagent that made it. */
const haltReply = (hook: Hook): unknown => ({
  ...refusal(hook, prompt('claude-halted')),
  continue: false,
});

function answerOf(verdict: Verdict): Answer | undefined {
  if (verdict.kind === 'deny') return { kind: 'deny', feedback: verdict.reason };
  return verdict.kind === 'allow' || verdict.kind === 'sandbox' ? { kind: 'allow' } : undefined;
}

/** For a question or a plan, Claude Code ignores an `allow` that has no `updatedInput`. */
function decisionOf({ tool_input: input }: Hook, ask: Ask, answer: Answer, mode: string): unknown {
  if (answer.kind === 'deny') return { behavior: 'deny', message: answer.feedback || prompt('claude-denied') };
  if (ask.kind === 'question') {
    const chosen = answer.kind === 'answers' ? answer.answers : [];
    const answers = ask.questions.map(({ question }, index) => [question, (chosen[index] ?? []).join(', ')]);
    return { behavior: 'allow', updatedInput: { ...input, answers: Object.fromEntries(answers) } };
  }
  if (answer.kind === 'answers') return { behavior: 'deny', message: answer.answers.flat().join('\n') };
  if (ask.kind !== 'plan') return { behavior: 'allow' };
  // Approving a plan must not loosen the mode, as the first choice in the terminal does.
  const updatedPermissions = [{ type: 'setMode', mode, destination: 'session' }];
  // An approval carries no message, but Claude Code hands an edited plan to the model.
  const edited = answer.feedback && {
    plan: prompt('plan-approved-with-notes', { plan: ask.plan, notes: answer.feedback }),
  };
  return { behavior: 'allow', updatedInput: { ...input, ...edited }, updatedPermissions };
}
