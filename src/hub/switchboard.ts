import { machineWords } from '../../cards/machines/cards.ts';
import { type Alert, type Click, type ClickReply, type Message, type RelaySink, roomOf } from '../chat/channel.ts';
import { firstWord } from '../chat/parse.ts';
import type { Absences } from './absences.ts';
import type { Chooser } from './chooser.ts';
import { machineOfButton } from './gateway.ts';
import type { Machines } from './machines.ts';
import type { Needs } from './needs.ts';
import { HUB, type Placements } from './placements.ts';
import { mayUse } from './presence.ts';
import { ABOUT_MACHINES } from './tell.ts';

interface Dependencies extends Needs<'reception' | 'router' | 'access' | 'chats' | 'outbox' | 'takeBacks' | 'local'> {
  machines: Machines;
  placements: Placements;
  absences: Absences;
  chooser: Chooser;
}

/** Takes what people do in Feishu, and passes each thing to the machine that it is for. */
export class Switchboard implements RelaySink {
  constructor(private readonly deps: Dependencies) {}

  message(message: Message): void {
    const { reception, access, outbox, takeBacks } = this.deps;
    if (takeBacks.wasRecalled(message.id)) return;
    // A machine does not know the hub's cards, so it could not tell that a reply to one is for the bot.
    const answersHub = message.parent !== undefined && outbox.shownIn(message.parent)?.about === ABOUT_MACHINES;
    if (!access.hears(message.chat)) reception.message(message);
    else if (answersHub) this.route({ ...message, addressed: true });
    else this.route(message, this.ownerOfCardAnswered(message));
  }

  click(click: Click): ClickReply | Promise<ClickReply> {
    const { reception, access, chats, machines } = this.deps;
    const target = machineOfButton(click.button);
    if (!target || !access.hears(click.room)) return reception.click(click);
    const { lang } = chats.get(click.room);
    const machine = machines.get(target.machine);
    if (!machine) return { toast: { tone: 'error', text: machineWords[lang].removedTitle(target.machine) } };
    return machine.click({ ...click, button: target.button }, lang);
  }

  recalled(message: string): void {
    const { reception, machines, placements } = this.deps;
    machines.get(placements.ownerOf(message) ?? placements.makerOf(message) ?? HUB)?.recalled(message);
    reception.recalled(message);
  }

  alert(alert: Alert): void {
    this.deps.reception.alert(alert);
  }

  private route(message: Message, cardOwner?: string): void {
    const { router, placements } = this.deps;
    const { id, chat, sender } = message;
    const { word, rest } = firstWord(message.text);
    const command = router.command(word)?.name;
    const isForBot = message.addressed || command !== undefined || cardOwner !== undefined;
    const serving = placements.machineOf(chat, sender);
    if (isForBot) placements.pinTopic(chat, serving);
    if (command === '/machine') {
      this.choose(message, rest);
      return;
    }
    // Feishu may deliver a message again after its chat has moved. It must not run on a second machine.
    const earlier = placements.ownerOf(id);
    const owner = earlier ?? cardOwner ?? serving;
    placements.assign(id, owner);
    this.pass(message, owner, isForBot);
    if (command === '/stop' && earlier === undefined) this.stopElsewhere(message, serving, owner);
  }

  /** A move bypasses the inbox, because the very next message must already go to the new machine. */
  private choose(message: Message, name: string): void {
    const { id, chat, sender: person } = message;
    if (!name) {
      this.deps.reception.message(message);
      return;
    }
    void this.deps.chooser.answer({ id, person, address: { chat, replyTo: id } }, name);
    // Files that came with the command wait for their text, on the machine that now serves the chat.
    const files = message.attachments.filter(({ kind }) => kind !== 'document');
    if (files.length > 0) this.route({ ...message, text: '', attachments: files, addressed: true });
  }

  private pass(message: Message, owner: string, isForBot: boolean): void {
    const { reception, machines, absences } = this.deps;
    const machine = machines.get(owner);
    if (owner === HUB) reception.message(message);
    else if (machine) machine.pass(message, { awaited: isForBot && mayUse(machine.presence.view, message.sender) });
    else if (isForBot) absences.removed(owner, message);
  }

  /** `/stop` also reaches the work that a chat has left on other machines. */
  private stopElsewhere(message: Message, serving: string, alreadyTold: string): void {
    const { reception, machines, placements, local } = this.deps;
    for (const name of [serving, ...placements.earlierOf(message.chat)].filter((one) => one !== alreadyTold)) {
      if (name === HUB && local.isBusy(message.chat)) reception.message(message);
      machines.get(name)?.pass(message, { awaited: false, onlyIfBusy: true });
    }
  }

  /** A reply to a card goes to the machine that made it. In a topic, every message is a reply to the first. */
  private ownerOfCardAnswered({ chat, parent }: Message): string | undefined {
    const { outbox, placements } = this.deps;
    if (!parent || chat !== roomOf(chat)) return undefined;
    return outbox.shownIn(parent) ? HUB : placements.makerOf(parent);
  }
}
