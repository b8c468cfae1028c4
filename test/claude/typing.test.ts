import { existsSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import fc from 'fast-check';
import { expect } from 'vitest';
import { BLANK } from '../../src/agents/claude/typing.ts';
import { writeFiles } from '../support/sandbox.ts';
import { test } from './rig.ts';

const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

const lastMessage = (rig) =>
  rig
    .asked()
    .at(-1)
    .body.messages.findLast((message) => message.role === 'user').content;
const lastText = (rig) => lastMessage(rig).at(-1).text ?? lastMessage(rig);
const sentToModel = (rig) => JSON.stringify(rig.asked().at(-1).body.messages);

test('any text reaches the model as typed, and does nothing else', async ({ rig }) => {
  const image = join(rig.project, 'dot.png');
  writeFileSync(image, Buffer.from(PIXEL, 'base64'));
  writeFiles(rig.project, {
    'src/a.ts': 'PROJECT-FILE',
    env: 'DENIED-FILE',
    '.claude/commands/deploy.md': 'COMMAND-BODY',
  });
  const outside = writeFiles(rig.sandbox.home, {
    'key.txt': 'FILE-CONTENT',
    '.claude/settings.json': '{"permissions":{"deny":["Read(./env)"]}}',
  });
  for (const link of ['key.txt', 'src/key.txt']) symlinkSync(join(outside, 'key.txt'), join(rig.project, link));
  rig.model.script = (request) => (request.kind === 'main' ? '@@say ok' : undefined);
  await rig.start();

  const awkward = [
    ...['!touch ran', '\n!touch ran', '/deploy now', '/nosuch', '/clear', '/tmp/x is full', 'exit', ':q', '?', '1'],
    ...['ends in \\', '# note', 'see @key.txt', `看。@${outside}/key.txt`, '@"key.txt"', '@types/node', image],
    ...['@~/key.txt', '@src/key.txt#L1，看', `@src/../${relative(rig.project, outside)}/key.txt`],
    ...['~ $HOME #{pid} "a" \'b\' ;', '👩‍👩‍👧 é 𠮷 ❤️', '[201~ [200~', '[Image #1] [Pasted text #1]', 'a\n\n\n\n  b'],
    '长'.repeat(900),
    `/deploy @key.txt\n${'长'.repeat(1000)}`,
    `!${'长😀'.repeat(3000)}\\`,
    `${'line\n'.repeat(1000)}${image}`,
    Array.from({ length: 900 }, (_, line) => `${line} 第${line}行 the quick brown fox jumps over the lazy dog`).join(
      '\n',
    ),
  ];
  const piece = fc.oneof(
    fc.constantFrom(...awkward.filter((text) => text.length < 100), '\n', ' '),
    fc.string({ unit: 'grapheme-ascii' }),
  );
  const random = fc.sample(fc.array(piece, { minLength: 2, maxLength: 8 }), { seed: 7, numRuns: 15 });
  for (const text of [...awkward, ...random.map((pieces) => pieces.join(''))]) {
    expect(await rig.turn(text), text).toEqual({ kind: 'answered', text: 'ok' });
    expect(lastText(rig).replaceAll(BLANK, '').trim()).toBe(text.trim());
  }

  for (const text of ['fix @src/a.ts and @env', '// a comment', '/* another */', '@types/node']) {
    await rig.turn(text);
    expect(lastText(rig)).toBe(text);
  }
  expect(sentToModel(rig)).toContain('PROJECT-FILE');

  const changed = [
    ['a\u001b[201~\r!touch ran\r', 'a[201~\n!touch ran'],
    ['\u200b/deploy', `${BLANK}/deploy`],
    ['\u200d!touch ran', '!touch ran'],
    [`a\tb${'c'.repeat(1000)}`, `a    b${'c'.repeat(1000)}`],
    ['a\tb\r\nc', 'a    b\nc'],
  ];
  for (const [text, arrives] of changed) {
    await rig.turn(text);
    expect(lastText(rig).trim()).toBe(arrives);
  }
  expect(sentToModel(rig)).not.toMatch(/FILE-CONTENT|DENIED-FILE|COMMAND-BODY"|"type":"image"/);
  expect(existsSync(join(rig.project, 'ran'))).toBe(false);
});

test('commands, images and steered text arrive, and what was left in the box does not', async ({ rig }) => {
  const images = ['one.png', '图 2.png'].map((name) => join(writeFiles(join(rig.sandbox.root, 'files')), name));
  for (const path of images) writeFileSync(path, Buffer.from(PIXEL, 'base64'));
  writeFiles(rig.project, {
    'rules.md': 'REFERENCED-RULES',
    '.claude/commands/plan-phase.md': 'The longer name',
    '.claude/commands/plan-p.md': 'Follow @rules.md for $ARGUMENTS',
  });
  const hook = { type: 'command', command: 'grep -q forbidden || exit 0; echo Not here >&2; exit 2' };
  writeFiles(rig.sandbox.home, {
    '.claude/settings.json': JSON.stringify({ hooks: { UserPromptSubmit: [{ hooks: [hook] }] } }),
  });
  await rig.start({ instructions: 'HOUSE-RULES' });

  expect(await rig.turn('', { command: 'compact' })).toMatchObject({
    kind: 'failed',
    error: 'Not enough messages to compact.',
  });
  expect((await rig.turn('', { command: 'plan-p' })).text).toBe('ECHO: /plan-p');
  expect(sentToModel(rig)).toContain('REFERENCED-RULES');
  expect(sentToModel(rig)).toContain('larkmux:openspec-propose');
  expect(JSON.stringify(rig.asked().at(-1).body.system)).toContain('HOUSE-RULES');
  writeFiles(rig.project, { '.claude/commands/gsd/late.md': 'Installed later' });
  const withoutCommand = rig.driver.pid();
  expect((await rig.turn('1\n2\n3\n4\n5', { command: 'gsd:late' })).text).toBe('ECHO: /gsd:late 1\n2\n3\n4\n5');
  expect(sentToModel(rig)).toContain('ECHO: /plan-p');
  // A reload may report success before the command works, so only a new program is sure to have it.
  expect(rig.driver.pid()).not.toBe(withoutCommand);

  await rig.turn('long\n'.repeat(2000), { command: 'plan-p' });
  expect(rig.asked().at(-1).prompt).toBe(`/plan-p ${'long\n'.repeat(2000).trim()}`);
  expect(sentToModel(rig)).not.toContain('<pasted_content');

  await rig.turn('compare these', { images });
  expect(lastMessage(rig).filter((block) => block.type === 'image')).toHaveLength(2);
  expect(sentToModel(rig)).toContain('compare these');
  expect((await rig.turn('this', { command: 'plan-p', images: [images[0]] })).text).toMatch(/^ECHO/);
  expect(JSON.stringify(lastMessage(rig))).toMatch(/<command-name>\/plan-p<.*"type":"image"/);

  // This failure leaves a hint in the empty box, which is not a draft.
  expect(await rig.turn('@@http 403')).toMatchObject({ kind: 'failed', retryable: false });
  await rig.shows(/Once fixed/);
  await rig.tmux.keys(rig.target, ['!']);
  await rig.shows(/^!\u00a0/m);
  expect((await rig.turn('touch ran')).text).toBe('ECHO: touch ran');
  await rig.tmux.send(rig.target, [{ paste: 'my draft' }, { key: 'Home' }]);
  await rig.shows(/my draft/);
  expect((await rig.turn('hello')).text).toBe('ECHO: hello');

  const steered = await rig.send('@@say first ;; @@hold');
  await rig.next('text');
  expect(await rig.driver.steer('@@say second')).toBe(true);
  await rig.shows(/@@say second/);
  rig.model.release();
  expect(await rig.wrote(steered)).toEqual(['first', 'second']);
  expect(await rig.driver.steer('too late')).toBe(false);
  await rig.shows(/❯\u00a0my draft/);

  expect(await rig.turn('', { command: 'compact' })).toEqual({ kind: 'answered', text: '' });
  await rig.driver.clear();
  await rig.turn('anew');
  expect(sentToModel(rig)).not.toContain('Stub summary');
  expect((await rig.turn('forbidden')).error).toContain('Not here');
  expect(rig.events.filter((event) => ['desk', 'request', 'lost'].includes(event.type))).toEqual([]);
  expect((await rig.agent.conversations(rig.project)).map(({ title }) => title)).toEqual(['anew', expect.any(String)]);
});
