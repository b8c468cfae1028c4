import { setTimeout as sleep } from 'node:timers/promises';
import { turnWords } from '../../cards/turn.ts';
import { type Driver, type Host, isAboutAccount } from '../agents/agent.ts';
import type { Interruption } from './job.ts';
import { type LaunchContext, launchOf, type StartWith } from './launch.ts';
import { currentTurn, openRequests } from './machine/state.ts';
import { canRelaunch } from './machine/turns.ts';
import { isLive } from './turn.ts';

/** Longer than any interrupt that works. After it the program is ended, and resumed when next needed. */
const INTERRUPT_MS = 8000;

/** One life of the program: from waking until it is ended or dies. */
interface Life {
  /** Settles when the last life has ended, and by then this one has its driver. */
  begun: Promise<unknown>;
  /** Resolves when it can take a prompt. */
  ready: Promise<Driver>;
  driver?: Driver;
  started: boolean;
}

interface Dependencies extends LaunchContext {
  host: Host;
  /** Gives a free tmux name, or throws if too many sessions are awake. */
  claimName(): string;
}

/** A session's agent program: started on demand, never twice at once. */
export class Program {
  /** Settles once no earlier life has a process left. */
  closed: Promise<unknown> = Promise.resolve();
  private life?: Life;

  constructor(private readonly deps: Dependencies) {}

  /** There from the moment it is being started, since start-up may ask questions. */
  get driver(): Driver | undefined {
    return this.life?.driver;
  }

  get state(): 'asleep' | 'starting' | 'awake' {
    if (!this.life) return 'asleep';
    return this.life.started ? 'awake' : 'starting';
  }

  /** Adopts or launches the program, once `after` has settled. */
  wake(first: StartWith, after?: Promise<unknown>): Promise<Driver> {
    if (this.life) return this.life.ready;
    const begun = Promise.all([this.closed, after]);
    const life: Life = { begun, ready: begun.then(() => this.start(life, first)), started: false };
    life.ready.catch(() => this.life === life && this.end({ kind: 'lost' }));
    this.life = life;
    return life.ready;
  }

  /** Ends the program, and with it its requests and jobs. The conversation stays, to be resumed. */
  end(why: Interruption): Promise<unknown> {
    const { machine, log } = this.deps;
    const { driver } = this;
    this.life = undefined;
    this.closed = this.closed
      .then(() => driver?.close())
      .catch((err: unknown) => log.warn({ err }, 'could not close an agent'))
      .then(() => !this.life && machine.record.name && machine.dispatch({ type: 'named', name: undefined }));
    machine.dispatch({ type: 'ended-program', why });
    return this.closed;
  }

  /** Ends the program, and has the running turn go on in a new one. False if that would end a job or lose the turn. */
  relaunchTurn(): boolean {
    const { machine } = this.deps;
    const turn = currentTurn(machine.record);
    if (!turn || !canRelaunch(turn) || machine.record.jobs.some(({ end }) => !end)) return false;
    void this.end({ kind: 'relaunched' });
    machine.dispatch({ type: 'relaunch-turn' });
    return true;
  }

  /** Resolves when the agent has stopped working, one way or another. */
  async interrupt(): Promise<void> {
    const { life } = this;
    // Just after a restart the agent is still at work, and only a driver can end it.
    if (!life?.driver) await life?.begun;
    const attempt = life?.started ? life.driver?.interrupt().then(() => true) : undefined;
    const done = await Promise.race([attempt, sleep(INTERRUPT_MS, false, { ref: false })]).catch(() => false);
    if (!done && this.life === life) await this.end({ kind: 'relaunched' });
  }

  /** If the agent cannot end one job, the program is ended with all of them, since a stop has to take effect. */
  async stopJob(job: string): Promise<void> {
    const { life } = this;
    try {
      await (await life?.ready)?.stopJob?.(job);
    } catch (err) {
      this.deps.log.warn({ err }, 'could not stop a job');
      if (this.life === life && !this.deps.machine.record.turns.some(isLive)) await this.end({ kind: 'relaunched' });
    }
  }

  /** Empties the context. A prompt that comes meanwhile waits for that. */
  async clear(): Promise<void> {
    const { life } = this;
    if (!life) return;
    const before = life.ready;
    life.ready = before.then((driver) => driver.clear()).then(() => before);
    await life.ready.catch(async (error: unknown) => {
      if (this.life === life) await this.end({ kind: 'relaunched' });
      throw error;
    });
  }

  /** The last program could not be adopted, so what it had going is lost, apart from `survivingJobs`. */
  noteReplaced(staleRequests: string[] = [], survivingJobs: string[] = []): void {
    const { machine, poster } = this.deps;
    const error = turnWords[poster.lang()].lostForGood;
    machine.dispatch({ type: 'replaced', stale: staleRequests, survivingJobs, error });
  }

  /** Lets go of the program and leaves it running. */
  async detach(): Promise<void> {
    const { driver } = this;
    this.life = undefined;
    await Promise.all([this.closed, driver?.detach()]);
  }

  private async start(life: Life, first: StartWith): Promise<Driver> {
    const { machine, agents, host, claimName } = this.deps;
    if (this.life !== life) throw new Error('the session was closed while it started');
    const stale = openRequests(machine.record).map(({ id }) => id);
    const name = machine.record.name ?? claimName();
    machine.dispatch({ type: 'named', name });
    const emit: Host['emit'] = (event) => (this.life === life || isAboutAccount(event)) && host.emit(event);
    const driver = agents.get(machine.record.agent).open(launchOf(this.deps, name, first), { ...host, emit });
    life.driver = driver;
    const adopted = (await driver.start()) === 'adopted';
    life.started = true;
    if (this.life !== life) return driver;
    if (!adopted) this.noteReplaced(stale, driver.survivingJobs?.());
    machine.dispatch({ type: 'started' });
    return driver;
  }
}
