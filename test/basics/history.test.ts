import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate as nextTick } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { createLog } from '../../src/log.ts';
import { Secrets } from '../../src/secrets/index.ts';
import { Results } from '../../src/sessions/results.ts';
import { digest, Store } from '../../src/store/store.ts';
import { historyWorkflow } from '../../src/workflows/basics/history.ts';

test('/history finds the oldest of many turns, and other work goes on while it searches', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'larkmux-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const store = new Store(folder);
  const chat = { id: 'feishu:oc_team' };
  const lines = Array.from({ length: 5000 }, (_, at) => {
    const said = at === 0 ? 'The Papaya is ripe' : 'Nothing of note';
    return JSON.stringify({
      id: `turn-${at}`,
      at,
      project: folder,
      title: 'Look',
      ending: 'answered',
      said,
      repeatable: true,
    });
  });
  writeFileSync(join(store.folder('history'), `${digest(chat.id)}.jsonl`), `${lines.join('\n')}\n`);
  const secrets = new Secrets({ store, log: createLog('silent', []), foldersOf: () => [] });
  const [history] = historyWorkflow({ results: new Results(store), secrets }).commands;

  const cards = [];
  const search = history.run({ chat, lang: 'en', reply: (card) => cards.push(card) }, 'papaya');
  for (let otherWork = 0; otherWork < 10; otherWork++) await nextTick();
  expect(cards).toEqual([]);

  await search;
  expect(cards[0].content).toMatchObject([{ text: expect.stringContaining('The Papaya is ripe') }]);
});
