import { mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Sandbox } from '../../src/permissions/sandbox/sandbox.ts';
import { withSandbox } from '../../src/permissions/sandbox/script.ts';
import { ownCheckout } from '../../src/projects/checkout.ts';
import { Store } from '../../src/store/store.ts';
import { writeFiles } from '../support/sandbox.ts';

function setUp(files = {}) {
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'placeholders-')));
  onTestFinished(() => rmSync(home, { recursive: true }));
  const folder = writeFiles(join(home, 'shop'), files);
  const env = { HOME: home, TMPDIR: home };
  const config = { home, stateDir: join(home, '.larkmux'), childEnv: env };
  const start = () => new Sandbox(config, new Store(config.stateDir), { of: () => [] }, () => []);
  return { home, folder, env, start };
}

test.runIf(process.platform === 'linux')('placeholders stay until the last work in a folder has ended', async () => {
  const { home, folder, env, start } = setUp({ '.zshrc': '' });
  const sandbox = start();
  const place = { checkout: ownCheckout({ name: 'shop', path: folder }), env, settingsFile: join(home, 'settings') };

  let sessionWorks = false;
  sandbox.addWorker((other) => other === folder && sessionWorks);
  await withSandbox(sandbox, place, async () => {
    sandbox.tidy(folder);
    expect(readdirSync(folder)).toContain('.bashrc');
    sessionWorks = true;
  });
  expect(readdirSync(folder)).toContain('.bashrc');

  // A person's own empty file is no placeholder, and neither is one that they have written meanwhile.
  writeFileSync(join(folder, '.envrc'), 'export A=1');
  sessionWorks = false;
  sandbox.tidy(folder);
  expect(readdirSync(folder)).toEqual(['.envrc', '.zshrc']);
});

test.runIf(process.platform === 'linux')("a person's own empty folders outlast tidying, also after a restart", () => {
  const { folder, start } = setUp();
  mkdirSync(join(folder, '.vscode'));
  start().tidy(folder);
  expect(readdirSync(folder)).toEqual(['.vscode']);

  const sandbox = start();
  sandbox.setPlaceholders(folder);
  sandbox.liftPlaceholders(folder);
  expect(readdirSync(folder)).toEqual(['.vscode']);

  sandbox.setPlaceholders(folder);
  expect(readdirSync(folder)).toContain('.idea');
  start().tidy(folder);
  expect(readdirSync(folder)).toEqual(['.vscode']);
});
