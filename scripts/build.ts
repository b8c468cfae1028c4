import { createRequire } from 'node:module';
import { build } from 'esbuild';

// The output stays one level below the package root, where `src/assets.ts` expects prompts and skills.
const outdir: string = process.argv[2] ?? 'dist';

// Earlier chunks are left in place: a bot that is running from here loads some of its own only when first needed.
const bot = build({
  entryPoints: { larkmux: 'src/cli/main.ts' },
  outdir,
  bundle: true,
  splitting: true,
  minify: true,
  platform: 'node',
  format: 'esm',
  target: 'node20',
  // The Feishu SDK can only be tree-shaken through its ES module build.
  mainFields: ['module', 'main'],
  external: ['playwright-core', 'node-pty', 'ogg-opus-decoder'],
  // Without this, the bundle would hold three copies of the table of media types, which costs megabytes of memory.
  alias: { 'mime-types': createRequire(import.meta.resolve('koa')).resolve('mime-types') },
  // Bundled CommonJS packages expect these two.
  banner: {
    js: "import{createRequire as __require}from'node:module';const require=__require(import.meta.url),__dirname=import.meta.dirname;",
  },
  logLevel: 'warning',
});
const pages = build({
  entryPoints: ['web/*.html', 'web/*.css', 'web/icon.svg', 'web/chat.ts', 'web/terminal.ts'],
  outdir: `${outdir}/web`,
  loader: { '.html': 'copy', '.svg': 'copy' },
  bundle: true,
  minify: true,
  format: 'esm',
  target: ['chrome111', 'safari16.4', 'firefox115'],
  logLevel: 'warning',
});
await Promise.all([bot, pages]);
