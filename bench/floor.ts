// The same agent programs with next to nothing around them: the time that no bot can save.
import { spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { makeProject } from '../test/support/projects.ts';
import { PATIENCE_MS } from '../test/support/until.ts';
import type { AgentName, Sandbox } from './stage.ts';

export interface Floor {
  /** Where it works. */
  folder: string;
  /** Resolves when the agent has answered. */
  turn(prompt: string): Promise<unknown>;
  close(): void;
}

/** Where the agent's commands run. Either way it asks nobody. */
export type Commands = 'unconfined' | 'sandboxed';

/** Enough for the longest turn that is measured. */
export const LONG_MS = 900_000;

const next = (events: EventEmitter, name: string, timeoutMs = PATIENCE_MS): Promise<unknown[]> =>
  once(events, name, { signal: AbortSignal.timeout(timeoutMs) });

/** Claude Code in tmux: one paste and Enter in, a curl `Stop` hook out. */
async function claudeFloor(sandbox: Sandbox, cwd: string, commands: Commands): Promise<Floor> {
  const hooks = new EventEmitter();
  const socket = join(sandbox.root, 'floor.sock');
  const server = createServer((request, response) => {
    hooks.emit(request.url?.slice(1) ?? '');
    request.resume().on('end', () => response.end());
  }).listen(socket);
  const hook = (name: string): object[] => [
    { hooks: [{ type: 'command', command: `curl -s --unix-socket ${socket} --data-binary @- http://floor/${name}` }] },
  ];
  const settings = JSON.stringify({
    tui: 'default',
    hooks: { SessionStart: hook('start'), Stop: hook('stop') },
    // Its own bypass mode is refused to root.
    permissions: { allow: ['Bash', 'Edit(./**)'] },
    sandbox: { enabled: commands === 'sandboxed', failIfUnavailable: true },
  });
  const tmux = (args: string[], input = ''): void => {
    const options = { cwd, env: sandbox.env };
    const client = spawn('tmux', ['-S', join(sandbox.root, 'floor-tmux.sock'), ...args], options);
    // Only a paste reads its input.
    client.stdin.on('error', () => {}).end(input);
  };
  tmux(['new-session', '-d', '-x', '200', '-y', '50', 'claude', '--permission-mode', 'manual', '--settings', settings]);
  await next(hooks, 'start');
  return {
    folder: cwd,
    turn(prompt) {
      tmux(['load-buffer', '-', ';', 'paste-buffer', '-p', '-r', '-d', ';', 'send-keys', 'Enter'], prompt);
      return next(hooks, 'stop', LONG_MS);
    },
    close() {
      tmux(['kill-server']);
      server.close();
    },
  };
}

/** `codex app-server` on a pipe, from `turn/start` to `turn/completed`, with no terminal attached. */
async function codexFloor(sandbox: Sandbox, cwd: string, commands: Commands): Promise<Floor> {
  const server = spawn('codex', ['app-server'], { cwd, env: sandbox.env, stdio: ['pipe', 'pipe', 'ignore'] });
  const messages = new EventEmitter();
  createInterface(server.stdout).on('line', (line) => {
    const { id, method, result } = JSON.parse(line);
    if (method !== 'error') messages.emit(method ?? id, result);
  });
  const send = (message: object): boolean => server.stdin.write(`${JSON.stringify(message)}\n`);
  const call = async (method: string, params: object): Promise<unknown> => {
    send({ id: method, method, params });
    return (await next(messages, method))[0];
  };
  await call('initialize', { clientInfo: { name: 'floor', version: '0' } });
  send({ method: 'initialized' });
  const rights = {
    approvalPolicy: 'never',
    sandbox: commands === 'sandboxed' ? 'workspace-write' : 'danger-full-access',
  };
  const { thread } = (await call('thread/start', { cwd, ...rights })) as { thread: { id: string } };
  return {
    folder: cwd,
    turn: (text) =>
      Promise.all([
        next(messages, 'turn/completed', LONG_MS),
        call('turn/start', { threadId: thread.id, input: [{ type: 'text', text }] }),
      ]),
    close: () => server.stdin.end(),
  };
}

/** Give it the same `project` as the other side: both agents do more in a git repository, above all in a sandbox. */
export async function startFloor(
  sandbox: Sandbox,
  agent: AgentName,
  commands: Commands = 'unconfined',
  project: Parameters<typeof makeProject>[2] = {},
): Promise<Floor> {
  const cwd = await makeProject(sandbox, 'floor', project);
  return { claude: claudeFloor, codex: codexFloor }[agent](sandbox, cwd, commands);
}
