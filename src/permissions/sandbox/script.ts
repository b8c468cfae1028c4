import { rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { Env } from '../../env.ts';
import type { Checkout } from '../../projects/checkout.ts';
import { contains } from '../facts.ts';
import type { Boundary } from './boundary.ts';
import { writeLock } from './lock.ts';
import { SandboxProxy } from './proxy.ts';
import type { Sandbox } from './sandbox.ts';

export type ScriptSandbox = Pick<Sandbox, 'boundary' | 'addWorker' | 'setPlaceholders' | 'tidy'>;

export interface ScriptPlace {
  checkout: Checkout;
  env: Env;
  /** Where the sandbox's settings are kept meanwhile. No sandboxed command may be able to write there. */
  settingsFile: string;
}

/** How to start a program so that it runs inside. */
export interface Launcher {
  /** Goes before the program and its arguments. */
  prefix: string[];
  env: Env;
}

/** Lends `work` a sandbox for a command that no agent runs. Nobody is asked about a new host: it is refused. */
export async function withSandbox<T>(
  sandbox: ScriptSandbox,
  { checkout, env, settingsFile }: ScriptPlace,
  work: (launcher: Launcher) => Promise<T>,
): Promise<T> {
  const boundary = sandbox.boundary(checkout, { env });
  const proxy = new SandboxProxy({
    registries: () => boundary.registries,
    allows: async (host) => boundary.hosts.includes(host),
    env,
  });
  const runtime = createRequire(import.meta.url).resolve('@anthropic-ai/sandbox-runtime');
  const shown = Object.entries(env).filter(([name]) => !boundary.hiddenVariables.includes(name));
  const lock = `${settingsFile}.lock`;
  const launcher = {
    prefix: [
      process.execPath,
      join(runtime, '../cli.js'),
      '--settings',
      settingsFile,
      '--',
      ...(writeLock(lock, boundary) ? [lock] : []),
    ],
    // The last one tells the runtime which folder commands get as their TMPDIR.
    env: { ...Object.fromEntries(shown), ...boundary.variables, CLAUDE_CODE_TMPDIR: env.TMPDIR ?? '/tmp' },
  };
  const leave = sandbox.addWorker((folder) => folder === checkout.folder);
  try {
    writeFileSync(
      settingsFile,
      JSON.stringify(runtimeSettings({ ...boundary, readable: [...boundary.readable, lock] }, await proxy.listen())),
    );
    sandbox.setPlaceholders(checkout.folder);
    return await work(launcher);
  } finally {
    proxy.close();
    for (const path of [settingsFile, lock]) rmSync(path, { force: true });
    leave();
    sandbox.tidy(checkout.folder);
  }
}

function runtimeSettings({ writable, readOnly, hidden, readable }: Boundary, port: number): object {
  // Here a refusal beats a longer path, so a folder that only surrounds writable ones cannot be listed.
  const denyWrite = readOnly.filter((path) => !writable.some((open) => contains(path, open)));
  return {
    filesystem: { allowWrite: writable, denyWrite, denyRead: hidden, allowRead: readable },
    network: { allowedDomains: [], deniedDomains: [], httpProxyPort: port, socksProxyPort: port },
    // The runtime would search the project for more to protect, and need ripgrep for that. The boundary is complete.
    ripgrep: { command: 'true' },
  };
}
