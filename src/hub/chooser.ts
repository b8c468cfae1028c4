import { strangerCard } from '../../cards/basics/access.ts';
import type { Card, Person } from '../../cards/card.ts';
import { errorCard, excerpt } from '../../cards/common.ts';
import { type MachineView, machinesCard, machineWords, movedCard, notAllowedCard } from '../../cards/machines/cards.ts';
import type { Lang } from '../../cards/wording.ts';
import { type ChatId, channelOf, roomOf } from '../chat/channel.ts';
import { unquote } from '../chat/parse.ts';
import type { Context } from '../chat/workflow.ts';
import type { Machines } from './machines.ts';
import type { Needs } from './needs.ts';
import { HUB, type Placements } from './placements.ts';
import { mayUse } from './presence.ts';
import { tell } from './tell.ts';

interface Dependencies extends Needs<'hub' | 'channel' | 'access' | 'chats' | 'outbox' | 'local'> {
  machines: Machines;
  placements: Placements;
}

/** Answers `/machine` on the hub. Each machine's own owner decides who may use it; the hub's members do not. */
export class Chooser {
  constructor(private readonly deps: Dependencies) {}

  /** Lists the machines, or moves the chat to the one named. A move is synchronous, so the next message follows it. */
  async answer({ id, person, address }: Pick<Context, 'id' | 'person' | 'address'>, typed: string): Promise<void> {
    const { access, chats, outbox } = this.deps;
    const key = `${id}/machine`;
    if (outbox.has(key)) return;
    const { chat } = address;
    const { lang } = chats.get(chat);
    const name = unquote(typed).normalize('NFKC').toLowerCase();
    if (this.isStranger(person, chat, name)) {
      tell(outbox, `stranger/${roomOf(chat)}/${person.id}`, address, strangerCard(lang, access.owners));
      return;
    }
    try {
      tell(outbox, key, address, name ? this.move(lang, chat, person, name) : await this.list(lang, chat, person));
    } catch (error) {
      tell(outbox, key, address, errorCard(lang, error));
    }
  }

  /** Asks every machine for its state. The hub comes first in the list. */
  async freshViews(): Promise<MachineView[]> {
    return [this.hubView(), ...(await Promise.all(this.deps.machines.all.map((machine) => machine.freshView())))];
  }

  private async list(lang: Lang, chat: ChatId, person: Person): Promise<Card> {
    const { hub, channel, access, placements } = this.deps;
    const machines = (await this.freshViews()).filter((view) => this.maySee(view, person));
    const current = placements.machineOf(chat, person) || hub.name;
    // The hub takes clicks on its own cards only from its members.
    const canMove = channelOf(chat) === channel.name && access.has(person, 'member');
    return machinesCard(lang, { machines, current, canMove });
  }

  private move(lang: Lang, chat: ChatId, person: Person, name: string): Card {
    const { channel, access, placements } = this.deps;
    if (channelOf(chat) !== channel.name) throw machineWords.refusal((t) => t.localStays);
    const target = this.view(name);
    if (!target) {
      const names = this.views().flatMap((view) => (this.maySee(view, person) ? view.name : []));
      throw machineWords.refusal((t) => t.unknown(excerpt(name, 40), names.join(', ')));
    }
    if (!target.facts) throw machineWords.refusal((t) => t.hasNotJoined(name));
    if (!this.mayUse(target, person)) return notAllowedCard(lang, name, target.facts.owners);

    const from = placements.machineOf(chat, person) || this.deps.hub.name;
    const left = this.view(from);
    // Without this check, anyone who has a machine could move a group's work onto it.
    const mayMove = channel.isDirect(chat) || access.has(person, 'member') || (left && this.mayUse(left, person));
    if (!mayMove) throw machineWords.refusal((t) => t.notYourChat(from));
    placements.move(chat, target.isHub ? HUB : name, person);
    return movedCard(lang, target, from === name ? undefined : left?.name);
  }

  /** Someone whom no machine has named. They may still take their direct chat to a new machine, to pair with it. */
  private isStranger(person: Person, chat: ChatId, name: string): boolean {
    const isPairing = this.deps.channel.isDirect(chat) && this.view(name)?.facts?.owners.length === 0;
    return !isPairing && !this.views().some((view) => this.maySee(view, person));
  }

  /** The hub's members see every machine. Others see those that have named them. */
  private maySee(view: MachineView, person: Person): boolean {
    return this.deps.access.has(person, 'member') || (view.facts?.owners.length !== 0 && this.mayUse(view, person));
  }

  private mayUse(view: MachineView, person: Person): boolean {
    return view.isHub ? this.deps.access.has(person, 'member') : mayUse(view, person);
  }

  private views(): MachineView[] {
    return [this.hubView(), ...this.deps.machines.all.map(({ presence }) => presence.view)];
  }

  private view(name: string): MachineView | undefined {
    return name === this.deps.hub.name ? this.hubView() : this.deps.machines.get(name)?.presence.view;
  }

  private hubView(): MachineView {
    return { name: this.deps.hub.name, isHub: true, online: true, silentMs: 0, facts: this.deps.local.facts() };
  }
}
