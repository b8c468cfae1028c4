import * as z from 'zod';
import { ForgeApi, type ProgramConfig, requestThrough } from './api.ts';
import type { Feedback, Forge } from './forge.ts';
import { Comment, Pull, pullFrom, pullRequestCalls, Statuses, toComments, toFailures } from './github-shapes.ts';
import type { Hosted } from './hosted.ts';

const CheckRun = z.object({
  id: z.number(),
  name: z.string(),
  conclusion: z.string().nullish(),
  html_url: z.string().nullish(),
  output: z.object({ title: z.string().nullish(), summary: z.string().nullish() }).optional(),
  app: z.object({ slug: z.string().optional() }).nullish(),
});
const CheckRuns = z.object({ check_runs: z.array(CheckRun) }).transform(({ check_runs }) => check_runs);

const MergeSettings = z.object({
  allow_merge_commit: z.boolean().default(true),
  allow_squash_merge: z.boolean().default(true),
});

function mergeMethod(allowed: z.infer<typeof MergeSettings>): string {
  if (allowed.allow_merge_commit) return 'merge';
  return allowed.allow_squash_merge ? 'squash' : 'rebase';
}

const WITH_COLOURS = '--allow-escape-sequences';

const toFailedRuns = (head: string, runs: z.infer<typeof CheckRuns>): Feedback[] =>
  runs
    .filter(({ conclusion }) => ['failure', 'timed_out', 'startup_failure'].includes(conclusion ?? ''))
    .map(({ id, name, output, html_url, app }) => ({
      id: `run/${head}/${name}`,
      kind: 'check',
      from: name,
      text: [output?.title, output?.summary].filter(Boolean).join('\n'),
      url: html_url ?? undefined,
      logPath: app?.slug === 'github-actions' ? `/actions/jobs/${id}/logs` : undefined,
    }));

export function github(config: ProgramConfig, { host, path }: Hosted): Forge {
  const api = new ForgeApi(requestThrough(config, 'gh', host), `repos/${path}`);
  return {
    program: 'gh',
    async find(branch) {
      const head = encodeURIComponent(`${path.split('/')[0]}:${branch}`);
      return pullFrom(branch, await api.list(Pull, `/pulls?state=open&head=${head}`));
    },
    ...pullRequestCalls(api),
    async feedback({ number, head }) {
      return [
        ...toFailedRuns(head, await api.pages(CheckRuns, `/commits/${head}/check-runs`)),
        ...toFailures(head, await api.pages(Statuses, `/commits/${head}/status`)),
        ...toComments('review', await api.list(Comment, `/pulls/${number}/reviews`)),
        ...toComments('line', await api.list(Comment, `/pulls/${number}/comments`)),
        ...toComments('comment', await api.list(Comment, `/issues/${number}/comments`)),
      ];
    },
    log: (logPath) =>
      api.text('GET', logPath).catch((error: Error) => {
        // A recent gh prints a coloured log only with this option, which an older one does not know.
        if (!error.message.includes(WITH_COLOURS)) throw error;
        return requestThrough(config, 'gh', host, [WITH_COLOURS])('GET', `repos/${path}${logPath}`);
      }),
    async merge(number, sha) {
      const method = mergeMethod(await api.get(MergeSettings, ''));
      await api.text('PUT', `/pulls/${number}/merge`, { sha, merge_method: method });
    },
  };
}
