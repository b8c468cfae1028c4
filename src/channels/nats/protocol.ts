// All that passes between the hub and a machine. It is plain JSON, and files go through the object store.
import type { Msg } from '@nats-io/transport-node';
import * as z from 'zod';
import manifest from '../../../package.json' with { type: 'json' };
import { PageSchema } from '../../chat/card-schema.ts';
import { type ApiQuota, type Channel, type ChannelHealth, DeliveryError } from '../../chat/channel.ts';
import { MachineFacts } from '../../chat/machine.ts';
import { AttachmentSchema, ClickSchema, EnvelopeSchema, MessageSchema } from '../../chat/message.ts';

/** Both sides must have the same. */
export const VERSION: string = manifest.version;

/** A machine repeats its hello this often, which is how the hub knows that it is online. */
export const HELLO_MS = 10_000;

type Subject =
  | 'hello' // Machine to hub: a `Hello`, answered by a `Welcome`.
  | 'call' // Machine to hub: a `RemoteCall`, answered by what the hub's channel returned.
  | 'taken' // Machine to hub: the id of an event that it has stored.
  | 'bye' // Machine to hub: it is stopping.
  | 'events' // Hub to machine: `MachineEvent`s. A stream keeps each until the machine has stored it.
  | 'click' // Hub to machine: a `TimedClick`, answered by a `ClickReply`. Never kept, so it cannot take effect late.
  | 'facts' // Hub to machine: answered by its `MachineFacts`.
  | 'reset'; // Hub to machine: the hub has lost the calls in progress, so connect again.

export const subject = (machine: string, name: Subject): string => `larkmux.${machine}.${name}`;
export const streamOf = (machine: string): string => `larkmux-${machine}`;
export const bucketOf = (machine: string): string => `larkmux-${machine}`;

export const Hello = z.object({
  version: z.string(),
  /** Tells apart two computers that use one name. */
  installation: z.string(),
  /** New for each connection, so that a call which the network held up cannot land after a later one. */
  connectionId: z.string(),
  /** The machine's own clock, which need not agree with the hub's. */
  now: z.number(),
  facts: MachineFacts,
});
export type Hello = z.infer<typeof Hello>;

export interface Welcome {
  health: ChannelHealth;
  usage?: ApiQuota;
}

export const MachineEvent = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('message'),
    id: z.string(),
    message: MessageSchema,
    direct: z.boolean(),
    /** A `/stop` in a chat that has moved on. It counts only if work was left behind. */
    onlyIfBusy: z.boolean().optional(),
  }),
  z.object({ kind: z.literal('recalled'), id: z.string(), message: z.string() }),
]);
export type MachineEvent = z.infer<typeof MachineEvent>;

export const TimedClick = z.object({
  click: ClickSchema,
  /** By the machine's clock. After it, the person has been told that the click got no answer. */
  deadline: z.number(),
});
export type TimedClick = z.infer<typeof TimedClick>;

export const ClickAnswer = z.object({
  toast: z.object({ tone: z.enum(['success', 'warning', 'error']), text: z.string() }),
  page: PageSchema.optional(),
});

/** The methods of `Channel` that wait for the platform. A machine asks the hub to carry them out. */
export type RemoteMethod = Exclude<
  { [M in keyof Channel]-?: Channel[M] extends (...args: never[]) => Promise<unknown> ? M : never }[keyof Channel],
  'stop'
>;

export type RemoteChannel = Pick<Channel, RemoteMethod>;

/** Each method's arguments. Wherever `Channel` has a path, the wire has the name of an object. */
export const CALLS: { [M in RemoteMethod]: z.ZodType<Parameters<Channel[M]>> } = {
  send: z.tuple([EnvelopeSchema, PageSchema]),
  sendFile: z.tuple([EnvelopeSchema, z.object({ path: z.string(), name: z.string() })]),
  edit: z.tuple([z.string(), PageSchema]),
  fetch: z.tuple([z.string()]),
  wasRecalled: z.tuple([z.string()]),
  download: z.tuple([AttachmentSchema, z.string()]),
};

export const RemoteCall = z.object({
  connectionId: z.string(),
  method: z.enum(Object.keys(CALLS) as RemoteMethod[]),
  args: z.array(z.unknown()),
});
export type RemoteCall = z.infer<typeof RemoteCall>;

/** The hub's answer to a hello or a call. */
export interface HubAnswer<T> {
  value?: T;
  error?: { message: string; remedy?: DeliveryError['remedy']; waitMs?: number };
}

export async function respond(msg: Msg, work: () => unknown): Promise<void> {
  let answer: HubAnswer<unknown>;
  try {
    answer = { value: await work() };
  } catch (error) {
    const { remedy, waitMs } = error instanceof DeliveryError ? error : ({} as Partial<DeliveryError>);
    answer = { error: { message: error instanceof Error ? error.message : String(error), remedy, waitMs } };
  }
  msg.respond(JSON.stringify(answer));
}

export function fromAnswer<T>({ value, error }: HubAnswer<T>): T {
  if (!error) return value as T;
  throw error.remedy ? new DeliveryError(error.message, error.remedy, error.waitMs) : new Error(error.message);
}
