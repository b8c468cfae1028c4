// A package cache holds code that runs later, such as npx's. So sandboxed commands never write the user's own caches:
// each project has a folder for them, and variables send the tools there.

import { existsSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Env } from '../../env.ts';
import { orUndefined } from '../../errors.ts';
import { realPath } from '../../projects/paths.ts';
import { digest } from '../../store/store.ts';
import { textOf } from './git-folders.ts';

export interface Caches {
  folder: string;
  variables: Env;
}

/** The variable that moves each cache, and the cache's name in the project's folder. */
const MOVED_BY: Env = {
  npm_config_cache: 'npm',
  npm_package_config_node_gyp_devdir: 'node-gyp',
  COREPACK_HOME: 'corepack',
  PNPM_HOME: 'pnpm',
  YARN_CACHE_FOLDER: 'yarn',
  YARN_GLOBAL_FOLDER: 'yarn-global',
  BUN_INSTALL_CACHE_DIR: 'bun',
  DENO_DIR: 'deno',
  PIP_CACHE_DIR: 'pip',
  UV_CACHE_DIR: 'uv',
  POETRY_CACHE_DIR: 'poetry',
  CARGO_HOME: 'cargo',
  GOPATH: 'go',
  GOMODCACHE: 'go/pkg/mod',
  GOCACHE: 'go-build',
  MAVEN_USER_HOME: 'maven',
  GRADLE_USER_HOME: 'gradle',
  COMPOSER_CACHE_DIR: 'composer',
  NUGET_PACKAGES: 'nuget',
};

/** Makes the folder if it is missing, since a sandboxed tool could not. */
export function cachesOf(project: string, home: string, env: Env): Caches {
  const name = `${basename(project).replace(/[^\w.-]/g, '')}-${digest(project).slice(0, 8)}`;
  const folder = join(env.XDG_CACHE_HOME ?? join(home, '.cache'), 'larkmux', name);
  orUndefined(() => mkdirSync(folder, { recursive: true }));
  const [cargo, gradle] = [env.CARGO_HOME ?? join(home, '.cargo'), env.GRADLE_USER_HOME ?? join(home, '.gradle')];
  // Cargo and Gradle keep their settings with their caches, and those name the user's mirrors.
  linkInto(cargo, ['config.toml', 'config'], folder, 'cargo');
  linkInto(gradle, ['gradle.properties', 'init.gradle', 'init.gradle.kts', 'init.d'], folder, 'gradle');
  // Makefiles run the user's tools as `$(go env GOPATH)/bin/tool`.
  const goTools = join(goPath(home, env), 'bin');
  linkInto(goTools, orUndefined(() => readdirSync(goTools)) ?? [], folder, 'go/bin');

  const places: Env = { ...MOVED_BY, ...(env.CARGO_TARGET_DIR && { CARGO_TARGET_DIR: 'cargo-target' }) };
  // Yarn 2 would take this one for the project's own cache, which may be committed.
  if (existsSync(join(project, '.yarnrc.yml'))) delete places.YARN_CACHE_FOLDER;
  if (env.NPM_CONFIG_CACHE) places.NPM_CONFIG_CACHE = 'npm';
  const moved = Object.entries(places).map(([variable, cache]) => [variable, join(folder, cache)]);
  const maven = `${env.MAVEN_OPTS ?? ''} -Dmaven.repo.local=${join(folder, 'maven/repository')}`.trim();
  return { folder, variables: { ...Object.fromEntries(moved), ...withUsersOwn(home, env, gradle, maven) } };
}

const goPath = (home: string, env: Env): string => env.GOPATH?.split(':')[0] ?? join(home, 'go');

/** Has the tools that can do so read the user's own cache too, which may hold packages that need a login. */
function withUsersOwn(home: string, env: Env, gradle: string, mavenOptions: string): Env {
  const maven = join(home, '.m2/repository');
  const nuget = env.NUGET_PACKAGES ?? join(home, '.nuget/packages');
  const go = join(env.GOMODCACHE ?? join(goPath(home, env), 'pkg/mod'), 'cache/download');
  const goProxy = env.GOPROXY ?? /^GOPROXY=(.+)/m.exec(textOf(join(home, '.config/go/env')))?.[1];
  return {
    MAVEN_OPTS: existsSync(maven) ? `${mavenOptions} -Dmaven.repo.local.tail=${maven}` : mavenOptions,
    ...(existsSync(join(gradle, 'caches/modules-2')) && { GRADLE_RO_DEP_CACHE: join(gradle, 'caches') }),
    ...(existsSync(nuget) && { NUGET_FALLBACK_PACKAGES: nuget }),
    // A login in the proxy's address must not come along.
    ...(existsSync(go) && {
      GOPROXY: `${pathToFileURL(go)},${goProxy?.replace(/\/\/[^/,|]*@/g, '//') ?? 'https://proxy.golang.org,direct'}`,
    }),
  };
}

/** Makes those of the user's files that exist appear at `place` among the caches. */
function linkInto(from: string, names: string[], caches: string, place: string): void {
  const to = join(caches, place);
  for (const name of names.filter((name) => existsSync(join(from, name)))) {
    orUndefined(() => {
      // A sandboxed command could have made this folder a link to anywhere.
      if (realPath(to) !== join(realPath(caches), place)) return;
      mkdirSync(to, { recursive: true });
      symlinkSync(join(from, name), join(to, name));
    });
  }
}
