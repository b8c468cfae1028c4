import { chmodSync, existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from '../support/sandbox.ts';
import { expect, test } from '../support/test.ts';

/** Stands in for systemd, so that no test installs a real service: it runs the unit with nothing but the unit's environment. */
const SYSTEMCTL = `#!/usr/bin/env node
const fs = require('fs');
const unit = fs.readFileSync(process.env.HOME + '/.config/systemd/user/larkmux.service', 'utf8').replaceAll('%%', '%');
const values = (name) => [...unit.matchAll(new RegExp('^' + name + '=(.*)$', 'gm'))].map((match) => match[1]);
const pidFile = process.env.HOME + '/service.pid';
const verb = process.argv[3];
if (verb === 'show') console.log(fs.existsSync(pidFile) ? 'running' : 'dead');
if (verb === 'disable') process.kill(Number(fs.readFileSync(pidFile)));
if (verb === 'restart') {
  const [file, ...args] = values('ExecStart')[0].match(/"(\\\\.|[^"])*"/g).map((word) => JSON.parse(word).replaceAll('$$', '$'));
  const env = Object.fromEntries(values('Environment').map((pair) => JSON.parse(pair).split(/=(.*)/)));
  const options = { cwd: values('WorkingDirectory')[0], env: { ...env, HOME: process.env.HOME }, stdio: 'ignore', detached: true };
  const child = require('child_process').spawn(file, args, options);
  fs.writeFileSync(pidFile, String(child.pid));
  child.unref();
}
`;

test.runIf(process.platform === 'linux')(
  "the service runs with the installing shell's settings, and keeps secrets out of its unit",
  async ({ stoppedBot: bot, sandbox, feishu }) => {
    writeFiles(sandbox.bin, { systemctl: SYSTEMCTL, loginctl: '#!/bin/sh\necho no\n' });
    for (const name of ['systemctl', 'loginctl']) chmodSync(join(sandbox.bin, name), 0o755);
    const unit = join(sandbox.home, '.config/systemd/user/larkmux.service');
    const env = { LARKMUX_HOME: join(sandbox.root, '100% $my home') };
    const service = (action, more = {}) => bot.cli(['service', action], { env: { ...env, ...more } });
    expect((await service('status')).exitCode).toBe(3);

    const installed = await service('install');
    expect(installed.all).toMatch(/Local chat +http:.*100% \$my home.*loginctl enable-linger/s);
    await feishu.connected();
    expect(readFileSync(unit, 'utf8')).toContain('KillMode=process');
    expect(readFileSync(unit, 'utf8')).not.toContain(feishu.appSecret);
    expect(statSync(join(env.LARKMUX_HOME, '.larkmux/service.env')).mode & 0o777).toBe(0o600);
    expect((await service('status')).stdout).toContain(/http:\S+/.exec(installed.stdout)[0]);
    expect((await service('install', { LARKMUX_HOME: sandbox.workspace })).stderr).toContain('another LARKMUX_HOME');

    expect((await service('uninstall')).exitCode).toBe(0);
    expect(existsSync(unit)).toBe(false);
    await expect.poll(() => feishu.connections).toBe(0);
  },
);
