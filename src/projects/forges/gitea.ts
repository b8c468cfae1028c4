import { writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as z from 'zod';
import { withTemporaryFolder } from '../paths.ts';
import { ForgeApi, type ForgeTransport, type ProgramConfig, runProgram } from './api.ts';
import { type Forge, ForgeError } from './forge.ts';
import {
  Comment,
  isSent,
  Pull,
  pullFrom,
  pullRequestCalls,
  Statuses,
  toComments,
  toFailures,
} from './github-shapes.ts';
import type { Hosted } from './hosted.ts';

const Logins = z.array(z.object({ name: z.string(), url: z.string(), ssh_host: z.string().optional() }));
const Review = Comment.extend({ comments_count: z.number() });
const LineComment = Comment.extend({ position: z.number().optional() }).transform(({ position, ...comment }) => ({
  ...comment,
  line: position,
}));

/** The name of tea's login for a repository's server. */
export async function teaLogin(config: ProgramConfig, hosted: Hosted): Promise<string | undefined> {
  const logins = Logins.parse(JSON.parse((await runProgram(config, 'tea', ['logins', 'list', '-o', 'json'])).stdout));
  return logins.find(({ url, ssh_host }) =>
    hosted.overSsh
      ? [new URL(url).hostname, ssh_host?.split(':')[0]].includes(hosted.host)
      : new URL(url).host === new URL(hosted.webUrl).host,
  )?.name;
}

const requestThroughTea =
  (config: ProgramConfig, login: string): ForgeTransport =>
  (method, path, fields = {}) =>
    // tea cuts a field's value at its first comma, unless it reads the value from a file.
    withTemporaryFolder(join(tmpdir(), 'larkmux-tea-'), async (folder) => {
      const args = ['api', '--login', login, '--include', '--method', method];
      for (const [name, value] of Object.entries(fields)) {
        await writeFile(join(folder, name), value);
        args.push('--Field', `${name}=@${join(folder, name)}`);
      }
      const { stdout, stderr } = await runProgram(config, 'tea', [...args, path]);
      // It exits with 0 whatever the server answers.
      const status = /^HTTP\/\S+ (.*)$/m.exec(stderr)?.[1]?.trim();
      if (!status?.startsWith('2')) throw new ForgeError(`${status ?? stderr}\n${stdout}`.trim());
      return stdout;
    });

export function gitea(config: ProgramConfig, { path }: Hosted, login: string): Forge {
  // A server under a sub-path has that before the owner.
  const api = new ForgeApi(requestThroughTea(config, login), `repos/${path.split('/').slice(-2).join('/')}`);
  return {
    program: 'tea',
    find: async (branch) => pullFrom(branch, await api.list(Pull, '/pulls?state=open')),
    ...pullRequestCalls(api),
    async feedback({ number, head }) {
      const reviews = (await api.list(Review, `/pulls/${number}/reviews`)).filter(isSent);
      const onLines: Comment[] = [];
      for (const { id } of reviews.filter(({ comments_count }) => comments_count > 0)) {
        onLines.push(...(await api.get(z.array(LineComment), `/pulls/${number}/reviews/${id}/comments`)));
      }
      return [
        ...toFailures(head, await api.pages(Statuses, `/commits/${head}/status`)),
        ...toComments('review', reviews),
        ...toComments('line', onLines),
        ...toComments('comment', await api.get(z.array(Comment), `/issues/${number}/comments`)),
      ];
    },
    log: (logPath) => api.text('GET', logPath),
    async merge(number, head) {
      const settings = await api.get(z.object({ default_merge_style: z.string().optional() }), '');
      const fields = { Do: settings.default_merge_style || 'merge', head_commit_id: head };
      await api.text('POST', `/pulls/${number}/merge`, fields);
    },
  };
}
