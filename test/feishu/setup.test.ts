import { once } from 'node:events';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { defaultHttpInstance } from '@larksuiteoapi/node-sdk';
import axios from 'axios';
import { parse } from 'dotenv';
import { vi } from 'vitest';
import { runSetup } from '../../src/cli/setup.ts';
import { writeFiles } from '../support/sandbox.ts';
import { describe, expect, test } from '../support/test.ts';

const unset = { FEISHU_APP_ID: undefined, FEISHU_APP_SECRET: undefined, FEISHU_DOMAIN: undefined };

test('an existing app is checked, saved privately over broken settings, and then works', async ({
  stoppedBot: bot,
  chat,
  feishu,
  sandbox,
}) => {
  Object.assign(bot.env, unset);
  const path = join(sandbox.stateDir, 'settings.env');
  const setup = (input) => bot.cli(['setup', '--existing', '--domain', feishu.url], { input });
  expect(await setup(`${feishu.appId}\nwrong\n`)).toMatchObject({ exitCode: 1, all: expect.stringContaining('10014') });
  expect(await setup(`${feishu.appSecret}\nswapped\n`)).toMatchObject({
    exitCode: 2,
    all: expect.not.stringContaining(feishu.appSecret),
  });
  expect(existsSync(path)).toBe(false);

  await writeFiles(sandbox.stateDir, {
    'settings.env': '\ufeff# mine\r\nexport FEISHU_APP_ID=oops\r\nLARKMUX_LANG=en',
  });
  const done = await setup(` ${feishu.appId} \r\n"${feishu.appSecret}"`);
  expect(done).toMatchObject({ exitCode: 0, all: expect.not.stringContaining(feishu.appSecret) });
  expect(statSync(path).mode & 0o777).toBe(0o600);
  expect(readFileSync(path, 'utf8')).toMatch(/^# mine\nLARKMUX_LANG=en\nFEISHU_APP_ID='cli_/);
  await bot.start();
  await feishu.connected();
  await chat.ask('/help', '/status');
});

describe('with few scopes', () => {
  test.override({ feishuOptions: { scopes: ['im:message', 'im:message.group_at_msg:readonly', 'im:chat:readonly'] } });

  test('scanning creates the app, makes an owner and names the scopes that were not granted', async ({
    feishu,
    sandbox,
    onTestFinished,
  }) => {
    const answers = [
      ...[{ verification_uri_complete: 'https://scan.invalid/a', interval: 0.01 }, { error: 'access_denied' }],
      ...[{ verification_uri_complete: 'https://scan.invalid/b', interval: 0.01 }, { error: 'authorization_pending' }],
      {
        client_id: feishu.appId,
        client_secret: feishu.appSecret,
        user_info: { open_id: 'ou_carol', tenant_brand: 'feishu' },
      },
    ];
    const accounts = createServer((_, response) => response.end(JSON.stringify(answers.shift()))).listen(
      0,
      '127.0.0.1',
    );
    await once(accounts, 'listening');
    // Scanning always uses Feishu's own hosts, so every request is pointed at the stand-ins.
    defaultHttpInstance.interceptors.request.use((request) => ({
      ...request,
      url: `http://127.0.0.1:${accounts.address().port}`,
    }));
    axios.interceptors.request.use((request) => ({ ...request, baseURL: feishu.url }));
    const printed = vi.spyOn(console, 'log').mockImplementation(() => {});
    onTestFinished(() => {
      printed.mockRestore();
      accounts.close();
    });
    await writeFiles(sandbox.stateDir, { 'settings.env': 'LARKMUX_OWNERS=ou_alice\nFEISHU_DOMAIN=nowhere\n' });
    const scan = () => runSetup({}, { ...sandbox.env, FEISHU_APP_SECRET: 'left over' }, sandbox.root);

    await expect(scan()).rejects.toThrow('access_denied');
    await scan();
    expect(parse(readFileSync(join(sandbox.stateDir, 'settings.env')))).toEqual({
      FEISHU_APP_ID: feishu.appId,
      FEISHU_APP_SECRET: feishu.appSecret,
      FEISHU_DOMAIN: 'feishu',
      LARKMUX_OWNERS: 'ou_alice,ou_carol',
    });
    const output = printed.mock.calls.join('\n');
    expect(output).toMatch(/█.*scan\.invalid\/b\?.*addons=.*remove FEISHU_APP_SECRET there/s);
    expect(output.match(/(?<=lacks the scope )\S+(?=\.)/g)).toEqual([
      'im:message.p2p_msg:readonly',
      'im:message.group_msg',
      'im:resource',
      'docx:document:readonly',
      'docs:document.media:download',
      'wiki:node:read',
      'speech_to_text:speech',
    ]);
  });
});
