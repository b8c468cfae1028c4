import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';

/** Stopping takes milliseconds. Whatever holds it up longer can be recovered from like a crash. */
const STOP_MS = 3000;

export async function runBot(): Promise<void> {
  // V8's defaults trade tens of megabytes for speed, which a bot that mostly waits does not need.
  for (const flag of ['--semi-space-growth-factor=1', '--optimize-for-size']) setFlagsFromString(flag);
  const [{ loadConfig }, { createLog }, { startApp }] = await Promise.all([
    import('../config.ts'),
    import('../log.ts'),
    import('../app.ts'),
  ]);
  const config = loadConfig();
  const log = createLog(config.logLevel, config.secrets);
  // One chat's fault must not take down the others.
  process.on('unhandledRejection', (err) => log.error({ err }, 'unhandled rejection'));
  const app = await startApp(config, log);
  // The handlers stay on: under npm, one Ctrl-C arrives twice.
  const signalled = new Promise((resolve) => {
    for (const name of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(name, resolve);
  });
  (await import('./greeting.ts')).greet(config, app);
  log.info({ signal: await signalled }, 'stopping');
  await Promise.race([app.stop(), sleep(STOP_MS)]);
  process.exit();
}
