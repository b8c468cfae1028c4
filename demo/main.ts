import { assetPath } from '../src/assets.ts';
import { startDemo } from './demo.ts';

// Not `once`: npm passes Ctrl-C on a second time, which would cut the clearing up short.
const interrupted = new Promise((resolve) => {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, resolve);
});
const wanted = process.argv[2] ?? process.env.LARKMUX_LANG ?? process.env.LANG ?? '';
const demo = await startDemo(assetPath('dist/larkmux.js'), wanted.toLowerCase().startsWith('zh') ? 'zh' : 'en');

console.log(`larkmux demo: the real Claude Code and Codex, with a scripted model in place of an account.
It works in a scratch folder, which Ctrl-C removes. For Chinese: npm run demo zh

  ${demo.address}
`);

await interrupted;
await demo.close();
process.exit();
