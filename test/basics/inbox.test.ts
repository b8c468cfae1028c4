import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { Inbox } from '../../src/chat/inbox.ts';
import { TakeBacks } from '../../src/chat/take-back.ts';
import { Store } from '../../src/store/store.ts';
import { until } from '../support/until.ts';

test('a message that comes right behind an answer is handled only once that turn is on record', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'larkmux-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const store = new Store(folder);
  const log = pino({ enabled: false });
  const order = [];
  const handler = { isUrgent: () => false, handle: async () => void order.push('message handled') };
  const inbox = new Inbox(store, handler, new TakeBacks(store, undefined, undefined, log), log);

  // A turn stores its result one tick after its answer has left.
  setImmediate(() => order.push('turn stored'));
  inbox.add({ kind: 'message', id: 'm1', chat: 'chat', message: { text: '/undo' } });
  await until(() => inbox.backlog === 0);
  expect(order).toEqual(['turn stored', 'message handled']);
});
