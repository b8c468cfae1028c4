import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import { Composer } from '../../src/agents/claude/composer.ts';
import { Terminal } from '../../src/agents/claude/terminal.ts';
import { Tmux } from '../../src/tmux/tmux.ts';
import { REPO, writeFiles } from '../support/sandbox.ts';
import { until } from '../support/until.ts';
import { test } from './rig.ts';

test("sessions keep to their own names and environments, whatever the user's tmux and locale", async ({ rig }) => {
  const { home, env, tmuxSocket, stateDir } = rig.sandbox;
  writeFiles(home, { '.tmux.conf': 'new-session -d -s from-config' });
  const tmux = new Tmux(tmuxSocket, { ...env, LANG: 'C', TMUX: `${home}/other.sock,1,0`, STALE: 'stale' });
  const [long, short] = [{ session: 'gsd-商店-2' }, { session: 'gsd-商店' }];
  const program = (script) => ({ argv: ['sh', '-c', script], cwd: home, env: { PATH: env.PATH, KEY: "密钥 '$x" } });

  await tmux.open(long, program('echo "[$KEY][$STALE][$TMUX]"; exec cat'));
  expect(await until(() => tmux.capture(long))).toBe("[密钥 '$x][][]");
  expect(readdirSync(stateDir).filter((name) => name.startsWith('launch'))).toEqual([]);
  expect([await tmux.pane(short), await tmux.keys(short, ['x'])]).toEqual([undefined, false]);
  await tmux.kill(short.session);

  const pane = await tmux.open(short, program('exit 0'));
  await new Promise((gone) => tmux.watch(pane, gone));
  expect(await tmux.send(short, [{ paste: 'into a dead pane' }])).toBe(false);
  expect((await tmux.list()).map(({ session, dead }) => [session, dead])).toEqual([
    ['gsd-商店', true],
    ['gsd-商店-2', false],
  ]);
});

test('no key is pressed in a trust dialog during the moment in which Claude Code would take it back', async ({
  rig: { tmux, target, sandbox },
}) => {
  const dialog = join(REPO, 'test/fixtures/screens/claude/trust.txt');
  const script = `stty -icanon -echo; head -n 12 ${dialog}; head -c 1 > /dev/null
    when=$(ls settled); printf '\\033[2J\\033[Hpressed [%s]' "$when"; exec cat`;
  await tmux.open(target, { argv: ['sh', '-c', script], cwd: sandbox.home, env: sandbox.env });
  const terminal = new Terminal(tmux, target);
  await until(async () => (await terminal.read()).kind === 'trust', 'the dialog');
  setTimeout(() => writeFiles(sandbox.home, { settled: '' }), 150);
  await terminal.trust();
  await until(async () => (await tmux.capture(target)).includes('pressed'), 'the key');
  expect(await tmux.capture(target)).toContain('pressed [settled]');
});

test('a prompt that is stopped while its hooks run is erased, however late it comes back to the box', async ({
  rig: { tmux, target, sandbox },
}) => {
  // The screen shows no work yet. After Esc it stays empty until the test presses a key, and Ctrl-C empties it again.
  const script = `stty -icanon -echo -isig
    box() { printf '\\033[2J\\033[H%s\\n────\\n❯\u00a0%s\\n────\\n' "$1" "$2"; head -c 1 > /dev/null; }
    box started; box stopped; box returned 'slow to start'; box erased`;
  await tmux.open(target, { argv: ['sh', '-c', script], cwd: sandbox.home, env: sandbox.env });
  const terminal = new Terminal(tmux, target);
  await until(async () => (await terminal.read()).kind === 'box', 'the box');
  onTestFinished(() => void vi.useRealTimers());
  let looks = 0;
  function status() {
    // The clock stands still from the first look after Esc, and the prompt comes back only after the second.
    if (++looks === 1) vi.useFakeTimers({ toFake: ['Date'] });
    if (looks === 2) void terminal.press('x');
    return 'idle';
  }
  const tracker = { notes: { turn: { id: 'early', phase: 'working' } } };
  const composer = new Composer({ tracker, terminal, program: { status }, over: new AbortController().signal });
  expect(await composer.escape('early')).toBe(true);
  expect(await tmux.capture(target)).toContain('erased');
});

test('a key that a trust dialog takes late, and that was pressed again meanwhile, does not end on No', async ({
  rig: { tmux, target, sandbox },
}) => {
  // It shows the effect of the first key only once a second has come. Down wraps round, and End does not.
  const script = String.raw`
    const dialog = fs.readFileSync(process.argv[1], 'utf8').split('\n').slice(0, 12).join('\n');
    const draw = (text) => process.stdout.write('\x1b[2J\x1b[H' + text);
    let typed = '';
    process.stdin.setRawMode(true).on('data', (data) => {
      typed += data;
      const moves = typed.split('\x1b').slice(1);
      const isYes = moves.reduce((wasYes, key) => (key.startsWith('[B') ? !wasYes : true), false);
      if (typed.endsWith('\r')) draw(isYes ? 'chose Yes' : 'chose No');
      else if (moves.length > 1) draw(dialog.replace('❯ No', '  No').replace('  Yes', '❯ Yes'));
    });
    draw(dialog);`;
  const argv = [process.execPath, '-e', script, join(REPO, 'test/fixtures/screens/claude/trust.txt')];
  await tmux.open(target, { argv, cwd: sandbox.home, env: sandbox.env });
  const terminal = new Terminal(tmux, target);
  await until(async () => (await terminal.read()).kind === 'trust', 'the dialog');
  await terminal.trust();
  await expect.poll(() => tmux.capture(target)).toBe('chose Yes');
});

test('a new command is not used in the second after a reload, in which Claude Code does not know it yet', async ({
  rig: { tmux, target, sandbox },
}) => {
  const script = `printf '────\\n❯\u00a0\\n────\\n'; exec cat`;
  await tmux.open(target, { argv: ['sh', '-c', script], cwd: sandbox.home, env: sandbox.env });
  const terminal = new Terminal(tmux, target);
  await until(async () => (await terminal.read()).kind === 'box', 'the box');
  const composer = new Composer({
    launch: { cwd: sandbox.home, env: sandbox.env },
    tracker: { notes: { ready: 1 }, state: { live: {} }, spool: { drain: () => true } },
    program: { status: () => 'idle', commandsLoaded: () => {} },
    terminal,
  });
  await expect(composer.reloadCommands('turn', AbortSignal.timeout(1000))).rejects.toThrow('aborted');
  await until(async () => (await tmux.capture(target)).includes('/reload-skills'), 'the reload');
});
