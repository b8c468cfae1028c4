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

/** For a step whose failure must not stop the work around it, such as a write to a full disk. */
export function tryOrLog(log: Log, failure: string, step: () => void): void {
  try {
    step();
  } catch (err) {
    log.error({ err }, failure);
  }
}
