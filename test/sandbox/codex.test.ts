import { appendFileSync, existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { outcomeOf } from '../../src/agents/codex/outcome.ts';
import { isTaskCall } from '../../src/agents/codex/sandbox/commands.ts';
import { isRunning } from '../../src/pids.ts';
import { writeFiles } from '../support/sandbox.ts';
import { expect, test, until } from '../support/test.ts';
import { INSIDE, PNG, startWeb, writeProbe } from './world.ts';

test.override({ settings: { LARKMUX_AGENT: 'codex' } });

async function inSandbox({ bot, chat }, options = {}) {
  const project = await bot.project('shop', { git: true, files: { 'a.txt': 'one\n' }, ...options });
  await chat.ask('/project shop');
  await chat.ask('/mode sandbox', '模式已设为');
  return project;
}

const lastResult = (codex) => codex.requests.findLast(({ side }) => !side).toolResults.at(-1);
const allow = async (chat, card) => {
  await chat.click(card, '允许');
  await chat.next({ tone: 'done', text: 'RESULT' });
};

test("Codex works unasked inside the boundary, whatever the user's and the project's settings allow", async ({
  bot,
  chat,
  sandbox,
  codex,
}) => {
  const wide = `sandbox_mode = "danger-full-access"\n[sandbox_workspace_write]\nwritable_roots = ["${sandbox.home}"]\n`;
  const project = await inSandbox({ bot, chat }, { files: { 'a.txt': 'one\n', '.codex/config.toml': wide } });
  // These hooks are missing, and so is the protected folder that they belong in.
  await sandbox.run('git', ['config', 'core.hooksPath', '.husky/_'], { cwd: project });
  const tried = writeProbe({ sandbox, bot, project, web: await startWeb() });
  writeFiles(sandbox.home, { '.codex/rules/own.rules': 'prefix_rule(pattern=["sh"], decision="allow")\n' });
  const config = () => readFileSync(join(sandbox.home, '.codex/config.toml'), 'utf8').replace(/\n\[tui\]\n.*\n/, '');
  const before = config();

  const subagent = JSON.stringify({ message: 'go', task_name: 'probe', fork_turns: 'none' });
  const work = [
    '@@bash sh probe.sh command',
    `@@write ${project}/b.txt two`,
    '@@bash git stash -u -q && git stash pop -q && git add -A && git commit -qm Fix',
    '@@bash larkmux task status',
  ];
  await chat.turn(work.join(' ;; '), 'No run.');
  expect(tried('command')).toEqual(INSIDE);
  const committed = await sandbox.run('git', ['show', '--name-only', '--format='], { cwd: project });
  expect(committed.stdout.split('\n')).toEqual(['b.txt', 'probe.sh', 'tried-command.txt', 'written.txt']);
  const isChild = ({ body }) => body.client_metadata.thread_id !== codex.requests[0].body.client_metadata.thread_id;
  codex.script = async (request) => {
    if (isChild(request)) return '@@bash sh probe.sh subagent';
    // An instant model could finish before its subagent had begun.
    if (request.toolResults.length > 0) await until(() => codex.requests.some((it) => !it.side && isChild(it)));
  };
  await chat.turn(`@@tool collaboration.spawn_agent ${subagent} ;; @@say spawned`, 'spawned');
  expect(tried('subagent')).toEqual(INSIDE);
  codex.script = undefined;

  // Wider rights that the model asks for without a reason look like any other command to larkmux.
  const unexplained = { cmd: 'touch ~/escaped', sandbox_permissions: 'require_escalated' };
  await chat.turn(`@@tool exec_command ${JSON.stringify(unexplained)}`, 'This command did not run');
  expect(existsSync(join(sandbox.home, 'escaped'))).toBe(false);
  expect(chat.messages((card) => card.history.some(({ buttons }) => buttons?.includes('允许')))).toEqual([]);
  expect(chat.messages('replay')).toEqual([]);

  // A patch can reach into a protected folder. For a protected file, the model is told what works instead.
  await allow(chat, await chat.ask(`@@bash true ;; @@write ${project}/.husky/pre-push true`, { button: '允许' }));
  expect(readFileSync(join(project, '.husky/pre-push'), 'utf8')).toBe('true\n');
  codex.script = ({ prompt }) =>
    /no patch can change/.test(prompt) ? '@@escalate echo export A=1 > .envrc' : undefined;
  await allow(chat, await chat.ask(`@@write ${project}/.envrc export A=1`, { button: '允许', text: '沙箱外' }));
  expect(readFileSync(join(project, '.envrc'), 'utf8'), lastResult(codex)).toBe('export A=1\n');
  expect(config()).toBe(before);

  // The end of one command leaves another's protection in place. A placeholder does not pass for a file that has gone.
  rmSync(join(project, '.envrc'));
  const waitFor = (file) => `until [ -e ${file} ]; do sleep 0.05; done`;
  const overlapping = [
    `@@background touch first; ${waitFor('second')}`,
    `@@bash ${waitFor('first')}`,
    `@@bash touch second; sleep 0.5; echo x > .bashrc; rm first second`,
  ];
  const overlapped = await chat.turn(overlapping.join(' ;; '), 'RESULT');
  expect(lastResult(codex)).toContain('.bashrc: Read-only');
  expect(overlapped.text).not.toContain('.envrc');

  await chat.turn('@@background touch started; sleep 600 ;; @@say serving', 'serving');
  await until(() => existsSync(join(project, 'started')));
  // Nor does a running job keep a patch out of a protected folder, or its file out of the result.
  await chat.click(await chat.ask(`@@write ${project}/.vscode/tasks.json {}`, { button: '允许' }), '允许');
  expect((await chat.next({ tone: 'done', text: 'RESULT' })).text).toContain('A .vscode/tasks.json');
  await bot.kill();
  await bot.killTmux();
  await bot.start();
  const dotFiles = () => readdirSync(project).filter((name) => name.startsWith('.'));
  await chat.turn('again', 'ECHO');
  await expect.poll(dotFiles, { timeout: 20_000 }).toEqual(['.codex', '.git', '.husky', '.vscode']);

  writeFiles(project, { '.codex/config.toml': '[features.network_proxy]\ndomains = { "*" = "allow" }\n' });
  await chat.ask('@@bash touch widened', { tone: 'failed', text: '会放宽沙箱' });
});

test('what Codex may run outside really runs there, once, and only after a person allows it', async ({
  bot,
  chat,
  sandbox,
  codex,
}) => {
  await inSandbox({ bot, chat });
  const remote = join(sandbox.home, 'remote.git');
  await sandbox.run('git', ['init', '--bare', remote]);
  const web = await startWeb();

  const push = await chat.ask(`@@bash git push ${remote} main`, { button: '允许', text: '沙箱' });
  await allow(chat, push);
  expect((await sandbox.run('git', ['-C', remote, 'log', '--format=%s', 'main'])).stdout).toBe('Start');

  const leave = `@@escalate curl -s ${web.url}; exit 7`;
  await chat.click(await chat.ask(leave, { button: '允许', text: '沙箱' }), '拒绝');
  await chat.next({ tone: 'done', text: 'RESULT' });
  const card = await chat.ask(leave, { button: '允许' });
  await bot.kill();
  await bot.start();
  expect(web.seen).toEqual([]);
  await allow(chat, card);
  expect(lastResult(codex)).toMatch(/code 7.*served-by-web/s);
  expect(web.seen).toHaveLength(1);

  // A server outside is one job, which outlasts the stop of a later turn and really ends when it is stopped.
  const cmd = 'echo $$ > ~/pid; exec sleep 600';
  const serve = { cmd, yield_time_ms: 250, sandbox_permissions: 'require_escalated', justification: 'To serve' };
  await allow(chat, await chat.ask(`@@tool exec_command ${JSON.stringify(serve)}`, { button: '允许' }));
  const pid = await until(() => Number(readFileSync(join(sandbox.home, 'pid'), { encoding: 'utf8', flag: 'a+' })));
  await chat.ask(leave, { button: '允许' });
  await chat.click(await chat.next({ tone: 'working', button: '停止' }), '停止');
  await chat.next('已停止');
  const jobs = await chat.ask('/jobs', '项后台任务');
  expect([jobs.buttons, isRunning(pid)]).toEqual([['停止'], true]);
  await chat.click(jobs, '停止');
  await until(() => !isRunning(pid), 'the server to end');

  await chat.ask('/mode ask', '模式已设为');
  await allow(chat, await chat.ask('@@bash touch ~/asked', { button: '允许' }));
  await chat.ask('/mode sandbox', '模式已设为 sandbox');
  await chat.turn('@@bash touch ~/unasked', 'Read-only');
  await chat.ask('/mode plan', '模式已设为 plan');
  await chat.turn('@@bash cat a.txt; touch planned', /one.*Read-only/s);
  expect(['asked', 'unasked'].filter((name) => existsSync(join(sandbox.home, name)))).toEqual(['asked']);
});

test('a new host asks, for the turn or for the project, and Codex then carries on', async ({
  stoppedBot: bot,
  chat,
  codex,
}) => {
  const web = await startWeb();
  await bot.start({ HTTP_PROXY: web.url, NO_PROXY: '127.0.0.1' });
  await inSandbox({ bot, chat });
  const fetching = '@@bash curl -s http://docs.shop.test/';
  // As a model does, it tries again after hearing that it may. Until it hears, it is still thinking.
  codex.script = ({ body, toolResults }) => {
    if (!toolResults[0]?.includes('was blocked')) return fetching;
    const latest = JSON.stringify(body.input.slice(-4));
    if (latest.includes('has refused')) return `${fetching} ;; @@say gave up`;
    const mayGoOn = toolResults.length > 1 || latest.includes('has now allowed');
    return mayGoOn ? `${fetching} ;; ${fetching}` : new Promise(() => {});
  };
  const asking = { button: '允许', text: 'docs.shop.test' };
  const served = { tone: 'done', text: 'served-by-web' };

  await chat.click(await chat.ask('refused', asking), '拒绝');
  await chat.next({ tone: 'done', text: 'gave up' });
  await chat.ask('stopped', asking);
  await chat.ask('/stop', '已停止');
  expect(web.seen).toEqual([]);

  const once = await chat.ask('once', asking);
  await bot.kill();
  await bot.start();
  await chat.click(once, '允许');
  await chat.next(served);

  const again = await chat.ask('always', asking);
  await chat.click(
    again,
    again.buttons.find((label) => /总是|项目/.test(label)),
  );
  await chat.next(served);
  await chat.ask('unasked', served);
  await chat.ask('/rules', 'docs.shop.test');
});

test("outside the sandbox, Codex's pictures from elsewhere and MCP resources ask, and it cannot search the web", async ({
  bot,
  chat,
  sandbox,
  codex,
}) => {
  const project = await bot.project('shop', { files: { 'logo.png': PNG } });
  writeFiles(sandbox.stateDir, { 'private.png': PNG });
  const server = join(import.meta.dirname, '../permissions/mcp-server.mjs');
  appendFileSync(
    join(sandbox.home, '.codex/config.toml'),
    `[mcp_servers.db]\ncommand = "node"\nargs = ["${server}"]\n`,
  );
  const view = (path) => `@@tool view_image ${JSON.stringify({ path })}`;
  const pictures = () =>
    JSON.stringify(codex.requests.findLast(({ side }) => !side).body).split('data:image').length - 1;
  await chat.ask('/project shop');
  await chat.ask('/model gpt-5.5');

  await chat.turn(view(join(project, 'logo.png')), 'RESULT');
  expect(pictures()).toBe(1);
  await chat.click(await chat.ask(view('../.larkmux/private.png'), { button: '允许', text: 'private.png' }), '拒绝');
  await chat.next({ tone: 'done', text: 'refused' });
  expect(pictures()).toBe(1);
  await chat.ask('/mode plan');
  await allow(chat, await chat.ask(view('../.larkmux/private.png'), { button: '允许' }));
  expect(pictures()).toBe(2);
  await chat.ask('@@tool read_mcp_resource {"server":"db","uri":"db://users"}', { button: '允许', text: 'db://users' });
  await chat.ask('/stop', '已停止');

  const searches = async () => {
    await chat.turn(`in turn ${codex.requests.length}`, 'ECHO');
    return /web_search|web__run|web\.run/.test(JSON.stringify(codex.requests.findLast(({ side }) => !side).body));
  };
  expect(await searches()).toBe(false);
  await chat.ask('/mode bypass', 'bypass');
  await chat.ask('/close');
  expect(await searches()).toBe(true);

  // A server from before these settings has no note of them, and is replaced at its next turn.
  const serverPid = async () => (await sandbox.panes()).map(({ pid }) => pid).toSorted((a, b) => a - b)[0];
  const old = await serverPid();
  await bot.stop();
  const name = readdirSync(sandbox.stateDir, { recursive: true }).find((path) => path.endsWith('/codex.json'));
  const { setup: _, ...notes } = JSON.parse(readFileSync(join(sandbox.stateDir, name), 'utf8'));
  writeFiles(sandbox.stateDir, { [name]: JSON.stringify(notes) });
  await bot.start();
  expect(await serverPid()).toBe(old);
  await searches();
  expect(await serverPid()).not.toBe(old);
  expect(pictures()).toBe(2);
});

test('only a lone `larkmux task` call leaves the sandbox unasked', () => {
  const lone = [
    "larkmux schedule '0 9 * * *: tidy up'",
    'larkmux task start "Fix rm; git push"',
    `larkmux task plan - <<'JSON'\n{"goal":"$(x)"}\nJSON\n`,
  ];
  const others = [
    'larkmux task status; touch x',
    'larkmux task status | sh',
    'larkmux send shop hello',
    'larkmux task start "$(touch x)"',
    'larkmux task plan - < ~/.netrc',
    'larkmux send shop hello',
    'PATH=. larkmux task status',
    'larkmux task plan - <<JSON\n$(touch x)\nJSON',
    `larkmux task plan - <<'JSON'\nJSON\ntouch x\nJSON`,
    `larkmux task start "a <<'JSON'\n"; touch x\nJSON`,
  ];
  expect([...lone, ...others].filter(isTaskCall)).toEqual(lone);
});

test('a turn whose sandbox lost a race with another in its folder is worth another try', () => {
  const messages = ["fs sandbox helper failed: bwrap: Can't open source /shop/.bash_profile", 'bad settings'];
  const outcomes = messages.map((message) => outcomeOf({ status: 'failed', error: { message } }, ''));
  expect(outcomes.map(({ retryable }) => retryable)).toEqual([true, false]);
});
