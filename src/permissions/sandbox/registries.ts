import { join } from 'node:path';
import type { Env } from '../../env.ts';
import { textOf } from './git-folders.ts';

/** What package managers use unless they are told otherwise. */
const PUBLIC = [
  ...['registry.npmjs.org', 'registry.yarnpkg.com', 'repo.yarnpkg.com', 'pypi.org', 'files.pythonhosted.org'],
  ...['index.crates.io', 'static.crates.io', 'proxy.golang.org', 'sum.golang.org', 'rubygems.org'],
  ...['index.rubygems.org', 'repo.maven.apache.org', 'repo1.maven.org', 'plugins.gradle.org', 'services.gradle.org'],
  ...['repo.packagist.org', 'api.nuget.org'],
];
/** Registries that send their downloads on to another host. */
const REDIRECTS: Record<string, string> = { 'registry.npmmirror.com:443': 'cdn.npmmirror.com:443' };

const REGISTRY_VARIABLE =
  /^((npm|pnpm|bun)_config_.*registry|(YARN|COREPACK)_.*REGISTRY(_SERVER)?|(PIP|UV)_.*INDEX(_URL)?|GOPROXY|CARGO_REGISTRIES_.*_INDEX)$/i;
/** A line of a tool's settings that names a registry. */
const REGISTRY_LINE =
  /^\s*(?![#;])["']?[\w@:.-]*(registry|registryServer|index-url|index|url|GOPROXY)["']?[\s:=]|<url>/i;
const USER_FILES = [
  ...['.npmrc', '.yarnrc', '.yarnrc.yml', '.bunfig.toml', '.pip/pip.conf', '.config/pip/pip.conf'],
  ...['.config/uv/uv.toml', '.cargo/config.toml', '.cargo/config', '.config/go/env', '.m2/settings.xml'],
];
const SYSTEM_FILES = ['/etc/npmrc', '/usr/etc/npmrc', '/usr/local/etc/npmrc', '/etc/pip.conf'];

export interface Registries {
  /** As `host:port`. */
  addresses: string[];
  /** The same choices as variables, for when the file that makes them also holds a token and is hidden. */
  variables: Env;
}

/** The registries that the user's tools are set to. A project's own files do not count: a command can write them. */
export function registriesOf(home: string, env: Env): Registries {
  const chosenFiles = Object.entries(env).flatMap(([name, path]) =>
    /^(npm_config_(user|global)config|PIP_CONFIG_FILE)$/i.test(name) ? path : [],
  );
  const files = [...USER_FILES.map((name) => join(home, name)), ...SYSTEM_FILES, ...chosenFiles];
  const settings = [
    ...Object.entries(env).flatMap(([name, value]) => (REGISTRY_VARIABLE.test(name) ? value : [])),
    ...files.flatMap((path) => textOf(path).split('\n')).filter((line) => REGISTRY_LINE.test(line)),
  ];
  const chosen = settings.flatMap(urlsIn).map(addressOf);
  const redirected = chosen.flatMap((address) => REDIRECTS[address] ?? []);
  return {
    addresses: [...new Set([...PUBLIC.map((host) => `${host}:443`), ...chosen, ...redirected])],
    variables: variablesFor(home, env),
  };
}

function variablesFor(home: string, env: Env): Env {
  const isSet = (name: string): boolean => Object.keys(env).some((other) => other.toLowerCase() === name.toLowerCase());
  const pip = textOf(join(home, '.config/pip/pip.conf')) || textOf(join(home, '.pip/pip.conf'));
  const npm = textOf(join(home, '.npmrc'));
  const lines = {
    npm_config_registry: /_auth|_password/.test(npm) ? /^\s*registry\s*=.*/m.exec(npm)?.[0] : undefined,
    PIP_INDEX_URL: /^\s*index-url\s*=.*@.*/m.exec(pip)?.[0],
  };
  return Object.fromEntries(
    Object.entries(lines).flatMap(([name, line]) => {
      const [url] = urlsIn(line ?? '');
      return url && !isSet(name) ? [[name, url.origin + url.pathname]] : [];
    }),
  );
}

const urlsIn = (text: string): URL[] =>
  (text.match(/https?:\/\/[^\s"'<,|]+/g) ?? []).filter((url) => URL.canParse(url)).map((url) => new URL(url));

export const addressOf = ({ hostname, port, protocol }: URL): string =>
  `${hostname}:${port || (protocol === 'https:' ? 443 : 80)}`;
