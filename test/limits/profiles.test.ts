import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { startCodexModel } from '../support/models/codex.ts';
import { writeFiles } from '../support/sandbox.ts';
import { inShop, lastContext } from '../support/shop.ts';
import {
  addProfile,
  answered,
  expect,
  headersOf,
  SUBSCRIBER,
  sleepPastReset,
  subscriptionLimit,
  test,
  WAIT,
} from './support.ts';

const KEY = 'glm-4f9a1c7e2b8d.Qx7Lm2Vz';

test("a profile replaces every credential of the default's, keeps the conversation, and never shows its key", async ({
  stoppedBot: bot,
  sandbox,
  chat,
  claude,
  other,
}) => {
  const env = {
    ANTHROPIC_BASE_URL: claude.url,
    ANTHROPIC_AUTH_TOKEN: 'own-token',
    ANTHROPIC_CUSTOM_HEADERS: 'x-a: own-a',
  };
  writeFiles(sandbox.home, {
    '.claude/settings.json': JSON.stringify({ env, model: 'own-model', apiKeyHelper: 'echo own-helper' }),
    '.claude/.credentials.json': JSON.stringify({
      claudeAiOauth: { accessToken: 'own-login', expiresAt: Date.now() + 1e9, scopes: ['user:inference'] },
    }),
  });
  await bot.start();
  await inShop(bot, chat);
  const added = await bot.cli(['profile', 'add', 'GLM', '--base-url', other.url, '--model', 'glm-5'], { input: KEY });
  expect(added.exitCode).toBe(0);
  expect(statSync(join(sandbox.stateDir, 'profiles/glm.env')).mode & 0o777).toBe(0o600);
  addProfile(sandbox, 'kimi', { ANTHROPIC_BASE_URL: other.url, ANTHROPIC_API_KEY: 'kimi-7d3e9a1b5c2f8e4a6b0d' });

  await chat.ask('/mode bypass', '模式已设为');
  await chat.turn('@@tool Bash {"command":"sleep 600","run_in_background":true} ;; @@say the word is walnut');
  await chat.ask('/profile glm', /已切换到账号 glm.*1 项后台任务/s);
  await chat.turn('@@bash env | grep ANTHROPIC_AUTH', 'ANTHROPIC_AUTH_TOKEN=[secret]');
  await chat.waitFor('后台任务随之结束');
  expect(lastContext(other)).toContain('walnut');
  expect(new Set(other.requests.flatMap(({ body }) => body.model ?? []))).toEqual(new Set(['glm-5']));
  await chat.ask('/status', /账号.*glm.*模型.*glm-5/s);
  expect((await sandbox.run('ps', ['-eww', '-o', 'args'])).stdout).not.toContain(KEY);

  await chat.ask('/profile kimi', '已切换');
  await chat.turn('on kimi', 'ECHO: on kimi');
  expect(other.requests.at(-1).headers['x-api-key']).toBe('kimi-7d3e9a1b5c2f8e4a6b0d');
  expect(other.requests.at(-1).body.model).toMatch(/^claude-/);
  expect((await bot.cli(['profile', 'remove', 'kimi'])).exitCode).toBe(0);
  await bot.restart();
  await chat.ask('without it', { tone: 'failed', text: '已被删除' });

  await chat.ask('/profile default', '已切换');
  await chat.turn('back again', 'ECHO: back again');
  expect(lastContext(claude)).toContain('on kimi');
  expect(claude.requests.findLast(({ kind }) => kind === 'main').body.model).toBe('own-model');
  expect(headersOf(other)).toContain(`Bearer ${KEY}`);
  expect(headersOf(other)).not.toMatch(/own-|dummy/);
  expect(headersOf(claude)).not.toMatch(/glm-4f|kimi-7d/);
  await chat.ask(`/profile ${KEY}`, '没有叫这个名字');
  const shown = [added.all, (await bot.cli(['profile', 'list'])).all, ...bot.log, JSON.stringify(chat.messages())];
  expect(shown.join('\n')).not.toContain(KEY);
});

test('at a limit the card offers another profile, and only LARKMUX_FALLBACK moves on and back unasked', async ({
  stoppedBot: bot,
  sandbox,
  chat,
  claude,
  other,
}) => {
  addProfile(sandbox, 'glm', { ANTHROPIC_BASE_URL: other.url, ANTHROPIC_AUTH_TOKEN: KEY, ANTHROPIC_MODEL: 'glm-5' });
  await bot.start(SUBSCRIBER);
  await inShop(bot, chat);
  let resetsAt = Date.now() + 3600_000;
  claude.refuse = () => Date.now() < resetsAt && subscriptionLimit(resetsAt);
  const card = await chat.ask('one', WAIT);
  expect(other.requests).toEqual([]);
  await chat.click(card, '改用 glm');
  await chat.next({ tone: 'done', text: 'ECHO: one' });
  resetsAt = 0;
  await chat.ask('/profile default', '已切换');
  await chat.turn('two', 'ECHO: two');

  addProfile(sandbox, 'unpaid', { ANTHROPIC_BASE_URL: other.url, ANTHROPIC_AUTH_TOKEN: 'unpaid-key' });
  addProfile(sandbox, 'revoked', { ANTHROPIC_BASE_URL: other.url, ANTHROPIC_AUTH_TOKEN: 'revoked-key' });
  const refusals = {
    'Bearer unpaid-key': { status: 402, message: 'Insufficient Balance' },
    'Bearer revoked-key': { status: 401, message: 'Invalid API key' },
  };
  other.refuse = ({ headers }) => refusals[headers.authorization];
  await bot.restart({ LARKMUX_FALLBACK: 'unpaid, revoked, glm', CLAUDE_CODE_MAX_RETRIES: '0' });
  resetsAt = Date.now() + 3600_000;
  await chat.turn('three', 'ECHO: three');
  await chat.next(/unpaid 用不了.*Insufficient Balance/s);
  await chat.next(/revoked 用不了.*Invalid API key/s);
  await chat.next(/已改用 glm.*hit your limit/s);
  await chat.ask('/status', /glm（default 的额度用完了.*glm-5/s);
  resetsAt = 0;
  await sleepPastReset(bot, sandbox);
  await chat.turn('four', 'ECHO: four');
  await chat.next('已换回 default');
  expect([answered(claude), answered(other)]).toEqual([
    ['two', 'four'],
    ['one', 'three'],
  ]);
  expect(headersOf(other)).not.toContain('dummy');
});

test('a second login keeps the conversation, and an agent that cannot is given a summary', async ({
  stoppedBot: bot,
  sandbox,
  chat,
  other,
}) => {
  await bot.project('shop');
  const folder = writeFiles(join(sandbox.home, 'second'), {
    '.claude.json': readFileSync(join(sandbox.home, '.claude.json')),
    'settings.json': JSON.stringify({ env: { ANTHROPIC_BASE_URL: other.url, ANTHROPIC_AUTH_TOKEN: 'second-token' } }),
  });
  addProfile(sandbox, 'second', { CLAUDE_CONFIG_DIR: '~/second' });
  await bot.start();
  await chat.ask('/project shop', /shop/);
  await chat.turn('the word is walnut', 'ECHO');
  await chat.ask('/profile second', '已切换');
  await chat.turn('which word?', 'ECHO');
  expect(answered(other)).toEqual(['which word?']);
  expect(lastContext(other)).toContain('walnut');
  expect(headersOf(other)).not.toContain('dummy');

  await chat.ask('/close', '已');
  await sandbox.run('rm', ['-r', join(folder, 'projects'), join(sandbox.home, '.claude/projects')]);
  addProfile(sandbox, 'glm', { ANTHROPIC_BASE_URL: other.url, ANTHROPIC_AUTH_TOKEN: KEY });
  await chat.ask('/profile glm', '已切换');
  await chat.turn('and now?', 'ECHO');
  await chat.next('没能带过来');
  await chat.turn('and after that?', 'ECHO');
  expect(answered(other).slice(1)).toEqual([
    expect.stringMatching(/^and now\?.*walnut.*which word/s),
    'and after that?',
  ]);
});

test('Codex takes its conversation to a profile and back, and reports its model and quota', async ({
  stoppedBot: bot,
  sandbox,
  chat,
  codex,
  onTestFinished,
}) => {
  const relay = await startCodexModel();
  onTestFinished(() => relay.close());
  addProfile(sandbox, 'relay', { OPENAI_BASE_URL: relay.url, OPENAI_API_KEY: KEY, OPENAI_MODEL: 'relay-model' });
  await bot.start({ LARKMUX_AGENT: 'codex' });
  await inShop(bot, chat);
  await chat.turn('the word is walnut', 'ECHO');
  const lastOf = (model) => model.requests.findLast(({ side }) => !side).body;
  const usual = lastOf(codex).model;
  await chat.ask('/status', usual);
  await chat.ask('/profile relay', '已切换');
  await chat.turn('and hazel', 'ECHO');
  expect(JSON.stringify(lastOf(relay).input)).toContain('walnut');
  expect(lastOf(relay).model).toBe('relay-model');

  await chat.ask('/profile default', '已切换');
  await chat.turn('which words?', 'ECHO');
  expect(JSON.stringify(lastOf(codex).input)).toContain('hazel');
  expect(lastOf(codex).model).toBe(usual);
  await chat.ask('/status', usual);
  expect(headersOf(relay)).not.toContain('dummy');
  expect(headersOf(codex)).not.toContain(KEY);

  const headers = { 'x-codex-primary-used-percent': '100', 'x-codex-primary-window-minutes': '300' };
  codex.refuse = () => ({ error: { type: 'usage_limit_reached' }, headers });
  await chat.ask('more', WAIT);
  await chat.ask('/usage', /按人.*输入 3\d\d.*按项目.*shop.*5 小时额度剩余 0%/s);

  // A second login has a folder of its own, to which the conversation is taken along.
  const settings = readFileSync(join(sandbox.home, '.codex/config.toml'), 'utf8').replace(codex.url, relay.url);
  const folder = writeFiles(join(sandbox.home, 'second'), { 'config.toml': settings });
  addProfile(sandbox, 'second', { CODEX_HOME: folder, OPENAI_MODEL: 'second-model' });
  await chat.ask('/profile second', '已切换');
  await chat.next({ tone: 'done', text: 'ECHO' });
  expect(JSON.stringify(lastOf(relay).input)).toMatch(/walnut.*which words/);
  codex.refuse = undefined;
  await chat.turn('and pecan', 'ECHO: and pecan');
  await chat.ask('/profile default', '已切换');
  await chat.turn('all the words?', 'ECHO: all');
  expect(JSON.stringify(lastOf(codex).input)).toMatch(/walnut.*pecan/);
  expect([lastOf(relay).model, lastOf(codex).model]).toEqual(['second-model', usual]);
  expect(chat.messages('没能带过来')).toEqual([]);
});

test('the doctor tries each profile, and says what is wrong without showing a key', async ({
  stoppedBot: bot,
  sandbox,
  other,
}) => {
  const at = (key) => ({ ANTHROPIC_BASE_URL: other.url, ANTHROPIC_AUTH_TOKEN: key });
  addProfile(sandbox, 'good', at(KEY));
  addProfile(sandbox, 'refused', at('expired-key'));
  addProfile(sandbox, 'keyless', { ANTHROPIC_BASE_URL: other.url });
  other.refuse = ({ headers }) => !headers.authorization.includes(KEY) && { status: 401, message: 'No: expired-key' };
  const env = { LARKMUX_FALLBACK: 'good, absent', LARKMUX_AGENTS: 'codex', LARKMUX_LANG: 'en' };
  const { all, exitCode } = await bot.cli(['doctor'], { env });
  expect(all).toMatch(/good.*accepts the key.*keyless.*no key.*refused.*refuses the key.*profile add absent/s);
  expect(all).not.toMatch(/expired-key|glm-4f/);
  expect(exitCode).toBe(1);

  const keyWithoutAddress = await bot.cli(['profile', 'add', 'lost'], { input: KEY });
  expect([keyWithoutAddress.exitCode, keyWithoutAddress.all]).toEqual([2, expect.stringContaining('--base-url')]);
  expect((await bot.cli(['profile', 'add', '../up'], { input: KEY })).exitCode).toBe(2);
});
