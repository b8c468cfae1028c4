import { execaSync } from 'execa';
import type { Env } from '../../env.ts';
import type { Checkout } from '../../projects/checkout.ts';

/** Without these a commit has no author, or takes in files that the user ignores everywhere. */
const NEEDED = '^(user\\.(name|email)|core\\.(excludesfile|autocrlf)|commit\\.gpgsign)$';

/** The variables that let `git commit` work although keys are hidden, and perhaps the user's git settings too. */
export function gitVariables({ project, branch }: Omit<Checkout, 'folder'>, env: Env, settingsAreHidden: boolean): Env {
  const settings = [
    ...(settingsAreHidden ? neededSettings(project.path, env) : []),
    // A branch's commits are signed when it is shipped.
    ...(branch ? [['commit.gpgsign', 'false']] : []),
  ];
  if (settings.length === 0 && !settingsAreHidden) return {};
  // They go after any that the user passes in the same way.
  const first = Number(env.GIT_CONFIG_COUNT) || 0;
  const numbered = settings.flatMap(([key, value = 'true'], index) => [
    [`GIT_CONFIG_KEY_${first + index}`, key],
    [`GIT_CONFIG_VALUE_${first + index}`, value],
  ]);
  return {
    ...(settingsAreHidden && { GIT_CONFIG_GLOBAL: '/dev/null' }),
    ...Object.fromEntries(numbered),
    GIT_CONFIG_COUNT: String(first + settings.length),
  };
}

function neededSettings(cwd: string, env: Env): string[][] {
  const options = { cwd, env, extendEnv: false, reject: false, timeout: 5000 };
  const { stdout = '' } = execaSync('git', ['config', '-z', '--get-regexp', NEEDED], options);
  return stdout.split('\0').flatMap((entry) => (entry ? [entry.split('\n')] : []));
}
