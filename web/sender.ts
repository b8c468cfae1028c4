import type { Post, SharedFile } from '../src/channels/web/protocol.ts';
import { type Context, reason } from './context.ts';
import { button, fill, h } from './dom.ts';

export interface Draft {
  text: string;
  files: File[];
  replyTo?: string;
}

/** Sends drafts in order. One that fails stays in `unsent` until its sender tries again, under the same id. */
export function sender({ api, t }: Context, unsent: HTMLElement): (draft: Draft) => void {
  let queue = Promise.resolve();

  return ({ text, files, replyTo }) => {
    const id = `web_${crypto.getRandomValues(new BigUint64Array(2)).join('-')}`;
    const post: Post = { id, text, replyTo, files: [] };
    const status = h('div', 'meta');
    const bubble = h('p', 'bubble', [text, ...files.map((file) => file.name)].filter(Boolean).join('\n'));
    const node = unsent.appendChild(h('div', 'message from-person unsent', bubble, status));
    node.dataset.id = id;

    async function deliver(): Promise<void> {
      for (const file of files.slice(post.files.length)) {
        const kind = /^image\/(png|jpeg|gif|webp)$/.test(file.type) ? 'image' : 'file';
        post.files.push({
          kind,
          name: file.name,
          ...(await api.post<Pick<SharedFile, 'key' | 'bytes'>>('files', file)),
        });
      }
      await api.post('messages', post);
    }

    function attempt(): void {
      fill(status, t.sending);
      queue = queue.then(deliver).catch((error) => {
        fill(
          status,
          h('span', { role: 'alert' }, `${t.notSent} · ${reason(t, error)}`),
          button('chip', attempt, t.retry),
        );
      });
    }

    attempt();
  };
}
