// Which of a project's ignored files are nobody's work. In the paths given here, a folder ends in `/`.

/** Where ClawSpec keeps its journal, its notes and the records of closed changes. */
export const CLAWSPEC_FOLDER = '.openclaw/clawspec';

/** Too large or too changeable for a snapshot, so they are left out even if the project does not ignore them. */
export const DEPENDENCIES_AND_CACHES = [
  ...['node_modules/', '.pnpm-store/', '.venv/', '.tox/', '.gradle/', '.next/'],
  ...['__pycache__/', '.mypy_cache/', '.pytest_cache/', '.ruff_cache/', '.DS_Store'],
];

const GENERATED_NAMES = [
  ...DEPENDENCIES_AND_CACHES,
  ...['dist/', 'build/', '_build/', '_site/', 'target/', 'bin/Debug/', 'bin/Release/', 'obj/Debug/', 'obj/Release/'],
  ...['.nuxt/', '.output/', '.svelte-kit/', '.astro/', '.angular/', '.docusaurus/', '.dart_tool/', 'storybook-static/'],
  ...['venv/', '.turbo/', 'coverage/', 'htmlcov/', '.nyc_output/', 'playwright-report/', 'test-results/'],
];
const GENERATED_PATTERN = /\/\.[^/]*cache\/|\.(pyc|o|class|tsbuildinfo|egg-info|coverage)(\/|$)/;

/** Dependencies, caches and build output, and whatever lies in them. A tool makes these again, so losing one is no loss. */
export const isGenerated = (path: string): boolean =>
  GENERATED_NAMES.some((name) => `/${path}`.includes(`/${name}`)) || GENERATED_PATTERN.test(`/${path}`);

/**
 * Logs and working files. Programs remove them as they go, which is not worth reporting. But nothing makes them again,
 * so a command that sets out to delete one still asks.
 */
export const isScratch = (path: string): boolean =>
  /(^|\/)(out|logs?|te?mp|cache)\/|\.(log|tmp|pid|lock|swp)$|-(wal|shm|journal)$/.test(path);
