import { expect, test } from 'vitest';
import { Input } from '../../src/chat/input.ts';
import { withinMode } from '../../src/permissions/modes.ts';
import { FORMAT, migrate } from '../../src/store/migrations.ts';

/** The ways in which format 1 held a person. */
const documents = (alice, local) => ({
  access: { owners: [{ id: alice }], members: [{ id: alice, name: 'Alice' }] },
  chat: {
    held: [{ entry: { message: { id: 'om_1', sender: { id: local }, mentions: [{ id: alice }] } } }],
    attachments: [{ sender: alice, attachment: { key: 'file_1' } }],
  },
  click: { entry: { use: { by: { id: alice }, form: { sender: 'local' } } } },
  session: {
    turns: [{ id: 'om_2', asker: { id: alice }, phase: { ending: { by: { id: local } } } }],
    requests: [{ asker: { id: alice }, revising: { id: alice } }],
  },
  run: { asker: { id: alice }, phase: { halt: { by: { id: alice } } }, log: [{ id: 'local', by: { id: local } }] },
  card: { content: [{ kind: 'people', people: [{ id: alice }] }] },
});

test('every person stored in format 1 gains their channel, and nothing else changes', () => {
  const migrated = migrate(documents('ou_alice', 'local'), 1);
  expect(migrated).toMatchObject(documents('feishu:ou_alice', 'web:local'));
  expect(migrate(migrated, FORMAT)).toEqual(migrated);
});

test('the buttons of a card sent in format 1 keep the meaning that their ids were made from', () => {
  const card = { actions: [{ intent: { action: 'old-message', data: { sender: { id: 'ou_alice' } } } }] };
  expect(JSON.stringify(migrate(card, 1))).toBe(JSON.stringify(card));
});

test('a click that format 1 stored, in the inbox or held by a chat, still names its card', () => {
  const click = { kind: 'click', id: 'b1/0', chat: 'feishu:oc_1', intent: { action: 'retry' }, revision: 0 };
  const use = { button: 'b1', label: 'Retry', by: { id: 'ou_alice' }, decides: true };
  const entry = { ...click, use, letter: 'c1' };
  const inInbox = migrate({ order: 1, entry }, 1);
  const inChat = migrate({ held: [{ reason: 'project', entry }] }, 1);
  for (const migrated of [inInbox.input, inChat.held[0].input]) {
    expect(Input.parse(migrated)).toMatchObject({ ...click, card: 'c1' });
    expect(migrated).not.toHaveProperty('letter');
  }
});

test('confirmed work that format 1 stored may still edit in ask mode, and no other turn gains that', () => {
  for (const [role, origin, given, left] of [
    ['clawspec-1a2b', 'run', 'edits', 'edits'],
    ['clawspec-1a2b', 'run', 'bypass', 'edits'],
    ['crew/r1/builder', 'run', 'edits', 'edits'],
    ['crew/r1/reviewer', 'run', 'folder', 'folder'],
    ['crew/r1/builder', 'person', 'edits', 'ask'],
    ['promise/p1', 'run', 'edits', 'ask'],
    ['main', 'run', 'edits', 'ask'],
  ]) {
    const { turns } = migrate({ role, turns: [{ origin: { kind: origin }, policy: { kind: given } }] }, 1);
    expect(withinMode(turns[0].policy, 'ask').kind, `${role} ${origin} ${given}`).toBe(left);
  }
});
