import { unusable } from '../../../cards/agents.ts';
import type { Agents } from '../../agents/agents.ts';
import { type Seat, STAND_INS } from './routing.ts';

/** A check starts a process or two, which is too slow for every task. */
const GOOD_FOR_MS = 10 * 60 * 1000;

/** Which agents can work at this moment. */
export class Roster {
  private readonly readyAt = new Map<string, number>();

  constructor(private readonly agents: Agents) {}

  /** The seats, each with an agent that is ready. */
  async fill(seats: Seat[]): Promise<Seat[]> {
    const names = [...new Set(seats.map(({ agent }) => agent))];
    const chosen = new Map(await Promise.all(names.map(async (name) => [name, await this.orStandIn(name)] as const)));
    return seats.map((seat) => {
      const agent = chosen.get(seat.agent) ?? seat.agent;
      return agent === seat.agent ? seat : { ...seat, agent, named: false, standsInFor: seat.agent };
    });
  }

  /** If neither is ready, people are told what is wrong with the one that was wanted. */
  private orStandIn(name: string): Promise<string> {
    return this.ready(name).catch((refusal: unknown) => {
      const other = STAND_INS[name];
      if (!other) throw refusal;
      return this.ready(other).catch(() => Promise.reject(refusal));
    });
  }

  /** Resolves to the name, or rejects with the reason why not and its fix. */
  private async ready(name: string): Promise<string> {
    const agent = this.agents.get(name);
    if (agent.installed() && Date.now() - (this.readyAt.get(name) ?? 0) < GOOD_FOR_MS) return name;
    const health = await agent.check();
    if (health.state !== 'ready') throw unusable(agent.title, health);
    this.readyAt.set(name, Date.now());
    return name;
  }
}
