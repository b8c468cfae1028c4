import * as z from 'zod';
import { PersonSchema } from '../../person.ts';
import { Checkout } from '../../projects/checkout.ts';
import { Description } from '../../projects/forges/forge.ts';
import { Contents } from '../../projects/shipping/contents.ts';
import { Obstacle } from '../../projects/shipping/deliver.ts';
import { Places } from '../../projects/shipping/repository.ts';
import { ShipRoute } from '../../projects/shipping/route.ts';
import { Work } from '../../projects/shipping/work.ts';

export const ShipCheck = z.object({
  command: z.string(),
  passed: z.boolean(),
  output: z.string(),
  /** The files changed while it ran. */
  outdated: z.boolean().optional(),
});
export type ShipCheck = z.infer<typeof ShipCheck>;

export const ShipDraft = Description.extend({
  /** The subject for the commit of what is left. */
  subject: z.string(),
  /** Who wrote the description. `fallback` means larkmux, because the agent could not. */
  by: z.enum(['agent', 'fallback', 'person']),
});
export type ShipDraft = z.infer<typeof ShipDraft>;

/** What a person is shown, and so exactly what Confirm ships. */
export const Preview = z.object({
  places: Places,
  route: ShipRoute,
  work: Work,
  contents: Contents,
  check: ShipCheck.optional(),
  draft: ShipDraft,
  /** The number of the open pull request that it will update. */
  updates: z.number().optional(),
});
export type Preview = z.infer<typeof Preview>;

/** `commit` is stored before any branch moves, so that a crash cannot make a second one. */
const Confirmed = z.object({ preview: Preview, by: PersonSchema, commit: z.string().optional() });

const ShipStage = z.discriminatedUnion('name', [
  z.object({ name: z.literal('preparing') }),
  z.object({ name: z.literal('previewed'), preview: Preview }),
  Confirmed.extend({ name: z.literal('delivering') }),
  Confirmed.extend({ name: z.literal('obstructed'), obstacle: Obstacle }),
  z.object({ name: z.literal('over') }),
]);
export type ShipStage = z.infer<typeof ShipStage>;

/** One `/ship`. A checkout keeps only its latest. */
export const Shipment = z.object({
  /** The id of the message or click that asked for it. */
  id: z.string(),
  chat: z.string(),
  checkout: Checkout,
  asker: PersonSchema,
  replyTo: z.string().optional(),
  agent: z.string(),
  startedAt: z.number(),
  /** The key of its card. */
  card: z.string(),
  withSecretFiles: z.boolean(),
  /** What a person wrote for an earlier one that did not get through. */
  written: ShipDraft.optional(),
  stage: ShipStage,
});
export type Shipment = z.infer<typeof Shipment>;
