import { join } from 'node:path';
import { addForgeProgram } from './forge-programs.ts';
import { freePort } from './ports.ts';
import { writeFiles } from './sandbox.ts';
import { until } from './until.ts';

const settings = (folder, port) => `I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
WORK_PATH = ${folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[oauth2]
ENABLED = false
[log]
LEVEL = Error
`;

/** A real Gitea inside a sandbox, with `tea` logged in to it as `team`. It ends with the sandbox. */
export async function startGitea(sandbox) {
  const program = addForgeProgram(sandbox, 'gitea');
  addForgeProgram(sandbox, 'tea');
  const folder = join(sandbox.root, 'gitea');
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  writeFiles(folder, { 'app.ini': settings(folder, port) });
  const options = { cwd: folder, env: { USER: 'gitea' } };
  const gitea = (args, more = {}) =>
    sandbox.run(program, ['--config', join(folder, 'app.ini'), ...args], { ...options, ...more });

  await gitea(['migrate']);
  const user = '--username team --email team@example.com --random-password --must-change-password=false';
  const created = await gitea(['admin', 'user', 'create', ...user.split(' '), '--access-token']);
  const [token] = /\b[0-9a-f]{40}\b/.exec(created.stdout);
  void gitea(['web'], { reject: false, timeout: 0, stdio: 'ignore' });
  await until(
    () =>
      fetch(`${url}/api/healthz`).then(
        ({ ok }) => ok,
        () => false,
      ),
    'Gitea to start',
  );
  await sandbox.run('tea', ['login', 'add', '--name', 'test', '--url', url, '--token', token]);

  async function api(method, path, body = undefined) {
    const headers = { authorization: `token ${token}`, 'content-type': 'application/json' };
    const response = await fetch(`${url}/api/v1/${path}`, { method, headers, body: body && JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`Gitea answered ${method} ${path} with ${response.status}: ${text}`);
    return text ? JSON.parse(text) : undefined;
  }

  /** Pushes a project to a new repository. Resolves with a function that calls that repository's API. */
  async function host(cwd, name) {
    await api('POST', 'user/repos', { name, private: true });
    await sandbox.run('git', ['remote', 'add', 'origin', `http://team:${token}@127.0.0.1:${port}/team/${name}.git`], {
      cwd,
    });
    await sandbox.run('git', ['push', '--quiet', '--set-upstream', 'origin', 'main'], { cwd });
    return (method, path, body = undefined) => api(method, `repos/team/${name}/${path}`, body);
  }

  return { url, token, host };
}
