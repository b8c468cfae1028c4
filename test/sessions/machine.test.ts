import fc from 'fast-check';
import { expect, test } from 'vitest';
import { resultCard } from '../../cards/result.ts';
import { initialState, openRequests } from '../../src/sessions/machine/state.ts';
import { transition } from '../../src/sessions/machine/transition.ts';
import { MAX_LOSSES } from '../../src/sessions/machine/turns.ts';
import { newRecord, SessionRecord } from '../../src/sessions/record.ts';
import { attemptId, hasBegun, isLimited, isLive, needsInterrupt } from '../../src/sessions/turn.ts';

const alice = { id: 'feishu:ou_alice' };
const checkout = { project: { name: 'shop', path: '/shop' }, folder: '/shop' };
const spec = (id, more = {}) => ({ id, title: id, text: id, policy: { kind: 'ask' }, asker: alice, ...more });
const command = (id, detail = id) => ({ id, name: 'Bash', kind: 'command', detail, paths: [] });

/** A session whose effects are only written down, so that a test decides when and whether each comes back. */
function simulate() {
  const session = {
    state: initialState(newRecord({ id: 's', chat: 'c', checkout, agent: 'claude', role: 'main' }, 0)),
    now: 0,
    effects: [],
    /** The reports that have been asked for and not finished. */
    reports: [],
    dispatch(event) {
      const before = JSON.stringify(session.state);
      const { state, effects } = transition(session.state, event, ++session.now);
      if (JSON.stringify(session.state) !== before)
        throw new Error(`${event.type} changed the state that it was given`);
      session.state = state;
      for (const effect of effects) {
        const turn = state.record.turns.find(({ id }) => id === effect.turn);
        session.effects.push({ ...effect, of: turn });
        if (effect.type.startsWith('report')) session.reports.push(effect);
      }
    },
    finishReport() {
      const { type, turn, jobs } = session.reports.shift() ?? {};
      if (type) session.dispatch(turn ? { type: 'turn-reported', turn, after: 'x' } : { type: 'jobs-reported', jobs });
    },
    restart() {
      const stored = JSON.parse(JSON.stringify(session.state.record));
      expect(SessionRecord.parse(stored)).toEqual(stored);
      session.state = initialState(stored);
      session.reports = [];
      session.effects.push({ type: 'restart' });
      session.dispatch({ type: 'restarted' });
    },
    lose() {
      session.dispatch({ type: 'ended-program', why: { kind: 'lost' } });
      session.dispatch({ type: 'lost', error: 'died' });
    },
    /** With no time to wait, another account is free. */
    limit(turn, ms) {
      const wait = { words: 'limit', profile: 'default', until: session.now + ms, stated: true };
      session.dispatch({ type: 'limited', attempt: attemptId(turn), wait: ms ? wait : undefined });
    },
    turn: (id) => session.state.record.turns.find((turn) => turn.id === id),
  };
  return session;
}

/** Each move is given the session and a small number that picks what it is about. */
const MOVES = {
  submit: (s) => s.dispatch({ type: 'submit', spec: spec(`t${s.now}`) }),
  stop: (s, turn) => s.dispatch({ type: 'stop', turn: turn.id, by: alice }),
  withdraw: (s, turn) => s.dispatch({ type: 'withdraw', turn: turn.id, steered: false }),
  accept: (s, turn) => s.dispatch({ type: 'accepted', turn: attemptId(turn) }),
  busy: (s, turn) => s.dispatch({ type: 'busy', turn: attemptId(turn), notice: 'hook' }),
  answer: (s, turn) => s.dispatch({ type: 'ended', turn: attemptId(turn), outcome: { kind: 'answered', text: 'a' } }),
  desk: (s) => s.dispatch({ type: 'desk', turn: `d${s.now}`, text: 'typed' }),
  wake: (s, _, n) => s.dispatch({ type: 'woke', turn: `w${s.now}`, job: `j${n}` }),
  job: (s, turn, n) =>
    s.dispatch({ type: 'job', turn: attemptId(turn), job: { id: `j${n}`, kind: 'command', title: 'j' } }),
  endJob: (s, _, n) => s.dispatch({ type: 'job-ended', id: `j${n}`, outcome: { kind: 'finished', ok: true } }),
  stopJob: (s, _, n) => s.dispatch({ type: 'stop-job', job: `j${n}`, by: alice }),
  ask: (s, _, n) => s.dispatch({ type: 'request', id: `r${n}`, ask: { kind: 'plan', plan: 'p' } }),
  review: (s, _, n) => s.dispatch({ type: 'reviewed', request: `r${n}` }),
  allow: (s, _, n) => s.dispatch({ type: 'answer', request: `r${n}`, answer: { kind: 'allow' }, by: alice }),
  deny: (s, _, n) => s.dispatch({ type: 'answer', request: `r${n}`, answer: { kind: 'deny' }, by: alice }),
  closeRequest: (s, _, n) => s.dispatch({ type: 'request-closed', id: `r${n}` }),
  work: (s, turn, n) => s.dispatch({ type: 'tool', turn: attemptId(turn), call: command(`c${n}`) }),
  limit: (s, turn, n) => s.limit(turn, n * 5),
  timePasses: (s) => s.dispatch({ type: 'time-passed' }),
  tryNow: (s) => s.dispatch({ type: 'try-now' }),
  report: (s) => s.finishReport(),
  lose: (s) => s.lose(),
  restart: (s) => s.restart(),
};

/** Plays random moves, calling `each` after every one with the state from before it. */
function forAnyOrder(each, atEnd = () => {}) {
  const moves = fc.array(fc.tuple(fc.constantFrom(...Object.keys(MOVES)), fc.nat(2)), { maxLength: 60, size: 'max' });
  const play = (chosen) => {
    const session = simulate();
    for (const [name, n] of chosen) {
      const before = session.state;
      const { turns } = before.record;
      MOVES[name](session, turns[n % turns.length] ?? { id: 'none', losses: 0 }, n);
      each(session, before, name);
    }
    atEnd(session);
  };
  fc.assert(fc.property(moves, play), { seed: 7717, numRuns: 120 });
}

test('prompts go out in order, one at a time, and each attempt once between restarts', () => {
  forAnyOrder(
    ({ state }) => {
      const submitted = state.record.turns.filter(({ origin }) => origin.kind === 'person');
      expect(submitted.filter((turn) => isLive(turn) || isLimited(turn)).length).toBeLessThanOrEqual(1);
    },
    ({ effects }) => {
      let sent = [];
      let last = 0;
      for (const { type, of } of effects) {
        if (type === 'restart') sent = [];
        if (type !== 'send') continue;
        expect(sent).not.toContain(attemptId(of));
        sent.push(attemptId(of));
        if (of.origin.kind !== 'person') continue;
        expect(of.createdAt).toBeGreaterThanOrEqual(last);
        last = of.createdAt;
      }
    },
  );
});

test('an ended turn stays ended, one that had begun is continued, and the first answer to a request stands', () => {
  forAnyOrder(({ state, turn }, before) => {
    for (const { id, phase } of before.record.turns) {
      const now = turn(id)?.phase;
      if (phase.state === 'ended' && now) expect(now.state).toBe('ended');
      if (phase.state !== 'ended') expect(now).toBeDefined();
      const isToBeSent = now?.state === 'sending' || now?.state === 'limited';
      if (isToBeSent && hasBegun(turn(id))) expect(now.interrupted).toBe(true);
      if (phase.state === 'running' && now.state === 'sending' && !now.afterLimit) expect(now.interrupted).toBe(true);
    }
    for (const settled of before.record.requests.filter((request) => request.state !== 'open')) {
      expect(state.record.requests.find(({ id }) => id === settled.id) ?? settled).toEqual(settled);
    }
  });
});

test('a wait for a limit ends only at its time or when a person says so, uses up no recovery, and is always shown', () => {
  forAnyOrder(({ turn, now, effects }, before, move) => {
    for (const waiting of before.record.turns.filter(isLimited)) {
      const { phase, losses, policy } = turn(waiting.id);
      expect([losses, policy]).toEqual([waiting.losses, waiting.policy]);
      if (phase.state === 'ended') expect(['stop', 'withdraw']).toContain(move);
      expect(needsInterrupt(turn(waiting.id))).toBe(false);
      const isDue = move === 'timePasses' && now >= waiting.wait.until;
      expect(phase.state === 'sending').toBe(isDue || move === 'tryNow' || move === 'submit');
      const shown = effects.findLast(({ type, turn: id }) => type === 'show-wait' && id === waiting.id);
      expect(shown.of.phase.state).toBe(phase.state);
    }
  });
});

test('a job leaves the session only in a report of its own or in that of its turn', () => {
  forAnyOrder(({ state, turn }, before) => {
    for (const job of before.record.jobs.filter(({ id }) => !state.record.jobs.some((other) => other.id === id))) {
      const inItsTurn = turn(job.turn)?.trace.commands.some((run) => run.command === job.title);
      expect(before.reporting.includes(job.id) || inItsTurn).toBe(true);
    }
  });
});

test('whatever has happened, a session whose agent does nothing but die ends with nothing left open', () => {
  forAnyOrder(
    () => {},
    (session) => {
      const rounds = (session.state.record.turns.length + 1) * (MAX_LOSSES + 1);
      for (let round = 0; round < rounds; round++) {
        session.dispatch({ type: 'try-now' });
        session.lose();
        while (session.reports.length > 0) session.finishReport();
      }
      const { record, arriving, reporting, activity } = session.state;
      expect([record.turns, record.jobs, openRequests(record), arriving, reporting]).toEqual([[], [], [], [], []]);
      expect(activity).toEqual({});
    },
  );
});

test('a turn that the agent took just before it died with the bot is continued in the new program', () => {
  const session = simulate();
  session.dispatch({ type: 'submit', spec: spec('t1') });
  session.restart();
  // The driver finds this in what the dead program left, and only then launches another.
  session.dispatch({ type: 'accepted', turn: 't1' });
  session.dispatch({ type: 'replaced', stale: [], survivingJobs: [], error: 'died' });
  expect(session.effects.at(-1)).toMatchObject({ type: 'send', of: { losses: 1, phase: { interrupted: true } } });
});

test('a turn typed at the desk that died with the bot fails with a reason', () => {
  const session = simulate();
  session.dispatch({ type: 'desk', turn: 'd', text: 'typed' });
  session.restart();
  session.dispatch({ type: 'replaced', stale: [], survivingJobs: [], error: 'died' });
  expect(session.turn('d').phase.ending).toEqual({ kind: 'failed', error: 'died', retryable: true });
});

test('a turn that lost its agent is continued, not begun again, even if its recovery meets a usage limit', () => {
  const session = simulate();
  session.dispatch({ type: 'submit', spec: spec('t1') });
  session.dispatch({ type: 'accepted', turn: 't1' });
  session.lose();
  session.dispatch({ type: 'accepted', turn: attemptId(session.turn('t1')) });
  session.limit(session.turn('t1'), 1);
  session.dispatch({ type: 'time-passed' });
  expect(session.turn('t1').phase).toEqual({ state: 'sending', interrupted: true, afterLimit: true });
});

test('a refused prompt is continued, not sent again, if another turn may have taken it up during the wait', () => {
  const afterWait = ({ taken = true, before = [], during = [] }) => {
    const session = simulate();
    session.dispatch({ type: 'submit', spec: spec('t1') });
    for (const event of [...(taken ? [{ type: 'accepted', turn: 't1' }] : []), ...before]) session.dispatch(event);
    session.limit(session.turn('t1'), 1);
    for (const event of [...during, { type: 'time-passed' }]) session.dispatch(event);
    return session.turn('t1').phase.interrupted ? 'continued' : 'sent again';
  };
  const job = { type: 'job', turn: 'earlier', job: { id: 'j', kind: 'command', title: 'build' } };
  const works = { type: 'tool', turn: 'other', call: command('c') };
  const [woke, typed] = [{ type: 'woke' }, { type: 'desk', text: 'go on' }].map((event) => ({
    ...event,
    turn: 'other',
  }));
  expect(afterWait({ during: [woke, works] })).toBe('continued');
  expect(afterWait({ during: [typed, works] })).toBe('continued');
  // The job could wake the agent just as the prompt is on its way.
  expect(afterWait({ before: [job] })).toBe('continued');
  expect(afterWait({ during: [woke] })).toBe('sent again');
  expect(afterWait({ taken: false, before: [job], during: [woke, works] })).toBe('sent again');
});

test('a turn that the agent starts takes over from the job that woke it, or else from the last turn', () => {
  const session = simulate();
  const run = (id, more, during = []) => {
    session.dispatch({ type: 'submit', spec: spec(id, more) });
    for (const event of [{ type: 'accepted' }, ...during, { type: 'ended', outcome: { kind: 'answered', text: '' } }])
      session.dispatch({ ...event, turn: id });
    session.finishReport();
  };
  const first = { asker: { id: 'bob' }, replyTo: 'm1', policy: { kind: 'bypass' } };
  const second = { asker: alice, replyTo: 'm2', policy: { kind: 'read-only' } };
  run('t1', { ...first, quiet: true }, [{ type: 'job', job: { id: 'j', kind: 'command', title: 'build' } }]);
  run('t2', second);
  session.dispatch({ type: 'woke', turn: 'w1' });
  expect(session.turn('w1')).toMatchObject({ ...second, origin: { kind: 'agent' } });

  session.dispatch({ type: 'job-ended', id: 'j', outcome: { kind: 'finished', ok: true } });
  session.finishReport();
  session.dispatch({ type: 'woke', turn: 'w2', job: 'j' });
  expect(session.turn('w2')).toMatchObject({ ...first, title: 'build' });
  expect(session.turn('w2').quiet).toBeFalsy();
});

test('counts stay true past the end of the list and when calls are reported again, and waiting is not working', () => {
  const session = simulate();
  for (const id of ['ahead', 't']) session.dispatch({ type: 'submit', spec: spec(id) });
  session.now += 23_000;
  session.dispatch({ type: 'stop', turn: 'ahead', by: alice });
  session.finishReport();
  for (const index of [...Array(111).keys(), 0, 1]) {
    session.dispatch({ type: 'tool-done', turn: 't', call: command(`c${index}`), ok: index !== 3, output: '' });
  }
  const { trace, startedAt } = session.turn('t');
  expect(session.now - startedAt).toBeLessThan(1000);

  const view = { ...trace, ending: { kind: 'answered', text: '' }, earlier: [], images: [], jobs: [], elapsedMs: 0 };
  const card = JSON.stringify(resultCard('en', view));
  expect(card).toContain('111 commands run, 1 failed');
  expect(card).toContain('✗ c3');
});

test('a stopped turn lists the commands that were running, and not those that waited for permission', () => {
  const session = simulate();
  session.dispatch({ type: 'submit', spec: spec('t') });
  const turn = attemptId(session.turn('t'));
  for (const id of ['migrate', 'push', 'deploy']) session.dispatch({ type: 'tool', turn, call: command(id) });
  session.dispatch({ type: 'request', id: 'r', ask: { kind: 'permission', call: command('deploy') } });
  session.dispatch({ type: 'stop', turn: 't', by: alice });
  session.dispatch({ type: 'tool-done', turn, call: command('push'), ok: true, exitCode: 0, output: '' });
  expect(session.turn('t').trace.commands).toMatchObject([
    { command: 'migrate', stopped: true },
    { command: 'push', ok: true },
  ]);
});

test('a message that is reported only after its turn was stopped is kept once', () => {
  const session = simulate();
  session.dispatch({ type: 'submit', spec: spec('t') });
  const turn = attemptId(session.turn('t'));
  session.dispatch({ type: 'text', turn, text: 'The cause is\n' });
  session.dispatch({ type: 'stop', turn: 't', by: alice });
  session.dispatch({ type: 'said', turn, id: 'm', text: 'The cause is\nthe cache' });
  expect(session.turn('t').trace.said).toEqual([{ id: 'm', text: 'The cause is\nthe cache' }]);
});

test('progress names a file from the top of the project, and leaves a command as it is', () => {
  const session = simulate();
  session.dispatch({ type: 'submit', spec: spec('t') });
  const turn = attemptId(session.turn('t'));
  const edit = { id: 'e', name: 'Write', kind: 'edit', detail: '/shop/src/a.ts', paths: ['/shop/src/a.ts'] };
  for (const call of [edit, command('c', 'rm /shop/a.ts')]) session.dispatch({ type: 'tool', turn, call });
  expect(session.state.activity.t.tools.map(({ detail }) => detail)).toEqual(['src/a.ts', 'rm /shop/a.ts']);
});
