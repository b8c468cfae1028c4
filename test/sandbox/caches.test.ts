import { mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { cachesOf } from '../../src/permissions/sandbox/caches.ts';
import { writeFiles } from '../support/sandbox.ts';

test("the user's Go tools and Cargo settings are found in the moved folders, and no link leads them elsewhere", () => {
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'larkmux-caches-')));
  onTestFinished(() => rmSync(home, { recursive: true }));
  writeFiles(home, { 'go/bin/lint': 'a tool', '.cargo/config.toml': 'a mirror' });
  const { GOPATH, CARGO_HOME } = cachesOf(join(home, 'shop'), home, {}).variables;
  expect(GOPATH).not.toBe(join(home, 'go'));
  expect(readFileSync(join(GOPATH, 'bin/lint'), 'utf8')).toBe('a tool');
  expect(readFileSync(join(CARGO_HOME, 'config.toml'), 'utf8')).toBe('a mirror');

  const elsewhere = writeFiles(join(home, 'elsewhere'));
  rmSync(GOPATH, { recursive: true });
  symlinkSync(elsewhere, GOPATH);
  cachesOf(join(home, 'shop'), home, {});
  expect(readdirSync(elsewhere)).toEqual([]);
});
