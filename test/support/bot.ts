import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { signal } from './processes.ts';
import { makeProject } from './projects.ts';
import { until } from './until.ts';

/**
 * A test's bot lives for seconds, and would spend about a fifth of its work on keeping its memory small and on optimising
 * code that soon ends. The benchmark and the soak run it without these.
 */
const NODE_FLAGS = process.env.VITEST
  ? ['--initial-heap-size=128', '--min-semi-space-size=4', '--no-memory-reducer', '--no-opt', '--single-threaded']
  : [];

/** The built program, run as a user runs it. Without `feishu` it has only its local chat. */
export function createBot({ program, sandbox, feishu = undefined, settings = {} }) {
  let child = null;
  let exited = Promise.resolve();

  const bot = {
    program,
    /** The environment of the next start, and of `cli`. An undefined value leaves a setting out. */
    env: {
      ...sandbox.env,
      ...(feishu && { FEISHU_APP_ID: feishu.appId, FEISHU_APP_SECRET: feishu.appSecret, FEISHU_DOMAIN: feishu.url }),
      LARKMUX_OWNERS: 'ou_alice',
      LARKMUX_PORT: '0',
      ...settings,
    },
    /** The HTTP server's origin, such as http://127.0.0.1:41234. */
    url: '',
    /** What the latest start printed. */
    stdout: '',
    /** The log lines of every start. */
    log: [],
    starts: 0,

    get pid() {
      return child?.pid;
    },
    get running() {
      return Boolean(child) && child.exitCode === null && child.signalCode === null;
    },

    /** Resolves once it listens and has reached Feishu. The settings hold for later starts too. */
    async start(overrides = {}, { connect = true } = {}) {
      if (bot.running) throw new Error('The bot is already running: use restart(settings), or the stoppedBot fixture.');
      Object.assign(bot.env, overrides);
      Object.assign(bot, { stdout: '', starts: bot.starts + 1 });
      const options = { cwd: sandbox.root, env: bot.env, stdio: ['ignore', 'pipe', 'pipe'] };
      child = spawn(process.execPath, [...NODE_FLAGS, program, 'start'], options);
      exited = once(child, 'close');
      child.stdout.setEncoding('utf8').on('data', (text) => {
        bot.stdout += text;
      });
      createInterface(child.stderr).on('line', (line) => bot.log.push(line));

      bot.url = await whileRunning(() => /http:\/\/127\.0\.0\.1:\d+(?=\D)/.exec(bot.stdout)?.[0], 'its address');
      if (!feishu || !bot.env.FEISHU_APP_ID || !connect) return;
      if (bot.env.FEISHU_TRANSPORT === 'webhook') feishu.useWebhook(`${bot.url}/feishu/events`);
      else await whileRunning(() => feishu.connections > 0, 'its connection to Feishu');
    },

    kill: () => end('SIGKILL'),
    /** Resolves with the exit code. */
    stop: () => end('SIGTERM'),

    async restart(overrides = {}) {
      await bot.stop();
      await bot.start(overrides);
    },

    /** Runs `larkmux <args>`; a failure is a result (`exitCode`, `stdout`, `stderr`, `all`), not an error. */
    cli: (args, { env, ...options } = {}) =>
      sandbox.run(process.execPath, [program, ...args], {
        reject: false,
        all: true,
        ...options,
        env: { ...bot.env, ...env },
      }),

    tmux: sandbox.tmux,
    project: (name, options) => makeProject(sandbox, name, options),

    /** The process in a session's first live pane, once there is one. */
    async panePid(session = undefined) {
      const live = async () => (await sandbox.panes()).find((p) => !p.dead && (!session || p.session === session));
      return (await until(live, `a live pane in ${session ?? 'tmux'}`)).pid;
    },

    /** Ends the tmux server as a crash would; false when none was running. */
    async killTmux() {
      const pid = Number(await sandbox.tmux(['display-message', '-p', '#{pid}']));
      return pid > 0 && signal(pid);
    },
  };

  function whileRunning(probe, what) {
    return until(async () => {
      if (bot.running) return probe();
      await exited;
      throw new Error(`The bot exited (${child.exitCode ?? child.signalCode}):\n${bot.log.slice(-20).join('\n')}`);
    }, `the bot to show ${what}`);
  }

  async function end(name) {
    if (!bot.running) return child?.exitCode;
    child.kill(name);
    await until(() => !bot.running, `the bot to exit on ${name}`);
    // Or the next start would mistake this connection for its own.
    feishu?.dropConnections();
    return child.exitCode;
  }

  return bot;
}
