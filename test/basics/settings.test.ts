import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { readConfig } from '../../src/config.ts';

function read(content) {
  const folder = mkdtempSync(join(tmpdir(), 'larkmux-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, '.env'), content);
  return { folder, ...readConfig({ HOME: folder, LARKMUX_SESSION: 'set for agents' }, folder) };
}

/** 代码 in GBK, which Notepad calls ANSI on a Chinese Windows. */
const withGbk = (before) => Buffer.concat([Buffer.from(before), Buffer.from('b4fac2eb', 'hex')]);

test.each([
  ['with a byte-order mark and CRLF', '\ufeffLARKMUX_HOME=~/code\r\n# LARKMUX_LANG is not set\r\n'],
  ['with a full-width tilde', 'LARKMUX_HOME＝～/code'],
  ['with curly single quotes', 'LARKMUX_HOME=‘~/code’'],
  ['with a comment in GBK', withGbk('LARKMUX_HOME=~/code\r\n# ')],
  ["with other programs' lines", 'LARKMUX_HOME=~/code\nFEISHU_HOOK=1\nLOGS=$LARKMUX_HOME/logs\nLARKMUX_ACP_MINE=mine'],
])('a .env %s is read', (_how, content) => {
  const { folder, config, problems } = read(content);
  expect({ home: config.home, problems }).toEqual({ home: join(folder, 'code'), problems: [] });
});

test.each([
  ['in UTF-16', Buffer.from('\ufeffLARKMUX_ALLOWED_CHATS=oc_a\r\n', 'utf16le'), /\.env is not UTF-8/],
  ['with a value in GBK', withGbk('LARKMUX_HOME=~/'), /\.env is not UTF-8/],
  ['with a colon', 'LARKMUX_ALLOWED_CHATS=\r\nLARKMUX_ALLOWED_CHATS：oc_a', /Line 2 of .*expected NAME=value/],
  ['written for cmd', 'set LARKMUX_LANG=en', /Line 1 of/],
  ['written for PowerShell', '$env:LARKMUX_LANG="en"', /Line 1 of/],
  ['with a made-up name', 'LARKMUX_ALLOW_CHAT=oc_a', /LARKMUX_ALLOW_CHAT is not a setting.*LARKMUX_ALLOWED_CHATS/],
  ['with a Windows path', 'LARKMUX_HOME=C:\\Users\\me\\code', /LARKMUX_HOME is .*\/mnt\/c/],
])('a .env %s is refused, not passed over', (_how, content, wanted) => {
  expect(read(content).problems).toEqual([expect.stringMatching(wanted)]);
});
