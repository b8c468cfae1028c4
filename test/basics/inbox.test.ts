import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { Inbox } from '../../src/chat/inbox.ts';
import { TakeBacks } from '../../src/chat/take-back.ts';
import { Store } from '../../src/store/store.ts';
import { until } from '../support/until.ts';

function newStore() {
  const folder = mkdtempSync(join(tmpdir(), 'larkmux-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return new Store(folder);
}

function inboxOn(store, handle) {
  const log = pino({ enabled: false });
  return new Inbox(store, { isUrgent: () => false, handle }, new TakeBacks(store, undefined, undefined, log), log);
}

test('a message that comes right behind an answer is handled only once that turn is on record', async () => {
  const order = [];
  const inbox = inboxOn(newStore(), async () => void order.push('message handled'));

  // A turn stores its result one tick after its answer has left.
  setImmediate(() => order.push('turn stored'));
  inbox.add({ kind: 'message', id: 'm1', chat: 'chat', message: { text: '/undo' } });
  await until(() => inbox.backlog === 0);
  expect(order).toEqual(['turn stored', 'message handled']);
});

test('a message is handled again after a crash, until its handler has finished replying', async () => {
  const store = newStore();
  const input = { kind: 'message', id: 'm1', chat: 'chat' };
  const message = { ...input, sender: { id: 'ann' }, text: '/help', addressed: true, mentions: [], attachments: [] };
  const handled = [];
  const neverReplies = inboxOn(store, () => new Promise(() => handled.push('begun')));
  neverReplies.add({ ...input, message: { ...message, sentAt: 1 } });
  await until(() => handled.length === 1);

  for (const start of ['second', 'third']) {
    const inbox = inboxOn(store, async (_input, afterCrash) => void handled.push({ start, afterCrash }));
    inbox.start();
    await until(() => inbox.backlog === 0);
  }
  expect(handled).toEqual(['begun', { start: 'second', afterCrash: true }]);
});
