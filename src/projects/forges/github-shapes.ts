// Gitea's API follows GitHub's, so these serve both.
import * as z from 'zod';
import type { ForgeApi } from './api.ts';
import { type Feedback, type Forge, type PullRequest, placeOf } from './forge.ts';

const Side = z.object({ ref: z.string(), sha: z.string(), repo: z.object({ id: z.number() }).nullish() });

export const Pull = z.object({
  number: z.number(),
  html_url: z.string(),
  state: z.enum(['open', 'closed']),
  merged_at: z.string().nullish(),
  title: z.string(),
  body: z.string().nullish(),
  head: Side,
  base: Side,
});
type Pull = z.infer<typeof Pull>;

const toPullRequest = (pull: Pull): PullRequest => ({
  number: pull.number,
  url: pull.html_url,
  state: pull.merged_at ? 'merged' : pull.state,
  head: pull.head.sha,
  title: pull.title,
  body: pull.body ?? '',
});

export const pullRequestCalls = (api: ForgeApi): Pick<Forge, 'get' | 'open' | 'edit'> => ({
  get: (number) => api.get(Pull, `/pulls/${number}`).then(toPullRequest),
  open: (head, base, description) =>
    api.json(Pull, 'POST', '/pulls', { head, base, ...description }).then(toPullRequest),
  edit: (number, description) => api.json(Pull, 'PATCH', `/pulls/${number}`, description).then(toPullRequest),
});

/** A fork may have a branch of the same name. */
export const pullFrom = (branch: string, pulls: Pull[]): PullRequest | undefined =>
  pulls.filter(({ head, base }) => head.ref === branch && head.repo?.id === base.repo?.id).map(toPullRequest)[0];

/** A comment on the whole pull request, a review, or a review's comment on one line. */
export const Comment = z.object({
  id: z.number(),
  body: z.string().nullish(),
  user: z.object({ login: z.string() }).nullish(),
  html_url: z.string().optional(),
  path: z.string().nullish(),
  line: z.number().nullish(),
  /** Only a review has one. */
  state: z.string().optional(),
});
export type Comment = z.infer<typeof Comment>;

/** A pending review is its author's unsent draft. */
export const isSent = ({ state }: Comment): boolean => state !== 'PENDING';

/** Each `list` numbers its comments by itself. */
export const toComments = (list: string, comments: Comment[]): Feedback[] =>
  comments
    .filter((comment) => isSent(comment) && comment.body?.trim())
    .map(({ id, user, body, path, line, html_url }) => ({
      id: `${list}/${id}`,
      kind: 'comment',
      from: user?.login ?? '',
      text: body ?? '',
      place: placeOf(path, line),
      url: html_url,
    }));

/** The latest of each status that outside services have given to a commit. */
const Status = z.object({
  context: z.string(),
  /** GitHub's name for it. */
  state: z.string().optional(),
  /** Gitea's name for it. */
  status: z.string().optional(),
  description: z.string().nullish(),
  target_url: z.string().nullish(),
});

export const Statuses = z.object({ statuses: z.array(Status).nullish() }).transform(({ statuses }) => statuses ?? []);

export const toFailures = (head: string, statuses: z.infer<typeof Statuses>): Feedback[] =>
  statuses
    .filter(({ state, status }) => ['failure', 'error'].includes(state ?? status ?? ''))
    .map(({ context, description, target_url }) => ({
      id: `status/${head}/${context}`,
      kind: 'check',
      from: context,
      text: description ?? '',
      url: target_url || undefined,
    }));
