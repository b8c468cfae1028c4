import { expect } from 'vitest';
import { writeFiles } from '../support/sandbox.ts';
import { until } from '../support/until.ts';
import { test } from './rig.ts';

const HOOK = `case "$(cat)" in
  *customer*) echo 'No names' >&2; exit 2 ;;
  *untracked*) echo '{"decision":"block","reason":"Name a ticket"}' ;;
  *deploy*) echo '{"continue":false,"stopReason":"Frozen today"}' ;;
esac`;

test("prompts arrive as typed in vim mode with Enter rebound, and a user's hook gives its own reason", async ({
  rig,
}) => {
  const { home } = rig.sandbox;
  const hooks = { UserPromptSubmit: [{ hooks: [{ type: 'command', command: `sh ${home}/hook.sh` }] }] };
  writeFiles(home, {
    'hook.sh': HOOK,
    '.claude/settings.json': JSON.stringify({ editorMode: 'vim', hooks }),
    '.claude/keybindings.json': JSON.stringify({
      bindings: [{ context: 'Chat', bindings: { enter: 'chat:newline' } }],
    }),
  });
  await rig.start();
  for (const text of ['one\ntwo\nthree\nfour', `${'long line\n'.repeat(200)}end`]) {
    await rig.shows(/-- INSERT --/);
    await rig.tmux.keys(rig.target, ['Escape']);
    await rig.shows(/^ {2}⏸/m);
    await rig.turn(text);
    expect(rig.asked().at(-1).prompt).toBe(text);
  }

  const refusal = (error) => ({ kind: 'failed', cause: 'hook', retryable: false, error: expect.stringMatching(error) });
  expect(await rig.turn('about a customer')).toEqual(refusal(/No\s+names$/));
  expect(await rig.turn('untracked work')).toEqual(refusal(/^[^\n]*\nName a ticket$/));
  expect(await rig.turn('deploy it')).toEqual(refusal(/^[^\n]*Frozen today$/));
  expect((await rig.turn('hello')).text).toBe('ECHO: hello');
  expect(await rig.tmux.capture(rig.target)).not.toMatch(/^❯\u00a0(about|untracked)/m);
});

test('built-in commands run as turns, a review is waited for, and a full context is named', async ({ rig }) => {
  await rig.start();
  expect((await rig.turn('', { command: 'context' })).text).toMatch(/^## Context Usage.*\| Free space/s);
  expect((await rig.turn('', { command: 'security-review' })).text).toBe('ECHO: /security-review');
  await rig.sandbox.run('git', ['init', '--quiet'], { cwd: rig.project });
  await rig.turn('the login', { command: 'security-review' });
  expect(rig.asked().at(-1).prompt).toMatch(/^Review the work in this repository.*the login$/s);
  expect((await rig.turn('', { command: 'init' })).text).toBe('ECHO: /init');

  rig.model.script = ({ kind, prompt }) => {
    if (kind !== 'side') return prompt.includes('forked-skill-launch') ? '@@say reviewed' : '@@hold';
  };
  const asked = rig.model.requests.length;
  const review = await rig.send('', { command: 'review' });
  await until(() => rig.model.requests.length > asked, 'the subagent');
  rig.model.release();
  expect(await rig.outcome(review)).toEqual({ kind: 'answered', text: 'reviewed' });
  rig.model.script = undefined;
  rig.model.refuse = () => ({ status: 400, message: 'prompt is too long: 450000 tokens > 400000 maximum' });
  expect(await rig.turn('more')).toMatchObject({ kind: 'failed', cause: 'too-long' });
  expect([...rig.all('woke'), ...rig.all('desk')]).toEqual([]);
});
