import * as z from 'zod';
import { PersonSchema } from '../../person.ts';
import { Schedule } from './schedule.ts';

/** `occasion` is the due time, or the id of the click on "run now". */
export const tickCause = (schedule: string, occasion: number | string): string => `schedule/${schedule}/${occasion}`;

export const isTickCause = (cause: string): boolean => cause.startsWith('schedule/');

/** One time that a schedule runs. It is stored before anything is done for it, and deleted once it is reported. */
export const Tick = z.object({
  /** It names the run, its worker and the branch. */
  cause: z.string(),
  /** As it was when the tick came due: it may be deleted meanwhile. */
  schedule: Schedule,
  asker: PersonSchema,
  /** The id of its branch, once that is made. */
  branch: z.string().optional(),
  /** It has been counted as a failure. */
  failed: z.boolean().optional(),
  /** Its run is over, and it stays only for its branch, where a job or a turn may yet change something. */
  awaitsBranch: z.boolean().optional(),
  /** People have been told that later due times are skipped while it lasts. */
  holdsUpOthers: z.boolean().optional(),
});
export type Tick = z.infer<typeof Tick>;
