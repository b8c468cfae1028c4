import { rmSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import type { Boundary } from '../../../permissions/sandbox/boundary.ts';
import { makeScratch } from '../../../permissions/sandbox/scratch.ts';
import type { Launch, ToolCall } from '../../agent.ts';
import { readJson, writeJson } from '../../files.ts';
import type { Hook } from '../hooks.ts';
import type { Network } from './network.ts';
import { type SandboxSettings, sandboxSettings } from './settings.ts';
import { guarded, insideScript, insideTest } from './shell.ts';
import { mayBeExcluded, wideningsOf } from './widening.ts';

const paths = z.array(z.string());

/** What the running program's sandbox was set up with, for a restarted bot to carry on. */
const Launched = z.object({
  preparedAt: z.number(),
  port: z.number(),
  registries: paths,
  writable: paths,
  hidden: paths,
  readable: paths,
  /** What other settings files open, and ours close again. */
  closed: paths,
});

/** What a launch needs in order to have a sandbox. */
export interface SandboxLaunch extends SandboxSettings {
  /** To be read by each command for which `test` succeeds. */
  script: string;
  test: string;
  /** For the program itself. */
  env: Record<string, string>;
  boundary: Boundary;
}

/** Claude Code's own sandbox, held to larkmux's boundary. It can only be switched by launching the program again. */
export class ClaudeSandbox {
  /** It is in the state folder, so no sandboxed command can read it. */
  private readonly path: string;
  private launched?: z.infer<typeof Launched>;

  constructor(
    private readonly launch: Launch,
    readonly network: Network,
  ) {
    this.path = join(launch.dir, 'sandbox.json');
    this.launched = readJson(this.path, Launched);
  }

  get isOn(): boolean {
    return this.launched !== undefined;
  }

  /** Sets up the sandbox of the program that is about to be launched, or takes the last one's away. */
  async prepare(wanted: boolean): Promise<SandboxLaunch | undefined> {
    const boundary = wanted ? this.launch.boundary?.() : undefined;
    this.network.close();
    this.network.turnEnded(false);
    if (!boundary) {
      this.launched = undefined;
      rmSync(this.path, { force: true });
      return undefined;
    }
    const port = await this.network.open(boundary.registries);
    const closed = wideningsOf(this.launch, boundary).flatMap(({ closable }) => closable ?? []);
    this.launched = Launched.parse({ ...boundary, port, closed, preparedAt: Date.now() });
    writeJson(this.path, this.launched);
    const settings = sandboxSettings(this.launch, boundary, port, closed);
    const env = { CLAUDE_CODE_TMPDIR: makeScratch(this.launch.dir) };
    return { ...settings, env, boundary, script: insideScript(boundary), test: insideTest(this.path) };
  }

  /** False if this sandbox was meant for a program that never came to be launched, or if its port has been taken. */
  async adopt(launchedAt = 0): Promise<boolean> {
    if (!this.launched) return true;
    if (launchedAt < this.launched.preparedAt) return false;
    return this.network.open(this.launched.registries, this.launched.port).then(Boolean, () => false);
  }

  /** The call, saying where it would run. */
  place(call: ToolCall, hook: Hook): ToolCall {
    if (call.kind !== 'command' || !this.launch.boundary) return call;
    if (!this.isOn) return { ...call, sandbox: 'off' };
    const widenedBy = this.widenedBy();
    if (widenedBy.length > 0) return { ...call, sandbox: 'outside', widenedBy };
    // An inline line cannot be given the guard.
    const escapes = call.inline ? mayBeExcluded(this.launch, call.detail) : call.name === 'PowerShell';
    const leaves = Boolean(hook.tool_input.dangerouslyDisableSandbox) || escapes;
    return { ...call, sandbox: leaves ? 'outside' : 'inside' };
  }

  /** The settings that open more than the boundary and could not be overruled. While there are any, commands ask. */
  private widenedBy(): string[] {
    const { launch, launched } = this;
    const open = launched ? wideningsOf(launch, launched) : [];
    return open.flatMap(({ source, closable }) => (closable && launched?.closed.includes(closable) ? [] : source));
  }

  /** The tool's input, changed so that the command can run nowhere but where it was judged to. */
  inputFor({ sandbox, detail }: ToolCall, { tool_input: input }: Hook, needsOutside: boolean): object | undefined {
    if (sandbox !== 'inside') return undefined;
    return needsOutside
      ? { ...input, dangerouslyDisableSandbox: true }
      : { ...input, command: guarded(detail, this.path) };
  }
}
