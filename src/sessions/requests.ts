import type { Person } from '../../cards/card.ts';
import type { Answer, Ask } from '../agents/agent.ts';
import { upToRepository } from '../agents/files.ts';
import type { Permissions } from '../permissions/permissions.ts';
import { sameRule } from '../permissions/rules.ts';
import { isSamePath } from '../projects/paths.ts';
import type { SessionContext } from './context.ts';
import type { Gate } from './gate.ts';
import { findById, openRequests } from './machine/state.ts';
import type { Program } from './program.ts';
import type { OpenRequest, Source } from './request.ts';

interface Dependencies extends SessionContext<'sandboxOffers' | 'rules' | 'projects' | 'agents'> {
  program: Pick<Program, 'driver'>;
  permissions: Pick<Permissions, 'review'>;
  gate: Pick<Gate, 'refusal' | 'judge'>;
}

/** What one session waits on people for: how a request is put to them, and how their answer reaches the agent. */
export class Requests {
  constructor(private readonly deps: Dependencies) {}

  get open(): OpenRequest[] {
    return openRequests(this.deps.machine.record);
  }

  answer(id: string, answer: Answer, source: Source): void {
    this.refuseForbidden();
    const { machine, projects } = this.deps;
    const { branch, project } = machine.record.checkout;
    if (branch && answer.kind === 'allow' && findById(this.open, id)?.ask.kind === 'trust') projects.trust(project);
    machine.dispatch({ type: 'answer', request: id, answer, ...source });
  }

  /** The questions that are open about trusting this session's own folder. */
  get openTrust(): OpenRequest[] {
    return this.open.filter(({ ask }) => ask.kind === 'trust' && this.isOwnFolder(ask.folder));
  }

  /** Refuses the open requests that the chat's mode no longer lets anyone allow, and retires their cards. */
  refuseForbidden(): void {
    for (const { id, ask } of this.open) {
      const answer = this.refusalOf(ask);
      if (answer) this.deps.machine.dispatch({ type: 'answer', request: id, answer, redraw: true });
    }
  }

  /** The chat has gone to `sandbox` mode, so what waits is judged again, and allowed if it now would be. */
  async allowSandboxed(by: Person): Promise<void> {
    for (const { id, ask } of this.open) {
      if (ask.kind !== 'permission') continue;
      const { kind } = await this.deps.gate.judge(ask.call);
      if (kind === 'allow' || kind === 'sandbox') this.answer(id, { kind: 'allow' }, { by, redraw: true });
    }
  }

  /** Allows the call and adds its rule: for the project if `save`, else for this conversation. */
  allowAlways(id: string, by: Person, save: boolean): void {
    const { machine, rules } = this.deps;
    this.refuseForbidden();
    const rule = findById(this.open, id)?.rule;
    if (!rule) return;
    if (save) rules.add(machine.record.checkout.project.path, rule);
    else machine.dispatch({ type: 'set-rules', rules: [...machine.record.rules, rule] });
    for (const request of this.open.filter((other) => other.rule && sameRule(other.rule, rule))) {
      this.answer(request.id, { kind: 'allow' }, { by, redraw: request.id !== id });
    }
  }

  /** So that a message handled again after a crash does not become a prompt as well. */
  wasAnsweredBy(message: string): boolean {
    const { requests } = this.deps.machine.record;
    return requests.some(
      (request) =>
        (request.state === 'answered' && request.message === message) ||
        request.remarks?.some((remark) => remark.message === message),
    );
  }

  /** Finds out what the card of an arriving request should say, or that it needs none. */
  async review(id: string): Promise<void> {
    const { machine, permissions, sandboxOffers, log } = this.deps;
    const ask = findById(machine.state.arriving, id)?.ask;
    if (ask?.kind !== 'permission') {
      const isOurs = ask?.kind === 'trust' && this.isTrusted(ask.folder);
      machine.dispatch({ type: 'reviewed', request: id, answer: isOurs ? { kind: 'allow' } : undefined });
      return;
    }
    // Without a review, the card shows no diff and offers no rule.
    const reviewed = await permissions.review(ask.call).catch((err: unknown) => {
      log.warn({ err }, 'could not review a request');
    });
    const answer = this.refusalOf(ask);
    const { chat, checkout, agent } = machine.record;
    const offersSandbox = !answer && sandboxOffers.helpsForFirstTime({ chat, project: checkout.project, agent });
    machine.dispatch({ type: 'reviewed', request: id, answer, found: { ...reviewed, offersSandbox } });
  }

  /** The answer is stored. If it does not arrive, the driver raises the request again or reports its own death. */
  async deliver(id: string): Promise<void> {
    const { machine, program } = this.deps;
    const request = findById(machine.record.requests, id);
    if (request?.state === 'answered') await program.driver?.answer(id, request.answer);
  }

  /** In a branch, the agent may ask about the whole clone. */
  private isOwnFolder(asked: string): boolean {
    const { folder, branch } = this.deps.machine.record.checkout;
    const own = branch ? upToRepository(folder) : [folder];
    return own.some((path) => isSamePath(path, asked));
  }

  /** A branch is trusted if its project is. */
  private isTrusted(asked: string): boolean {
    const { machine, projects, agents } = this.deps;
    const { project, branch } = machine.record.checkout;
    if (!this.isOwnFolder(asked)) return false;
    if (!branch) return projects.isTrusted(project);
    const agent = agents.get(machine.record.agent);
    return projects.isTrusted(project) || upToRepository(project.path).some((above) => agent.trusts?.(above));
  }

  private refusalOf(ask: Ask): Answer | undefined {
    const feedback = ask.kind === 'permission' ? this.deps.gate.refusal(ask.call) : undefined;
    return feedback ? { kind: 'deny', feedback } : undefined;
  }
}
