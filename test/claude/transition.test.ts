import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Hook } from '../../src/agents/claude/hooks.ts';
import { guardOf } from '../../src/agents/claude/notes-file.ts';
import { isEarly } from '../../src/agents/claude/state/hook-events.ts';
import { expectsMenu, nextLook } from '../../src/agents/claude/state/looks.ts';
import { emptyNotes, Notes } from '../../src/agents/claude/state/notes.ts';
import { initialState } from '../../src/agents/claude/state/state.ts';
import { transition } from '../../src/agents/claude/state/transition.ts';
import { digest } from '../../src/store/store.ts';

const hook = (name, fields = {}) => Hook.parse({ hook_event_name: name, session_id: 's', prompt_id: 'p1', ...fields });
const heard = (name, fields, more) => ({ type: 'hook', hook: hook(name, fields), ...more });
const read = (...rows) => ({ type: 'transcript-read', rows, cursor: { path: 't', offset: 1, promptId: '' } });
const sending = { type: 'sending', prompt: { turn: 'chat', text: 'go', images: [], policy: { kind: 'ask' } } };
const bash = (id) => ({ id, name: 'Bash', kind: 'command', detail: 'make', paths: [] });
const idle = { type: 'looked', statusBefore: 'idle', status: 'idle', afterKeys: false };
const notification = (id) => `<task-notification>\n<task-id>${id}</task-id>\n<status>completed</status>`;

/** Plays events a second apart. `restart` keeps only what the notes' file would. */
function player(notes = emptyNotes()) {
  let now = 1;
  const played = {
    state: initialState(notes),
    events: [],
    effects: [],
    play(event) {
      now += 1000;
      if (event === 'restart') {
        played.state = initialState(Notes.parse(JSON.parse(JSON.stringify(played.state.notes))));
        return;
      }
      const { state, effects } = transition(played.state, { key: `k${now}`, ...event }, now);
      played.effects.push(...effects);
      played.state = state;
      // Copying also proves that no effect holds a piece of the draft.
      played.events.push(...structuredClone(effects).flatMap((effect) => effect.event ?? []));
    },
    all: (type) => played.events.filter((event) => event.type === type),
  };
  return played;
}

const oneOf = fc.constantFrom;
const anyEvent = fc
  .record({ prompt_id: oneOf('p1', 'p2', 'p3'), id: oneOf('a', 'b'), agent_id: oneOf(undefined, undefined, 'sub') })
  .chain(({ id, agent_id, prompt_id }) => {
    const open = { name: 'Bash', input: id, subagent: Boolean(agent_id), agent: agent_id };
    const started = (call, tool_response) => heard('PostToolUse', { prompt_id, agent_id, tool_response }, { call });
    return oneOf(
      ...[sending, idle, 'restart', { type: 'steering' }, { type: 'interrupted' }],
      ...['typed', notification(id), notification('sub')].map((prompt) =>
        heard('UserPromptSubmit', { prompt_id, prompt }),
      ),
      heard('MessageDisplay', { prompt_id, message_id: id, delta: id }),
      heard('Stop', { prompt_id, last_assistant_message: id }),
      heard('Stop', { prompt_id, background_tasks: [{ id: 'sub', type: 'subagent' }] }),
      heard('StopFailure', { prompt_id, error: 'overloaded' }),
      started(bash(id), { backgroundTaskId: id, backgroundOutputPath: id }),
      started({ ...bash(id), name: 'Agent', kind: 'read' }, { isAsync: true, agentId: 'sub' }),
      read({ type: 'text', id, text: id, promptId: prompt_id }, { type: 'call', promptId: prompt_id }),
      { type: 'at-gate', hook: hook('PreToolUse', { prompt_id, agent_id }), status: 'busy' },
      { type: 'passed-gate', call: bash(id), open },
      { type: 'claimed', request: id, call: open, status: 'waiting' },
      { type: 'raised', request: id, ask: { kind: 'plan', plan: '' } },
      { type: 'answered', request: id, answer: { kind: 'deny' } },
      { type: 'outputs-read', tails: { [id]: 'out\n[exited with code 1]\n' } },
      { type: 'stopping-jobs', ids: [id] },
    );
  });

test('in any order of events, a turn begins and ends once, a job ends once, and a woken turn is guarded', () => {
  const property = fc.property(fc.array(anyEvent, { maxLength: 50, size: 'max' }), (events) => {
    const driver = player();
    for (const [index, event] of events.entries()) {
      const { turn } = driver.state.notes;
      // The driver types only between turns, and Claude Code never reuses a call's id.
      if (turn && event.type === 'sending') continue;
      if (event.type === 'sending') driver.play({ ...event, prompt: { ...event.prompt, turn: `chat-${index}` } });
      else if (event.type === 'at-gate') driver.play({ ...event, hook: { ...event.hook, tool_use_id: `c${index}` } });
      else driver.play(event.type === 'interrupted' ? { ...event, turn: turn?.id } : event);
      const { notes } = driver.state;
      if (notes.turn?.id.startsWith('woke')) expect(guardOf(notes).guard).toBe('turn');
    }
    driver.play({ type: 'interrupted', turn: driver.state.notes.turn?.id });
    driver.play({ type: 'relaunching' });

    for (const turn of new Set(driver.events.flatMap((event) => event.turn ?? []))) {
      const types = driver.events
        .filter((event) => event.turn === turn && event.type !== 'job')
        .map(({ type }) => type);
      expect(types.filter((type) => ['accepted', 'desk', 'woke'].includes(type)).length).toBeLessThanOrEqual(1);
      expect(types.indexOf('ended')).toBe(types.length - 1);
    }
    const ids = (list) => list.map((event) => event.job?.id ?? event.id).sort();
    expect(ids(driver.all('job-ended'))).toEqual(ids(driver.all('job')));
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test('every message is reported once and in order, however hooks, the transcript and a restart interleave', () => {
  const texts = ['first', 'second', 'third'];
  const display = (text) => heard('MessageDisplay', { message_id: text, delta: `${text}\n` });
  const row = (text) => ({ type: 'text', id: text, text, promptId: 'p1' });
  const rows = [
    row('first'),
    { type: 'call', promptId: 'p1' },
    row('second'),
    { type: 'call', promptId: 'p1' },
    row('third'),
  ];
  const steps = [...texts.map(display), 'row', 'row', 'row', 'row', 'row', 'restart'];
  const orders = fc.shuffledSubarray(steps, { minLength: steps.length });
  const property = fc.property(orders, fc.nat(steps.length), (order, stopAt) => {
    const driver = player();
    const unread = [...rows];
    const play = (step) => driver.play(step === 'row' ? read(...unread.splice(0, 1)) : step);
    const stop = heard('Stop', { last_assistant_message: 'third' });
    const before = order.slice(0, stopAt);
    for (const step of [sending, heard('UserPromptSubmit'), ...before]) play(step);
    // A restart outlasts the transcript's lag, and so does a hook that is late by a whole call to the model.
    if (before.includes('restart') || !before.includes(steps[1]))
      driver.play(read(...unread.splice(0, unread.length - 1)));
    while (isEarly(driver.state, stop.hook)) play('row');
    for (const step of [stop, ...order.slice(stopAt)]) play(step);
    const reported = driver.events.flatMap((event) =>
      event.type === 'said' ? event.text : (event.outcome?.text ?? []),
    );
    expect(reported).toEqual(texts);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('text from the desk that joined a turn is reported after it', () => {
  const driver = player();
  const typed = heard('UserPromptSubmit', { prompt: 'and lint' });
  const stop = heard('Stop', { last_assistant_message: 'both done' });
  for (const event of [sending, heard('UserPromptSubmit'), typed, stop, idle, idle, idle]) driver.play(event);
  expect(driver.events.slice(-3)).toMatchObject([
    { turn: 'chat', type: 'ended' },
    { type: 'desk', text: 'and lint' },
    { type: 'ended', outcome: { text: 'both done' } },
  ]);
});

test("a turn and a request in an earlier version's notes carry on", () => {
  const driver = player(
    Notes.parse({
      program: { auto: false, pid: 7, serverPid: 6, launchedAt: 1 },
      ready: 7,
      commands: [],
      conversation: 's',
      counted: { t: { offset: 0 } },
      turn: { id: 'old', phase: 'working', policy: 'ask', skilled: false, answers: [], promptId: 'p1', spoke: true },
      taken: 'old',
      calls: { a: { name: 'Bash', input: 'x', subagent: false, request: 'r', asking: true } },
      tasks: {},
    }),
  );
  const server = { id: 'b1', type: 'shell', command: 'npm run dev' };
  driver.play(heard('PostToolUse', {}, { call: bash('a') }));
  driver.play(heard('Stop', { last_assistant_message: 'done', background_tasks: [server] }));
  expect(driver.events).toMatchObject([
    { type: 'request-closed', id: 'r' },
    { turn: 'old', type: 'tool-done' },
    { turn: 'old', type: 'job', job: { title: 'npm run dev' } },
    { turn: 'old', type: 'ended', outcome: { text: 'done' } },
  ]);
});

test('a request keeps the id that an earlier version gave it', () => {
  expect(digest(JSON.stringify(hook('PermissionRequest', { tool_name: 'Bash' })))).toBe('e08588d1003f3f490953c072');
});

test('wake-ups that come due together are one turn, and are sent again if a stopped one took them along', () => {
  const wakeUp = (title, muted) => ({
    id: title,
    kind: 'wake-up',
    title,
    turn: 'chat',
    policy: 'ask',
    muted,
    ended: muted,
  });
  const driver = player(Notes.parse({ jobs: [wakeUp('stopped', true), wakeUp('one'), wakeUp('two')] }));
  for (const prompt of ['stopped', 'one', 'two']) driver.play(heard('UserPromptSubmit', { prompt, prompt_id: prompt }));
  const blocked = { ...idle, screen: { kind: 'box', text: '', notice: 'UserPromptSubmit operation blocked by hook:' } };
  for (const event of [blocked, blocked, blocked, { type: 'steering' }]) driver.play(event);
  expect(driver.effects.filter(({ type }) => type === 'send-again')).toMatchObject([{ text: 'one\n\ntwo' }]);
  driver.play(heard('UserPromptSubmit', { prompt: 'one\n\ntwo' }));
  for (const event of [heard('Stop', { last_assistant_message: 'done' }), idle, idle]) driver.play(event);
  expect([driver.all('woke'), driver.all('ended')]).toMatchObject([[{ job: 'one' }], [{ outcome: { text: 'done' } }]]);
});

test('a wake-up that Claude Code brings forward from the full hour stays one job', () => {
  const job = { id: 'call', kind: 'wake-up', title: 'look', turn: 'chat', selfPaced: true, dueAt: 3_600_000 };
  const driver = player(Notes.parse({ jobs: [job] }));
  const listed = { id: 'cron', prompt: 'look', recurring: false, next_fire_at: 3_593_647.2 };
  for (const event of [sending, heard('UserPromptSubmit', { prompt: 'go' })]) driver.play(event);
  for (const event of [heard('Stop', { session_crons: [listed] }), idle, idle, idle]) driver.play(event);
  expect([driver.all('ended').length, driver.all('job'), driver.all('job-ended')]).toEqual([1, [], []]);
});

test("a monitor's exit code is read from the news of its end", () => {
  const { play, all } = player();
  play(sending);
  play(heard('UserPromptSubmit', { prompt: 'go' }));
  play(heard('PostToolUse', { tool_response: { taskId: 'm' } }, { call: { ...bash('c'), name: 'Monitor' } }));
  const news = '<task-id>m</task-id>\n<status>failed</status>\n<summary>Monitor "ci" script failed (exit 3)</summary>';
  play(heard('UserPromptSubmit', { prompt: `<task-notification>\n${news}` }));
  expect(all('job-ended')).toMatchObject([{ outcome: { ok: false, exitCode: 3 } }]);
});

test('a killed command counts as stopped only once its program has outlived it', () => {
  const driver = player(
    Notes.parse({ jobs: [{ id: 'b1', kind: 'command', title: 'serve', turn: 'chat', output: 'f' }] }),
  );
  const killed = { type: 'outputs-read', tails: { b1: 'listening\n[killed]\n' } };
  for (const event of [idle, idle, idle, killed, idle]) driver.play(event);
  expect(driver.all('job-ended')).toEqual([]);
  for (const event of [killed, idle]) driver.play(event);
  expect(driver.all('job-ended')).toMatchObject([{ id: 'b1', outcome: { kind: 'stopped' } }]);
});

test('the dialog of a request that was answered during a restart is not taken for a new one', () => {
  const driver = player();
  const call = { name: 'Bash', input: 'make', subagent: false };
  const dialog = { kind: 'dialog', text: 'Run make?', fromSubagent: false };
  const waiting = { type: 'looked', screen: dialog, statusBefore: 'waiting', status: 'waiting', afterKeys: false };
  for (const event of [
    sending,
    heard('UserPromptSubmit'),
    { type: 'claimed', request: 'r', call, status: 'waiting' },
    { type: 'raised', request: 'r', ask: { kind: 'permission', call: bash('a') } },
    'restart',
    { type: 'answered', request: 'r', answer: { kind: 'allow' } },
    ...[waiting, waiting, waiting],
  ])
    driver.play(event);
  expect(driver.all('request').map(({ id }) => id)).toEqual(['r']);

  // Its hook never came for the answer, so now a person has to see it.
  for (const event of [waiting, waiting, waiting]) driver.play(event);
  expect(driver.all('request').at(-1).ask).toEqual({ kind: 'dialog', screen: 'Run make?' });
});

test("a turn waits for a finished subagent's queued result, and late token counts are still looked for", () => {
  const driver = player();
  const stop = (text, more) => heard('Stop', { last_assistant_message: text, ...more });
  const subagent = { background_tasks: [{ id: 'sub', type: 'subagent' }] };
  const says = (text) => heard('MessageDisplay', { message_id: text, delta: `${text}\n` });
  for (const event of [sending, heard('UserPromptSubmit'), says('started'), stop('started', subagent), idle, idle])
    driver.play(event);
  expect(driver.all('ended')).toEqual([]);
  driver.play(heard('UserPromptSubmit', { prompt: notification('sub'), prompt_id: 'p2' }));
  for (const event of [stop('all done', { prompt_id: 'p2' }), idle, idle, idle]) driver.play(event);
  expect(driver.all('ended')).toMatchObject([{ turn: 'chat', outcome: { text: 'all done' } }]);

  const ready = { ...driver.state, notes: { ...driver.state.notes, ready: 7 } };
  const lookAfter = (ms) => nextLook(ready, idle, true, ready.live.lastEventAt + ms);
  expect([lookAfter(2000), lookAfter(6000)]).toEqual([expect.any(Number), undefined]);
});

test("after a subscription's limit, nothing is typed until its menu has opened or is overdue", () => {
  const failWith = (failure) => {
    const driver = player();
    driver.play(sending);
    driver.play(heard('UserPromptSubmit', { prompt: 'go' }));
    driver.play(read({ type: 'failure', promptId: 'p1', failure }));
    driver.play(heard('StopFailure', { error: failure.kind }));
    return driver;
  };
  const justAfter = 4500;
  expect(expectsMenu(failWith({ kind: 'overloaded', message: '' }).state, justAfter)).toBe(false);

  const driver = failWith({ kind: 'rate_limit', message: '', resetsAt: 3600_000 });
  expect(expectsMenu(driver.state, justAfter)).toBe(true);
  expect(expectsMenu(driver.state, 60_000)).toBe(false);
  driver.play({ ...idle, screen: { kind: 'limit-menu', text: '' } });
  expect(driver.effects.at(-1)).toEqual({ type: 'close-limit-menu' });
  expect(expectsMenu(driver.state, justAfter)).toBe(false);
});
