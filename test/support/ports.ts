import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';

const PORTS_PER_WORKER = 1000;
/** The system gives out ports from 32768 up, and could give one away before its server has started or restarted. */
const FIRST_PORT = 20_000 + Number(process.env.VITEST_POOL_ID ?? 0) * PORTS_PER_WORKER;

let next = randomInt(PORTS_PER_WORKER);

/** A loopback port for a program that must be told its port. No other test worker is given it. */
export async function freePort() {
  for (let tries = 0; tries < PORTS_PER_WORKER; tries++) {
    const port = FIRST_PORT + (next++ % PORTS_PER_WORKER);
    const probe = createServer().listen(port, '127.0.0.1');
    if (!(await once(probe, 'listening').catch(() => false))) continue;
    await once(probe.close(), 'close');
    return port;
  }
  throw new Error(`none of the ${PORTS_PER_WORKER} ports from ${FIRST_PORT} is free`);
}
