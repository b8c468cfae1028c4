import { Readable, Writable } from 'node:stream';
import type * as acp from '@agentclientprotocol/sdk';
import { execa } from 'execa';
import stripAnsi from 'strip-ansi';
import { unusable } from '../../../cards/agents.ts';
import type { Launch } from '../agent.ts';
import { findProgram, marked } from '../processes.ts';
import type { AcpProgram } from './programs.ts';

export interface Handlers {
  update(update: acp.SessionUpdate): void;
  permission(request: acp.RequestPermissionRequest): Promise<acp.RequestPermissionResponse>;
}

export interface Child {
  pid?: number;
  /** Closes when the program exits. */
  connection: acp.ClientConnection;
  /** Resolves when it has exited: true if a SIGKILL ended it. */
  killed: Promise<boolean>;
  /** The end of what it wrote to standard error. */
  errorOutput(): string;
}

// Descriptor 3 closes when the bot dies, however it dies. A shell that blocks on it then ends the process group.
const GUARD = `(read -r _ <&3; trap '' TERM; kill -TERM 0; sleep 2; kill -KILL 0) >/dev/null 2>&1 & exec "$@" 3<&-`;

const KEPT_ERROR_OUTPUT = 2000;

/** Starts the program in a process group of its own, and connects to it. */
export async function startChild(program: AcpProgram, launch: Launch, handlers: Handlers): Promise<Child> {
  const [name = '', ...args] = program.argv;
  const path = findProgram(name, launch.env);
  if (!path) throw unusable(program.title, { state: 'missing', fix: program.install });
  const { client, ndJsonStream } = await import('@agentclientprotocol/sdk');
  const child = execa('/bin/sh', ['-c', GUARD, 'sh', path, ...args], {
    cwd: launch.cwd,
    env: marked({ ...launch.env, ...program.env }, launch.dir),
    extendEnv: false,
    stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
    detached: true,
    buffer: false,
    reject: false,
  });
  let errors = '';
  child.stderr.setEncoding('utf8').on('data', (text) => {
    errors = (errors + text).slice(-KEPT_ERROR_OUTPUT);
  });
  const connection = client({ name: 'larkmux' })
    .onRequest('session/request_permission', ({ params }) => handlers.permission(params))
    .onNotification('session/update', ({ params }) => handlers.update(params.update))
    .connect(ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout) as ReadableStream<Uint8Array>));
  // Its children may hold its output open after it has gone.
  child.once('exit', () => connection.close());
  const killed = new Promise<boolean>((resolve) =>
    child.once('exit', (_, signal) => resolve(signal === 'SIGKILL')).once('error', () => resolve(false)),
  );
  return { pid: child.pid, connection, killed, errorOutput: () => stripAnsi(errors).trim() };
}
