import { chmodSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Profiles } from '../../src/agents/accounts/profiles.ts';
import { withProfile } from '../../src/agents/accounts/providers.ts';
import { Sandbox } from '../../src/permissions/sandbox/sandbox.ts';
import { ownCheckout } from '../../src/projects/checkout.ts';
import { Store } from '../../src/store/store.ts';
import { writeFiles } from '../support/sandbox.ts';

test("on any account, the sandbox hides every account's login, and no other sandbox's placeholder", ({
  onTestFinished,
}) => {
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'logins-')));
  onTestFinished(() => rmSync(home, { recursive: true }));
  const logins = ['.claude/.credentials.json', '.codex/auth.json', 'second/.credentials.json', 'third/auth.json'];
  writeFiles(home, {
    ...Object.fromEntries(logins.map((path) => [path, '{}'])),
    'ws/.larkmux/profiles/second.env': 'CLAUDE_CONFIG_DIR=~/second',
    'ws/.larkmux/profiles/third.env': 'CODEX_HOME=~/third',
    'ws/shop/a.txt': 'a',
    'ws/blog/.envrc': '',
  });
  chmodSync(join(home, 'ws/blog/.envrc'), 0o444);
  const config = { home: join(home, 'ws'), stateDir: join(home, 'ws/.larkmux'), childEnv: { HOME: home } };
  const profiles = new Profiles(config);
  const sandbox = new Sandbox(config, new Store(config.stateDir), { of: () => [] }, () => profiles.all());
  const checkout = ownCheckout({ name: 'shop', path: join(home, 'ws/shop') });

  for (const profile of [{}, profiles.get('second').env, profiles.get('third').env]) {
    const { hidden } = sandbox.boundary(checkout, { env: withProfile(config.childEnv, profile) });
    expect(hidden.filter((path) => path.startsWith(home)).sort()).toEqual(
      [...logins, 'ws/.larkmux'].map((path) => join(home, path)),
    );
  }
});
