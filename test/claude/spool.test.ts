import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import pino from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { NotesFile } from '../../src/agents/claude/notes-file.ts';
import { Tracker } from '../../src/agents/claude/tracker.ts';

/** A turn whose command has passed the gate, and whose stop is in the spool with no result ahead of it. */
function stoppedEarly() {
  const dir = mkdtempSync('/var/tmp/spool-');
  const transcript = join(dir, 'transcript.jsonl');
  const events = [];
  const clock = { now: Date.now() };
  const tracker = new Tracker({
    launch: { dir, env: { HOME: dir } },
    file: new NotesFile(dir),
    log: pino({ level: 'silent' }),
    now: () => clock.now,
    perform: (effect) => events.push(effect.event?.type),
    hookHeard() {},
  });
  onTestFinished(() => {
    tracker.spool.close();
    rmSync(dir, { recursive: true });
  });
  let pid = 0;
  function write(name, fields) {
    const hook = { hook_event_name: name, session_id: 's', prompt_id: 'p', transcript_path: transcript, ...fields };
    writeFileSync(join(dir, 'events', `${++pid}-1`), `${JSON.stringify(hook)}\n`);
    return tracker.spool.drain();
  }
  tracker.spool.watch();
  tracker.dispatch({ type: 'sending', prompt: { turn: 'chat', text: 'go', images: [], policy: { kind: 'bypass' } } });
  write('UserPromptSubmit');
  const call = { id: 'c', name: 'Bash', kind: 'command', detail: 'make', paths: [] };
  tracker.dispatch({ type: 'passed-gate', call, open: { name: 'Bash', input: '', subagent: false } });
  expect(write('Stop', { last_assistant_message: 'built' })).toBe(false);
  const endings = () => events.filter((type) => ['tool-done', 'tool-refused', 'ended'].includes(type));
  expect(endings()).toEqual([]);
  return { tracker, transcript, clock, write, endings };
}

test("a command's result that reaches the spool after the stop still belongs to its turn", () => {
  const { write, endings } = stoppedEarly();
  write('PostToolUse', { tool_use_id: 'c', tool_name: 'Bash', tool_input: { command: 'make' } });
  expect(endings()).toEqual(['tool-done', 'ended']);
});

test('a stop does not wait for the result of a call that the transcript shows as refused', () => {
  const { tracker, transcript, endings } = stoppedEarly();
  const message = { content: [{ type: 'tool_result', tool_use_id: 'c', is_error: true }] };
  writeFileSync(transcript, `${JSON.stringify({ type: 'user', uuid: 'u', promptId: 'p', message })}\n`);
  tracker.spool.drain();
  expect(endings()).toEqual(['tool-refused', 'ended']);
});

test('a result that never comes holds up the stop only for a moment', () => {
  const { tracker, clock, endings } = stoppedEarly();
  clock.now += 60_000;
  tracker.spool.drain();
  expect(endings()).toEqual(['ended']);
});
