import * as z from 'zod';
import type { Card, FormValues, Person } from '../../../cards/card.ts';
import { errorCard, notice } from '../../../cards/common.ts';
import { obstructedCard } from '../../../cards/ship/outcome.ts';
import { editCard, onBaseCard, previewCard, type ShipPreviewView } from '../../../cards/ship/preview.ts';
import { shipWords } from '../../../cards/ship/words.ts';
import { explain, type Lang, Refusal } from '../../../cards/wording.ts';
import { type TakeBack, TakenBack } from '../../chat/take-back.ts';
import { isConfirmation, rememberConfirmation } from '../../chat/waiting.ts';
import type { Context } from '../../chat/workflow.ts';
import type { Checkout } from '../../projects/checkout.ts';
import { type Obstacle, Obstructed } from '../../projects/shipping/deliver.ts';
import { OnBaseBranch } from '../../projects/shipping/route.ts';
import type { Collection } from '../../store/collection.ts';
import { digest } from '../../store/store.ts';
import type { Needs } from '../needs.ts';
import type { Deliveries } from './deliveries.ts';
import { edited } from './describe.ts';
import type { Previews } from './previews.ts';
import { type Preview, Shipment, type ShipStage } from './shipment.ts';

export interface ShipmentDependencies
  extends Needs<'chats' | 'clock' | 'log' | 'outbox' | 'secrets' | 'store' | 'takeBacks'> {
  deliveries: Deliveries;
  previews: Previews;
}

/** What a button knows of its shipment. */
export const ShipmentRef = z.object({ folder: z.string(), id: z.string() });
export type ShipmentRef = z.infer<typeof ShipmentRef>;

/** After a wait this long, people have stopped watching, and only a new message notifies them. */
const LONG_WAIT_MS = 20_000;

const refOf = ({ id, checkout }: Shipment): ShipmentRef => ({ folder: checkout.folder, id });

const viewOf = (shipment: Shipment, { route, work, contents, check, draft, updates }: Preview): ShipPreviewView => ({
  ...route,
  ...work,
  ...contents,
  ref: refOf(shipment),
  checkout: shipment.checkout,
  remote: route.remote && { name: route.remote.name, program: route.remote.login?.program },
  check,
  draft,
  updates,
});

/** Takes each `/ship` through its stages. The slow ones run in the background, and are taken up again after a restart. */
export class Shipments {
  private readonly records: Collection<Shipment>;
  /** Those being prepared, by folder. */
  private readonly preparing = new Map<string, { shipment: Shipment; controller: AbortController }>();

  constructor(private readonly deps: ShipmentDependencies) {
    this.records = deps.store.collection('shipments', Shipment);
    deps.takeBacks.events.on('takenBack', (takeBack) => this.takeBack(takeBack));
  }

  start(): void {
    for (const shipment of this.records.all()) this.carryOn(shipment);
  }

  latestIn(folder: string): Shipment | undefined {
    return this.records.get(digest(folder));
  }

  forget(folder: string): void {
    if (this.latestIn(folder)?.stage.name !== 'delivering') this.records.delete(digest(folder));
  }

  begin(ctx: Context, checkout: Checkout, withSecretFiles: boolean): void {
    const { id, chat, lang, person, address } = ctx;
    const earlier = this.latestIn(checkout.folder);
    const stage = earlier?.stage;
    if (stage?.name === 'preparing' || stage?.name === 'delivering') throw shipWords.refusal((t) => t.underWay);
    if (earlier && stage?.name === 'previewed') this.show(earlier, notice('neutral', shipWords[lang].superseded));
    const shipment: Shipment = {
      id,
      chat: chat.id,
      checkout,
      asker: person,
      replyTo: address.replyTo,
      agent: chat.agent,
      startedAt: this.deps.clock.now(),
      card: `${id}/ship`,
      withSecretFiles,
      written: earlier?.written,
      stage: { name: 'preparing' },
    };
    this.carryOn(this.move(shipment, shipment.stage, notice('working', shipWords[lang].preparing)));
  }

  /** The shipment that a button means, if it is still in one of these stages. */
  require<Name extends ShipStage['name']>(ref: ShipmentRef, ...names: Name[]): Shipment & { stage: { name: Name } } {
    const shipment = this.latestIn(ref.folder);
    if (shipment?.id !== ref.id || !names.some((name) => name === shipment.stage.name)) {
      throw shipWords.refusal((t) => t.outdated);
    }
    return shipment as Shipment & { stage: { name: Name } };
  }

  edit(ref: ShipmentRef): void {
    const shipment = this.require(ref, 'previewed');
    this.show(shipment, editCard(this.langOf(shipment), viewOf(shipment, shipment.stage.preview)));
  }

  cancel(ref: ShipmentRef): void {
    const shipment = this.latestIn(ref.folder);
    if (shipment?.id === ref.id) this.records.put(digest(ref.folder), { ...shipment, stage: { name: 'over' } });
  }

  /** Ships what was previewed, or tries again where that was obstructed. */
  confirm(ref: ShipmentRef, by: Person, form: FormValues): void {
    const latest = this.latestIn(ref.folder);
    // After a crash, the same click comes again.
    if (latest?.id === ref.id && (latest.stage.name === 'delivering' || latest.stage.name === 'over')) return;
    const shipment = this.require(ref, 'previewed', 'obstructed');
    const { preview } = shipment.stage;
    const typed = { title: String(form.title ?? ''), body: String(form.body ?? '') };
    const draft = edited(preview.draft, this.deps.secrets.hide(typed, shipment.chat));
    const written = draft === preview.draft ? shipment.written : draft;
    const stage: ShipStage = { by, ...shipment.stage, name: 'delivering', preview: { ...preview, draft } };
    const card = notice('working', shipWords[this.langOf(shipment)].delivering, draft.title);
    this.carryOn(this.move({ ...shipment, written }, stage, card));
  }

  private carryOn(shipment: Shipment): void {
    const { stage } = shipment;
    const failed = (err: unknown): void => this.deps.log.error({ err }, 'a shipment could not be stored');
    if (stage.name === 'preparing') this.prepare(shipment).catch(failed);
    if (stage.name === 'delivering') this.deliver(shipment, stage).catch(failed);
  }

  private async prepare(shipment: Shipment): Promise<void> {
    const { clock, previews } = this.deps;
    const { folder } = shipment.checkout;
    const controller = new AbortController();
    this.preparing.set(folder, { shipment, controller });
    try {
      const preview = await previews.prepare(shipment, controller.signal);
      controller.signal.throwIfAborted();
      const lang = this.langOf(shipment);
      const isLate = clock.now() - shipment.startedAt > LONG_WAIT_MS;
      if (isLate) this.show(shipment, notice('neutral', shipWords[lang].seeBelow));
      const card = isLate ? `${shipment.card}/preview` : shipment.card;
      this.move({ ...shipment, card }, { name: 'previewed', preview }, previewCard(lang, viewOf(shipment, preview)));
    } catch (error) {
      // Whoever aborted it has ended it too.
      if (controller.signal.aborted) return;
      controller.abort();
      this.move(shipment, { name: 'over' }, this.failureCard(shipment, error));
    } finally {
      if (this.preparing.get(folder)?.controller === controller) this.preparing.delete(folder);
    }
  }

  private async deliver(shipment: Shipment, stage: Extract<ShipStage, { name: 'delivering' }>): Promise<void> {
    const { deliveries } = this.deps;
    const { preview, by } = stage;
    const lang = this.langOf(shipment);
    let { commit } = stage;
    try {
      commit ??= await deliveries.commit(shipment, preview, by);
      this.records.put(digest(shipment.checkout.folder), { ...shipment, stage: { ...stage, commit } });
      const card = await deliveries.deliver(shipment, preview, by, commit);
      this.move({ ...shipment, written: undefined }, { name: 'over' }, card);
    } catch (error) {
      if (!commit && error instanceof Refusal) {
        this.move(shipment, { name: 'over' }, errorCard(lang, error));
        return;
      }
      const obstacle: Obstacle =
        error instanceof Obstructed ? error.obstacle : { kind: 'other', detail: explain(lang, error) };
      const card = obstructedCard(lang, { ...viewOf(shipment, preview), obstacle, asker: by });
      this.move(shipment, { ...stage, name: 'obstructed', commit, obstacle }, card);
    }
  }

  private takeBack(takeBack: TakeBack): void {
    for (const { shipment, controller } of this.preparing.values()) {
      if (controller.signal.aborted || !takeBack.covers(shipment)) continue;
      controller.abort(new TakenBack());
      takeBack.dropped(shipment, '/ship');
      this.move(shipment, { name: 'over' }, this.failureCard(shipment, new TakenBack()));
    }
  }

  private failureCard(shipment: Shipment, error: unknown): Card {
    const lang = this.langOf(shipment);
    if (error instanceof TakenBack) return notice('neutral', shipWords[lang].stopped);
    if (error instanceof OnBaseBranch) return onBaseCard(lang, error.branch, shipment.checkout);
    if (!(error instanceof Refusal)) this.deps.log.error({ err: error }, 'could not prepare a shipment');
    return errorCard(lang, error);
  }

  /** The card goes first: a crash in between repeats the stage before, which ends in the same card. */
  private move(shipment: Shipment, stage: ShipStage, card: Card): Shipment {
    const next = { ...shipment, stage };
    this.show(next, card);
    this.records.put(digest(next.checkout.folder), next);
    return next;
  }

  private show({ chat, replyTo, asker, card: key }: Shipment, card: Card): void {
    const { chats, outbox } = this.deps;
    if (isConfirmation(card)) rememberConfirmation(outbox, chats.get(chat), { key, title: '/ship', asker, replyTo });
    outbox.show(key, { chat, replyTo }, card);
  }

  private langOf({ chat }: Shipment): Lang {
    return this.deps.chats.get(chat).lang;
  }
}
