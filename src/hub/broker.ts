import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import which from 'which';
import * as z from 'zod';
import { linkWords } from '../../cards/machines/link.ts';
import { certificatePath, isLoopback, type NatsConfig } from '../channels/nats/settings.ts';
import { sendSignal } from '../pids.ts';
import { pollUntil } from '../poll.ts';
import { replaceFile } from '../store/replace-file.ts';
import type { Document, Store } from '../store/store.ts';

const Accounts = z.object({
  hubPassword: z.string(),
  /** By name. `address` is where that machine reaches the broker. */
  machines: z.record(
    z.string(),
    z.object({ password: z.string(), address: z.object({ host: z.string(), port: z.number() }) }),
  ),
});
type Accounts = z.infer<typeof Accounts>;
export type BrokerAddress = Accounts['machines'][string]['address'];

const STOP_MS = 2000;
const POLL_MS = 20;

const newPassword = (): string => randomBytes(24).toString('base64url');

/** No machine's name has a dot in it, so these users can never be a machine's. */
const hubUser = (machine = ''): string => `hub.${machine}`;

/** Debian puts it in a folder that is not on an ordinary user's PATH. */
export const findServer = (env: Record<string, string>): string | undefined =>
  which.sync('nats-server', { path: [env.PATH, '/usr/sbin', '/usr/local/sbin'].join(delimiter), nothrow: true }) ??
  undefined;

/**
 * The hub's own nats-server: its certificate, accounts, configuration and process. Each machine has an account to
 * itself, which the hub also joins, so nothing of one machine is visible to another.
 */
export class Broker {
  private readonly accounts: Document<Accounts>;
  private child?: number;
  /** The configuration that the child was started with. */
  private startedWith?: string;
  private exitReason?: string;

  constructor(
    private readonly store: Store,
    private readonly env: Record<string, string>,
  ) {
    store.folder('broker');
    this.accounts = store.document('broker/accounts', Accounts, { hubPassword: newPassword(), machines: {} });
  }

  /** Whether the settings point at this broker, and not at one that somebody else runs. */
  isMeantBy(nats: NatsConfig): boolean {
    return existsSync(this.path('nats.conf')) && isLoopback(nats.host) && !nats.user;
  }

  /** Read each time, since `larkmux machine` changes it from another process. */
  get machines(): Accounts['machines'] {
    this.accounts.read();
    return this.accounts.data.machines;
  }

  get certificate(): string {
    return readFileSync(certificatePath(this.store.root), 'utf8');
  }

  /** The hub's login to a machine's account. Without a machine, it is the login to the hub's own account. */
  accessFor(port: number, machine?: string): NatsConfig {
    return { host: '127.0.0.1', port, tls: true, user: hubUser(machine), password: this.accounts.data.hubPassword };
  }

  /** Creates or renews a machine's account, and resolves to its new password. */
  async admit(name: string, address: BrokerAddress, port: number): Promise<string> {
    if (!existsSync(certificatePath(this.store.root))) await this.saveCertificate();
    const password = newPassword();
    this.accounts.update(({ machines }) => Object.assign(machines, { [name]: { password, address } }));
    await this.reconfigure(port);
    return password;
  }

  /** Also deletes what the broker was keeping for it. */
  async revoke(name: string, port: number): Promise<void> {
    this.accounts.update(({ machines }) => delete machines[name]);
    await this.reconfigure(port);
    rmSync(this.path(`jetstream/machine-${name}`), { recursive: true, force: true });
  }

  /** Starts the server unless it is running, as it still is after the hub has crashed. */
  async ensureRunning(port: number): Promise<void> {
    if (await this.pid()) return;
    const program = findServer(this.env);
    if (!program) throw linkWords.refusal((t) => t.noServer);
    for (const file of readdirSync(this.path('.'))) if (file.startsWith('nats.log.')) rmSync(this.path(file));
    this.startedWith = this.writeConfiguration(port);
    const child = spawn(program, ['-c', this.path('nats.conf')], { cwd: this.path('.'), env: {}, stdio: 'ignore' });
    await once(child, 'spawn');
    this.child = child.pid;
    child.unref();
    child.on('exit', (code) => {
      this.child = undefined;
      this.exitReason = code ? this.lastLogLine() : undefined;
    });
  }

  /** For accounts that changed just as the server was starting, too early for `larkmux machine` to stop it. */
  async stopIfOutdated(port: number): Promise<void> {
    if (this.child && this.startedWith !== this.configuration(port)) await this.stop();
  }

  /** Why the server last ended by itself, if it did. */
  get failure(): Error | undefined {
    const { exitReason } = this;
    return exitReason === undefined ? undefined : linkWords.refusal((t) => t.serverFailed(exitReason));
  }

  async stop(): Promise<void> {
    const pid = await this.pid();
    if (!pid) return;
    sendSignal(pid, 'SIGINT');
    const hasGone = async (): Promise<boolean> => !(await this.isServer(pid));
    if (!(await pollUntil(hasGone, { everyMs: POLL_MS, limitMs: STOP_MS }))) sendSignal(pid, 'SIGKILL');
  }

  async pid(): Promise<number | undefined> {
    if (this.child) return this.child;
    const pid = existsSync(this.path('nats.pid')) ? Number(readFileSync(this.path('nats.pid'), 'utf8')) : 0;
    return pid > 0 && (await this.isServer(pid)) ? pid : undefined;
  }

  /** After a reboot, the stored pid may be another program's. */
  private async isServer(pid: number): Promise<boolean> {
    const { stdout } = await execa('ps', ['-ww', '-o', 'args=', '-p', String(pid)], { reject: false });
    return stdout?.includes('nats-server') === true && stdout.includes('nats.conf');
  }

  /** A reload could not change where the server listens, so it is stopped. A running hub starts it again at once. */
  private async reconfigure(port: number): Promise<void> {
    this.writeConfiguration(port);
    await this.stop();
  }

  private writeConfiguration(port: number): string {
    const text = this.configuration(port);
    replaceFile(this.path('nats.conf'), text, { draft: this.path(`nats.conf.${process.pid}`) });
    return text;
  }

  private configuration(port: number): string {
    const { machines } = this;
    const { hubPassword } = this.accounts.data;
    const hub = (machine?: string): object => ({ user: hubUser(machine), password: hubPassword });
    const accounts = Object.entries(machines).map(([name, { password }]) => [
      `machine-${name}`,
      { jetstream: 'enabled', users: [{ user: name, password }, hub(name)] },
    ]);
    const configuration = {
      host: Object.values(machines).every(({ address }) => isLoopback(address.host)) ? '127.0.0.1' : '0.0.0.0',
      port,
      pid_file: this.path('nats.pid'),
      log_file: this.path('nats.log'),
      logfile_size_limit: 10_000_000,
      max_payload: 8 * 1024 * 1024,
      tls: { cert_file: certificatePath(this.store.root), key_file: this.path('key.pem'), timeout: 10 },
      jetstream: { store_dir: this.path('.') },
      accounts: { hub: { users: [hub()] }, ...Object.fromEntries(accounts) },
    };
    // The server's own format takes JSON as its values.
    const lines = Object.entries(configuration).map(([key, value]) => `${key}: ${JSON.stringify(value, null, 2)}\n`);
    return lines.join('');
  }

  private async saveCertificate(): Promise<void> {
    // Loaded only now, since a running hub has no use for the library behind it.
    const { certificate, key } = await (await import('./certificate.ts')).makeCertificate();
    replaceFile(this.path('key.pem'), key, { synced: true });
    replaceFile(certificatePath(this.store.root), certificate, { synced: true });
  }

  private lastLogLine(): string {
    const log = existsSync(this.path('nats.log')) ? readFileSync(this.path('nats.log'), 'utf8') : '';
    return /\[FTL\] (.*)\s*$/.exec(log.slice(-2000))?.[1] ?? `see ${this.path('nats.log')}`;
  }

  private path(name: string): string {
    return join(this.store.root, 'broker', name);
  }
}
