import * as z from 'zod';
import { PersonSchema } from '../../person.ts';
import type { Checkout } from '../checkout.ts';
import { PullRequest } from '../forges/forge.ts';
import { Project } from '../projects.ts';

/** A branch with a folder of its own: a local clone that shares nothing writable with its project. */
export const Branch = z.object({
  /** Made from its cause. */
  id: z.string(),
  project: Project,
  /** Its name in git. */
  name: z.string(),
  /** The branch that the project was on. Absent if its HEAD was detached. */
  base: z.string().optional(),
  baseCommit: z.string(),
  /** The top of the clone. */
  root: z.string(),
  /** Where work happens: `root`, or a folder in it if the project is one folder of a repository. */
  folder: z.string(),
  chat: z.string(),
  asker: PersonSchema,
  createdAt: z.number(),
  /** When larkmux finished putting files there. An ignored file that changed later is somebody's work. */
  preparedAt: z.number(),
  /** Whether the project's set-up command has run there. */
  isSetUp: z.boolean().optional(),
  /** What people should know about how it began. */
  start: z.object({
    /** How many uncommitted files stayed in the project's folder. */
    leftBehind: z.number(),
    /** Set if it began at this upstream, which was ahead of the project. */
    upstream: z.string().optional(),
    /** Submodules that could not be checked out. */
    missingSubmodules: z.array(z.string()),
  }),
  pullRequest: PullRequest.pick({ url: true, number: true, state: true }).optional(),
});

export type Branch = z.infer<typeof Branch>;

export const checkoutOf = ({ project, folder, name }: Branch): Checkout => ({ project, folder, branch: name });
