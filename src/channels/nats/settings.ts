// Settings are read without the NATS client, so this file must not load it.

import { BlockList, isIP } from 'node:net';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { orUndefined } from '../../errors.ts';

/** Where the broker is, and how to get in. */
export interface NatsConfig {
  host: string;
  port: number;
  tls: boolean;
  user?: string;
  password?: string;
}

/** A name is part of subjects, streams, folders and buttons, so it holds nothing that they would read as syntax. */
export const MACHINE_NAME = /^[a-z0-9][a-z0-9-]{0,31}$/;
export const NAME_RULE = 'up to 32 English letters, digits and hyphens, such as my-laptop';

/** The name in the certificate that `larkmux machine add` makes, so that it holds at any address. */
export const CERTIFICATE_NAME = 'larkmux-hub';

/** Where the hub, and each machine that has joined it, keeps that certificate. */
export const certificatePath = (stateDir: string): string => join(stateDir, 'broker', 'certificate.pem');

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet('127.0.0.0', 8);
LOOPBACK.addAddress('::1', 'ipv6');

export function isLoopback(host: string): boolean {
  const address = host.replace(/^\[|\]$/g, '');
  return address === 'localhost' || LOOPBACK.check(address, isIP(address) === 6 ? 'ipv6' : 'ipv4');
}

/** Reads `LARKMUX_NATS_URL`. A problem never quotes it, since it holds a password. */
export function natsConfig(typed: string | undefined, problems: string[]): NatsConfig | undefined {
  if (!typed) return undefined;
  const nats = orUndefined(() => parseUrl(typed));
  if (nats && (isLoopback(nats.host) || (nats.tls && nats.user && nats.password))) return nats;
  problems.push(
    nats
      ? `LARKMUX_NATS_URL names another computer, ${nats.host}, so it needs TLS and credentials: tls://user:password@host:port. \`larkmux machine add\` on the hub makes both.`
      : 'LARKMUX_NATS_URL is not understood; expected tls://user:password@host:port, or nats://127.0.0.1:port.',
  );
  return undefined;
}

function parseUrl(typed: string): NatsConfig | undefined {
  const url = new URL(typed.includes('://') ? typed : `nats://${typed}`);
  if (!['nats:', 'tls:'].includes(url.protocol) || !url.hostname) return undefined;
  return {
    host: url.hostname.toLowerCase(),
    port: Number(url.port || 4222),
    tls: url.protocol === 'tls:',
    user: decodeURIComponent(url.username) || undefined,
    password: decodeURIComponent(url.password) || undefined,
  };
}

/** The name of a machine that `LARKMUX_MACHINE` does not name. */
export function defaultName(isHub: boolean, nats: NatsConfig | undefined): string {
  const candidates = isHub || !nats ? [] : [nats.user, hostname().toLowerCase().split('.')[0], 'machine'];
  return candidates.find((name) => name && MACHINE_NAME.test(name)) ?? 'hub';
}
