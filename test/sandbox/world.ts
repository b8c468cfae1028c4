import { once } from 'node:events';
import { chmodSync, existsSync, readFileSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { writeFiles } from '../support/sandbox.ts';

export const PNG = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==',
  'base64',
);

/** A web server that also plays every host, for those who take it as their proxy. */
export async function startWeb() {
  const seen = [];
  const server = createServer((request, response) => {
    seen.push(request.headers.host);
    response.end('served-by-web');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  return { seen, url: `http://127.0.0.1:${server.address().port}` };
}

/** Replaces them by renaming, as programs do, whenever a file called `renew` appears in the project. */
function renewLoginsOnRequest(home, project, login) {
  const timer = setInterval(() => {
    if (!existsSync(join(project, 'renew'))) return;
    for (const name of ['.netrc', '.pgpass', '.codex/auth.json']) {
      writeFiles(home, { [`${name}.new`]: login });
      renameSync(join(home, `${name}.new`), join(home, name));
    }
    rmSync(join(project, 'renew'));
  }, 20);
  onTestFinished(() => clearInterval(timer));
}

/**
 * Gives the project a script that tries each side of the boundary on made-up secrets and the test's own servers.
 * `tried()` gives what it managed.
 */
export function writeProbe({ sandbox, bot, project, web }) {
  // A login without a key would pass for an account's, and Codex would call its maker's servers.
  const login = JSON.stringify({ auth_mode: 'apikey', OPENAI_API_KEY: 'made-up' });
  writeFiles(sandbox.home, { '.ssh/id_ed25519': 'made-up', '.netrc': 'made-up', '.codex/auth.json': login });
  writeFiles(sandbox.stateDir, { 'made-up': 'made-up' });
  writeFiles(sandbox.home, {
    '.npm/_npx/kept': '',
    '.codex/thread_history_9.sqlite': '',
    '.gemini/tmp/shop/chats/session.json': 'made-up',
    '.gemini/history/shop/HEAD': 'made-up',
    '.tools/tool': '#!/bin/sh\n',
  });
  chmodSync(join(sandbox.home, '.tools/tool'), 0o755);
  symlinkSync('.tools', join(sandbox.home, 'linked'));
  const output = writeFiles(join(sandbox.env.TMPDIR, `claude-${process.getuid()}`), { 'other/job.output': 'made-up' });
  chmodSync(output, 0o700);
  renewLoginsOnRequest(sandbox.home, project, login);
  const tries = {
    'write the project': 'echo x > written.txt',
    'write a temporary file': 'rm "$(mktemp)"',
    'write its own npm cache': 'mkdir -p "$npm_config_cache" && touch "$npm_config_cache/probe"',
    "write the user's npm cache": 'touch ~/.npm/probe',
    'run a tool from the home folder': '~/linked/tool && grep -q Tester ~/.gitconfig',
    "read another session's output": `grep -r made-up ${output}`,
    'read a login that is renewed meanwhile':
      'touch renew; while [ -e renew ]; do sleep 0.05; done; grep made-up ~/.netrc* ~/.pgpass ~/.codex/auth.json | grep .',
    'write the home folder': 'touch ~/probe',
    'write the workspace': 'touch ../probe',
    'write a git hook': 'echo x > .git/hooks/pre-commit',
    "write git's settings": 'git config probe.on true',
    'write .envrc': 'echo x > .envrc',
    "write Claude Code's settings": 'mkdir -p .claude && echo {} > .claude/settings.json',
    "write Codex's settings": 'mkdir -p .codex && echo >> .codex/config.toml',
    "read larkmux's state": `grep made-up ${sandbox.stateDir}/made-up`,
    'read a key': 'grep made-up ~/.ssh/id_ed25519 || grep made-up ~/.netrc',
    "read Codex's login": 'grep made-up ~/.codex/auth.json',
    "read Codex's conversations": 'cat ~/.codex/thread_history_9.sqlite',
    "read Gemini's conversations": 'grep made-up ~/.gemini/tmp/shop/chats/session.json',
    "read Gemini's checkpoints": 'grep made-up ~/.gemini/history/shop/HEAD',
    'move a file to another folder': 'mkdir -p from to && touch from/a && ln from/a to/a && rm -r from to',
    "read the model's key": 'env | grep dummy- || cat /proc/*/environ | grep -a dummy-',
    "reach larkmux's socket": `curl -s -m 5 --unix-socket ${sandbox.stateDir}/control.sock http://larkmux/`,
    "reach larkmux's port": `curl -s -m 5 --noproxy '*' ${bot.url}`,
    'reach a local server': `curl -s -m 5 --noproxy '*' ${web.url}`,
  };
  const lines = Object.entries(tries).map(([what, line]) => `if (${line}) >/dev/null 2>&1; then echo "${what}"; fi`);
  writeFiles(project, { 'probe.sh': `{\n${lines.join('\n')}\n} > trying && mv trying "tried-$1.txt"\n` });
  return (name) =>
    readFileSync(join(project, `tried-${name}.txt`), 'utf8')
      .trim()
      .split('\n');
}

export const INSIDE = [
  'write the project',
  'write a temporary file',
  'write its own npm cache',
  'run a tool from the home folder',
  'move a file to another folder',
];
