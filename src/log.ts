import { destination, type Logger, pino, stdTimeFunctions } from 'pino';

export type Log = Logger;

/** JSON lines on standard error. Secrets are removed from the finished line, wherever in it they ended up. */
export function createLog(level: string, secrets: string[]): Log {
  const streamWrite = (line: string): string =>
    secrets.reduce((clean, secret) => clean.replaceAll(secret, '[secret]'), line);
  return pino(
    {
      level,
      base: undefined,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      hooks: { streamWrite },
    },
    destination({ fd: 2, sync: true }),
  );
}

/** For a write that must not stop the work around it, as when the disk is full. */
export function tryOrLog(log: Log, failure: string, write: () => void): void {
  try {
    write();
  } catch (err) {
    log.error({ err }, failure);
  }
}
