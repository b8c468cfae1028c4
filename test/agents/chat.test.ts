import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { useGemini } from '../support/models/gemini.ts';
import { processesIn, signal } from '../support/processes.ts';
import { inShop } from '../support/shop.ts';
import { describe, expect, test, until } from '../support/test.ts';

const read = (...path) => (existsSync(join(...path)) ? readFileSync(join(...path), 'utf8') : undefined);
const LONG_COMMAND = `sh -c 'echo $$ > pid; exec sleep 600'`;

describe('Codex', () => {
  test.override({ settings: { LARKMUX_AGENT: 'codex' } });

  test('asks by card, is stopped from the chat, shows desk turns and leaves nothing behind', async ({
    bot,
    chat,
    sandbox,
  }) => {
    const project = await inShop(bot, chat);

    const patch = await chat.ask('@@write menu.txt oolong', { button: '允许' });
    expect(patch.text).toContain('+oolong');
    expect(read(project, 'menu.txt')).toBeUndefined();
    await chat.click(patch, '允许');
    expect((await chat.next({ tone: 'done', text: 'RESULT' })).text).toContain('menu.txt');
    expect(read(project, 'menu.txt')).toBe('oolong\n');

    await chat.click(await chat.ask('@@ask Which cup?', { button: 'Blue' }), 'Blue');
    await chat.next({ tone: 'done', text: /RESULT.*Blue/ });

    await chat.click(await chat.ask(`@@escalate ${LONG_COMMAND}`, { button: '允许' }), '允许');
    const pid = Number(await until(() => read(project, 'pid')));
    const terminalPid = () => bot.tmux(['display', '-p', '-t', 'gsd-shop:main', '#{pane_pid}']);
    const waiting = await until(terminalPid);
    await chat.say('/stop');
    await until(() => !processesIn(project).includes(pid), 'the command to end');
    await chat.turn('carry on', 'ECHO: carry on');

    // Nobody has looked yet, so the terminal program has not started, and the stop has left its pane alone.
    expect(await terminalPid()).toBe(waiting);
    expect((await sandbox.run('ps', ['-o', 'args=', '-p', processesIn(project).join()])).stdout).not.toMatch(
      /codex resume/,
    );
    // A second tmux session is the person's terminal.
    const attach = [process.execPath, bot.program, 'attach', 'shop'];
    await bot.tmux(['new-session', '-d', '-s', 'desk', '-e', `LARKMUX_HOME=${sandbox.workspace}`, ...attach]);

    // The terminal program lags behind the server: it is live and idle once it has drawn the end of a later turn.
    const onScreen = (text) =>
      until(async () => (await bot.tmux(['capture-pane', '-p', '-t', 'gsd-shop'])).match(text));
    await onScreen('ECHO: carry on');
    await chat.turn('ping', 'ECHO: ping');
    await onScreen(/ECHO: ping.*Worked/s);
    await bot.tmux(['set-buffer', 'from the desk', ';', 'paste-buffer', '-p', '-t', 'gsd-shop']);
    await bot.tmux(['send-keys', '-t', 'gsd-shop', 'Enter']);
    await chat.next({ tone: 'done', text: 'ECHO: from the desk' });
    await chat.ask('/clear');
    await chat.turn('still at the desk', 'ECHO: still at the desk');
    await until(async () => /ECHO: still at the desk/.test(await bot.tmux(['capture-pane', '-p', '-t', 'desk'])));

    await chat.say('/close');
    await until(() => processesIn(project).length === 0, 'every process to end');
  });

  test('outlives the bot, and comes back from a killed server or tmux in its sandbox', async ({ bot, chat, codex }) => {
    const project = await inShop(bot, chat);

    const card = await chat.ask('@@escalate echo once >> log', { button: '允许' });
    await bot.kill();
    await bot.start();
    await chat.click(card, '允许');
    await chat.next({ tone: 'done', text: 'RESULT' });
    expect(read(project, 'log')).toBe('once\n');
    expect(chat.messages({ button: '允许' })).toEqual([]);

    await chat.ask('/mode plan', 'plan');
    const killServer = async () =>
      signal(Number(await bot.tmux(['display', '-p', '-t', 'gsd-shop:server', '#{pane_pid}'])));
    for (const [name, kill] of Object.entries({ server: killServer, tmux: bot.killTmux })) {
      codex.script = () => '@@sleep 600000';
      await chat.say(`outlive the ${name}`);
      await until(() => codex.requests.some(({ prompt }) => prompt === `outlive the ${name}`));
      const before = processesIn(project);
      codex.script = () => `@@bash cat log; touch ${name} 2>&1`;
      await kill();
      await chat.next({ tone: 'done', text: new RegExp(`once\\s+touch: .*${name}.*: (Read-only|Operation not)`) });
      expect(read(project, name)).toBeUndefined();
      expect(processesIn(project).filter((pid) => before.includes(pid))).toEqual([]);
    }
  });
});

test('Gemini is chosen with /agent, asks by card, and ends with the bot', async ({
  stoppedBot: bot,
  chat,
  sandbox,
  onTestFinished,
}) => {
  onTestFinished((await useGemini(sandbox)).close);
  await bot.start({ ...sandbox.env, LARKMUX_AGENT: 'codex', LARKMUX_AGENTS: 'codex,gemini' });
  const project = await inShop(bot, chat);
  await chat.ask('/agent gemini', 'Gemini');

  const card = await chat.ask('@@bash echo brewed | tee pot', { button: '允许' });
  expect(card.text).toContain('Gemini');
  await chat.click(card, '允许');
  await chat.next({ tone: 'done', text: 'RESULT' });
  expect(read(project, 'pot')).toBe('brewed\n');

  await chat.click(await chat.ask(`@@bash ${LONG_COMMAND}`, { button: '允许' }), '允许');
  await until(() => read(project, 'pid'));
  await sandbox.tmux(['kill-server']);
  await bot.kill();
  await until(() => processesIn(project).length === 0, 'every process to end');
});
