import { appendFileSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { systemClock } from '../../src/clock.ts';
import { StateMachine } from '../../src/sessions/machine/machine.ts';
import { newRecord } from '../../src/sessions/record.ts';
import { SessionRecords } from '../../src/sessions/records.ts';
import { Store } from '../../src/store/store.ts';

test("a turn's calls do not rewrite its record, and a crash after any of them loses none", () => {
  const root = mkdtempSync(join(tmpdir(), 'journal-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const records = new SessionRecords(new Store(root));
  const checkout = { project: { name: 'shop', path: '/shop' }, folder: '/shop' };
  const record = newRecord({ id: 's', chat: 'c', checkout, agent: 'claude', role: 'main' }, 0);
  const machine = new StateMachine(record, systemClock, {
    store: (next, work) => records.put(next, work),
    storeFailed: expect.unreachable,
    perform() {},
    changed() {},
  });
  const stored = () => readFileSync(join(root, 'sessions/s.json'), 'utf8');
  const afterCrash = () => new SessionRecords(new Store(root)).loadActive()[0].turns[0].trace;
  machine.dispatch({ type: 'submit', spec: { id: 't', title: 't', text: 't', policy: { kind: 'ask' } } });
  machine.dispatch({ type: 'accepted', turn: 't' });
  const before = stored();

  for (const [id, kind] of Object.entries(['command', 'edit', 'read', 'command'])) {
    const call = { id, name: 'Tool', kind, detail: `call ${id}`, paths: kind === 'command' ? [] : [`/shop/${id}`] };
    const ok = id !== '3';
    for (const event of [
      { type: 'said', id, text: `Step ${id}` },
      { type: 'tool', call },
      { type: 'tool-done', call, ok, output: ok ? '' : `${'noise\n'.repeat(5000)}Error: it broke` },
    ]) {
      machine.dispatch({ ...event, turn: 't' });
      expect(afterCrash()).toEqual(machine.record.turns[0].trace);
    }
    appendFileSync(join(root, 'journals/s.jsonl'), '\n{"type":"said","cut off');
  }
  expect(stored()).toBe(before);
  expect(afterCrash()).toMatchObject({ tools: 4, written: ['/shop/1'], errorLines: ['Error: it broke'] });

  machine.dispatch({ type: 'snapshot', turn: 't', before: 'abc' });
  expect(afterCrash()).toMatchObject({ tools: 4, before: 'abc', said: { length: 4 } });
});
