import { cpSync, existsSync, readdirSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { notice } from '../../cards/common.ts';
import { movedCard } from '../../cards/limits.ts';
import { profileWords } from '../../cards/profiles.ts';
import { DEFAULT_PROFILE } from '../agents/accounts/profiles.ts';
import { withProfile } from '../agents/accounts/providers.ts';
import type { Driver } from '../agents/agent.ts';
import { type Account, accountInUse } from './accounts.ts';
import type { SessionContext } from './context.ts';
import type { StartWith } from './launch.ts';
import type { Program } from './program.ts';
import type { ProfileInUse } from './record.ts';
import { attemptId, type Turn } from './turn.ts';

const SUMMARISED_TURNS = 12;

/** A conversation's files only grow, so a copy that is as long is at least as new. */
const ONLY_NEWER = {
  recursive: true,
  filter: (from: string, to: string): boolean =>
    !existsSync(to) || statSync(from).isDirectory() || statSync(from).size > statSync(to).size,
};

interface Dependencies extends SessionContext<'accounts' | 'profiles' | 'agents' | 'chats' | 'results' | 'config'> {
  program: Pick<Program, 'state' | 'wake' | 'end'>;
}

/** Keeps a session's program on the right profile, and its conversation with it. A change of profile is a relaunch. */
export class Switcher {
  constructor(private readonly deps: Dependencies) {}

  /** The account that the chat has chosen. */
  chosenFor({ model }: Pick<Turn, 'model'>): Account {
    const { chat, checkout, agent } = this.deps.machine.record;
    const { profiles } = this.deps.chats.get(chat).choicesIn(checkout.project);
    return { agent, profile: profiles[agent] ?? DEFAULT_PROFILE, model };
  }

  /** Starts a sleeping program ahead of its first prompt. */
  async warm(first: StartWith, after?: Promise<unknown>): Promise<void> {
    const { machine, program } = this.deps;
    const chosen = this.chosenFor(first);
    // Moving to a fallback or back is announced, so it is left to a turn.
    if (program.state !== 'asleep' || machine.record.profile?.standsInFor) return;
    await this.wakeOn(this.profileOf(chosen, chosen), first, after);
  }

  /** Has the program ready for a turn, on the first account that is free. Stops short once `isDue` turns false. */
  async wakeFor(turn: Turn, policy: StartWith['policy'], isDue: () => boolean): Promise<Driver> {
    const { machine, program, accounts } = this.deps;
    const chosen = this.chosenFor(turn);
    const account = accounts.firstFree(chosen) ?? chosen;
    const wanted = this.profileOf(account, chosen);
    const first = { policy, model: account.model };
    if (this.differs(wanted) && (machine.record.name || program.state !== 'asleep')) {
      // A program that has outlived the bot may be working on this very turn.
      const driver = await program.wake(first);
      if (!isDue()) return driver;
    }
    this.announce(turn, wanted, chosen);
    return this.wakeOn(wanted, first);
  }

  /** If the conversation was lost on the way to this profile: says so, and gives what the agent should know of it. */
  summaryFor(turn: Turn): string | undefined {
    const { machine, poster } = this.deps;
    const { conversation, movedFrom } = machine.record;
    const summary = movedFrom && movedFrom !== conversation ? this.summarise(movedFrom) : '';
    if (!summary) return undefined;
    const t = profileWords[poster.lang()];
    const card = notice('neutral', t.notKept, t.notKeptHint(accountInUse(machine.record).profile));
    poster.once(`session/${poster.session}/left/${movedFrom}`, turn.replyTo, card);
    return summary;
  }

  private profileOf({ agent, profile: name }: Account, chosen: Account): ProfileInUse | undefined {
    const { profiles, agents, config } = this.deps;
    const standsInFor = name === chosen.profile ? undefined : chosen.profile;
    if (name === DEFAULT_PROFILE) return standsInFor ? { name, standsInFor } : undefined;
    const { env, version } = profiles.get(name);
    const conversations = agents.get(agent).conversationFolder?.(withProfile(config.childEnv, env));
    return { name, version, standsInFor, conversations };
  }

  private differs(wanted: ProfileInUse | undefined): boolean {
    const { profile } = this.deps.machine.record;
    const nameOf = (some?: ProfileInUse): string => some?.name ?? DEFAULT_PROFILE;
    return nameOf(profile) !== nameOf(wanted) || profile?.version !== wanted?.version;
  }

  private wakeOn(profile: ProfileInUse | undefined, first: StartWith, after?: Promise<unknown>): Promise<Driver> {
    const { machine, program } = this.deps;
    if (!this.differs(profile)) {
      if (profile?.standsInFor !== machine.record.profile?.standsInFor) machine.dispatch({ type: 'profile', profile });
      // One that was chosen with `/resume` comes from the usual folder.
      if (program.state === 'asleep') this.carryConversation(undefined, profile);
      return program.wake(first, after);
    }
    // The new profile is stored only once the old program has gone, or a restart would adopt that one under its name.
    const moved = Promise.all([program.end({ kind: 'relaunched' }), after]).then(() => {
      this.carryConversation(machine.record.profile, profile);
      machine.dispatch({ type: 'profile', profile });
    });
    return program.wake(first, moved);
  }

  private announce(turn: Turn, wanted: ProfileInUse | undefined, chosen: Account): void {
    const { machine, accounts, poster } = this.deps;
    const to = wanted?.name ?? DEFAULT_PROFILE;
    const isToFallbackOrBack = wanted?.standsInFor || machine.record.profile?.standsInFor === to;
    if (to === accountInUse(machine.record).profile || !isToFallbackOrBack) return;
    const view = { chosen: chosen.profile, to, where: poster.where, limit: accounts.limitOn(chosen) };
    poster.once(`profile/${attemptId(turn)}`, turn.replyTo, movedCard(poster.lang(), view));
  }

  /** A profile with a login folder of its own also has its own conversations, so this one's files are copied there. */
  private carryConversation(...profiles: [from: ProfileInUse | undefined, to: ProfileInUse | undefined]): void {
    const { machine, agents, config, log } = this.deps;
    const { agent, conversation } = machine.record;
    const usual = agents.get(agent).conversationFolder?.(config.childEnv);
    const [from, to] = profiles.map((some) => some?.conversations ?? usual);
    if (!conversation || !from || !to || from === to || !existsSync(from)) return;
    try {
      const paths = readdirSync(from, { recursive: true, encoding: 'utf8' });
      const needed = new Set([conversation]);
      for (const id of needed) {
        for (const path of paths.filter((some) => basename(some).includes(id))) {
          cpSync(join(from, path), join(to, path), ONLY_NEWER);
          needed.add(agents.get(agent).originalOf?.(join(from, path)) ?? id);
        }
      }
    } catch (err) {
      log.warn({ err }, 'could not copy a conversation to another profile');
    }
  }

  /** Made from the chat's history, since the model that knows the conversation may be at its limit. */
  private summarise(conversation: string): string {
    const { machine, results } = this.deps;
    const turns: string[] = [];
    for (const { title, ending, said, result } of results.recent(machine.record.chat)) {
      if (result?.conversation === conversation) turns.unshift(`Asked: ${title}\nYou (${ending}): ${said}`);
      if (turns.length === SUMMARISED_TURNS) break;
    }
    return turns.join('\n\n');
  }
}
