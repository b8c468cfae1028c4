import { readdirSync, renameSync, symlinkSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { holdModel, inShop, promptsOf } from '../support/shop.ts';
import { expect, test, until } from '../support/test.ts';

/** Makes every write into these folders fail, as on a full disk, until the result is called. */
function block(...folders) {
  for (const folder of folders) renameSync(folder, `${folder}-away`);
  return () => {
    for (const folder of folders) renameSync(`${folder}-away`, folder);
  };
}

const programOf = ({ stateDir }) => join(stateDir, 'programs', readdirSync(join(stateDir, 'programs'))[0]);

test("Claude Code's answer waits for a full disk, and the chat is told", async ({
  stoppedBot: bot,
  chat,
  claude,
  sandbox,
}) => {
  await bot.start({ LARKMUX_PROGRESS_SECONDS: '1' });
  await inShop(bot, chat);
  await chat.ask('@@say begun ;; @@hold ;; @@say finished', { text: 'begun', button: '停止' });
  const unblock = block(join(programOf(sandbox), 'events'), join(sandbox.stateDir, 'outbox'));
  claude.release();
  await until(() => claude.requests.findLast(({ kind }) => kind === 'main').finishedAt, 'the model to answer');
  await chat.waitFor(/outbox/);
  unblock();
  await chat.next({ text: 'finished', tone: 'done' });
});

test('on a full disk, a request can be answered and a turn stopped', async ({
  stoppedBot: bot,
  chat,
  codex,
  sandbox,
}) => {
  await bot.start({ LARKMUX_AGENT: 'codex' });
  const shop = await inShop(bot, chat);
  const hold = holdModel(codex, 'touch allowed');
  await chat.say('@@bash touch allowed ;; @@sleep 600000');
  await until(() => hold.reached, 'the model to be asked');
  const draft = join(programOf(sandbox), 'codex.json.draft');
  symlinkSync('/nowhere/at-all', draft);
  const unblock = block(...['inbox', 'outbox'].map((name) => join(sandbox.stateDir, name)));
  hold.release();
  const request = await chat.next({ button: '允许' });
  await chat.ask('/mode edits', /inbox/);
  expect((await chat.click(request, '允许')).toast.type).toBe('success');
  await until(() => readdirSync(shop).includes('allowed'), 'the command to run');
  await chat.ask('/stop', /已停止/);

  unblock();
  unlinkSync(draft);
  await chat.turn('@@say room again', 'room again');
  await expect.poll(() => readdirSync(join(sandbox.stateDir, 'card-messages'))).toContain(request.id);
});

test('past the limit of held or queued messages, one is refused and the rest are kept', async ({
  bot,
  chat,
  claude,
}) => {
  await bot.project('shop');
  for (let count = 0; count < 50; count++) await chat.say(`held ${count}`);
  await chat.ask('one too many', '已有 50 条消息在等待');
  holdModel(claude, 'held 0');
  await chat.ask('/project shop', '前面还有 49 条');
  await chat.ask('the last that fits', '前面还有 50 条');
  await chat.ask('one too many', '已有 50 条消息在排队');
  await expect.poll(() => promptsOf(claude)).toEqual(['held 0']);
});

test('too many pictures are refused only when they are meant for the bot', async ({ bot, chat, feishu }) => {
  await inShop(bot, chat);
  const picture = () => ({ type: 'image', content: { image_key: feishu.attach(Buffer.from('x'), 'image') } });
  for (let count = 0; count < 32; count++) await chat.say(undefined, { ...picture(), mention: false });
  await chat.ask('/status', /状态/);
  expect(chat.messages(/一次最多/)).toEqual([]);

  const direct = chat.direct();
  for (let count = 0; count < 31; count++) await direct.say(undefined, picture());
  await direct.waitFor(/一次最多/);
});
