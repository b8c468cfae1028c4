import type { Agents } from '../agents/agents.ts';
import type { ChatId } from '../chat/channel.ts';
import type { Chats } from '../chat/chats.ts';
import type { Sandbox } from '../permissions/sandbox/sandbox.ts';
import type { Project } from '../projects/projects.ts';
import type { Marks } from '../store/marks.ts';
import type { Store } from '../store/store.ts';

interface Dependencies {
  store: Pick<Store, 'marks'>;
  chats: Pick<Chats, 'get'>;
  agents: Pick<Agents, 'canSandbox'>;
  sandbox: Pick<Sandbox, 'works'>;
}

interface Place {
  chat: ChatId;
  project: Project;
  /** Without one, the chat's own. */
  agent?: string;
}

/** Decides where a card offers `sandbox` mode. */
export class SandboxOffers {
  /** The chats whose first permission card has made the offer. */
  private readonly offered: Marks;

  constructor(private readonly deps: Dependencies) {
    this.offered = deps.store.marks('sandbox-offered');
  }

  /** Whether it would work here, and save taps. */
  helps({ chat, project, agent }: Place): boolean {
    const { chats, agents, sandbox } = this.deps;
    const chosen = chats.get(chat).choicesIn(project);
    const asksOften = chosen.mode === 'ask' || chosen.mode === 'edits';
    return asksOften && sandbox.works && agents.canSandbox(agent ?? chosen.agent);
  }

  /** The same, but true only once for each chat. */
  helpsForFirstTime(place: Place): boolean {
    if (!this.helps(place) || this.offered.has(place.chat)) return false;
    try {
      this.offered.add(place.chat);
    } catch {
      // A full disk must not hold up the request. The offer is then made again.
    }
    return true;
  }
}
