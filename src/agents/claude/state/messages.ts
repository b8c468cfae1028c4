// What the main agent writes. Hooks show it as it is written, but late and in any order, so they only feed the
// progress card. Finished messages come from the transcript, which has them all in order about 100 ms later.
import type { ToolCall } from '../../agent.ts';
import type { Hook } from '../hooks.ts';
import type { Reading, TranscriptEvent } from '../transcripts.ts';
import type { AgentTurn } from './notes.ts';
import { callFinished, callRefused } from './requests.ts';
import { type DriverState, type DriverStep, emit } from './state.ts';

/** Enough of an answer to recognise it later. */
export const openingOf = (text: string): string => text.slice(0, 200);

export function displayed(step: DriverStep, turn: AgentTurn, { message_id: id = '', index, delta }: Hook): void {
  const { live } = step;
  if (!delta) return;
  if (id !== live.message.id) {
    // A late line of an earlier message.
    if (id in live.displayed) return;
    live.message = { id, lines: {} };
  }
  live.displayed[id] ||= delta.trim();
  live.message.lines[index] = delta;
  emit(step, { turn: turn.id, type: 'text', text: Object.values(live.message.lines).join('') });
}

export function transcriptRead(step: DriverStep, { rows, cursor, model }: Reading): void {
  const { notes, live } = step;
  const { turn, previous } = notes;
  notes.transcript = cursor;
  if (model && model !== live.model) emit(step, { type: 'model', name: model });
  live.model = model ?? live.model;
  for (const row of rows) {
    const { promptId } = row;
    const latest = notes.written.at(-1);
    if (turn?.promptIds.includes(promptId)) turn.failure = row.type === 'failure' ? row.failure : undefined;
    if (row.type === 'report' && turn?.phase === 'sent' && turn.command === 'context') turn.answer = row.text;
    if (row.type === 'shell-input') notes.shellInputs[promptId] = row.text;
    if (row.type === 'call' && latest?.promptId === promptId) latest.beforeCall = true;
    if (turn?.promptIds.includes(promptId) && turn.phase !== 'sent') followReads(step, turn, row);
    if (row.type === 'result' && !row.ok) callRefused(step, row.id);
    if (row.type !== 'text') continue;
    // The answer of a turn that ended before its transcript had it.
    if (previous?.promptId === promptId && previous.answer === openingOf(row.text)) previous.answer = undefined;
    else notes.written.push({ id: row.id, promptId, text: row.text });
    for (const [id, line] of Object.entries(live.displayed)) if (row.text.includes(line)) live.displayed[id] = '';
  }
  if (turn && turn.phase !== 'sent') sayEarlierMessages(step, turn);
}

/** Most reads raise no hook, so only the transcript tells of them. */
function followReads(step: DriverStep, turn: AgentTurn, row: TranscriptEvent): void {
  if (row.type !== 'read' && row.type !== 'result') return;
  const { id } = row;
  const path = row.type === 'read' ? row.path : turn.reads?.[id];
  if (path === undefined) return;
  const call: ToolCall = { id, name: 'Read', kind: 'read', detail: path, paths: [path] };
  step.live.lastEventAt = step.now;
  turn.reads ??= {};
  if (row.type === 'read') {
    turn.reads[id] = path;
    turn.spoke = true;
    sayEarlierMessages(step, turn);
    emit(step, { turn: turn.id, type: 'tool', call });
    return;
  }
  delete turn.reads[id];
  callFinished(step, id);
  // One that failed, rather than being refused, has raised a hook.
  if (row.ok) emit(step, { turn: turn.id, type: 'tool-done', call, ok: true, output: '' });
  else emit(step, { turn: turn.id, type: 'tool-refused', id });
}

/** Whether the transcript has yet to give a message that came before this answer. */
export function lacksMessages({ notes, live }: DriverState, answer: string): boolean {
  if (notes.written.some(({ text }) => text === answer)) return false;
  return Object.values(live.displayed).some((line) => !answer.includes(line));
}

/** Reports all that these prompts led to before `answer`. Gives whether the transcript already had the answer. */
export function sayAllBefore(step: DriverStep, turn: string, promptIds: string[], answer: string | undefined): boolean {
  const own = step.notes.written.filter(({ promptId }) => promptIds.includes(promptId));
  const position = own.findLastIndex(({ text, beforeCall }) => text === answer && !beforeCall);
  say(step, turn, position < 0 ? own : own.slice(0, position));
  step.notes.written = step.notes.written.filter((written) => written !== own[position]);
  return position >= 0;
}

function sayEarlierMessages(step: DriverStep, turn: AgentTurn): void {
  const own = step.notes.written.filter(({ promptId }) => turn.promptIds.includes(promptId));
  const mayBeAnswer = own.findIndex(({ beforeCall }) => !beforeCall);
  // After a stop that did not end the turn, an earlier answer is only a message once more work follows it.
  const count = turn.answer === undefined && mayBeAnswer >= 0 ? mayBeAnswer : own.findLastIndex(isBeforeCall) + 1;
  say(step, turn.id, own.slice(0, count));
}

const isBeforeCall = ({ beforeCall }: { beforeCall?: boolean }): boolean => Boolean(beforeCall);

function say(step: DriverStep, turn: string, messages: { id: string; text: string }[]): void {
  if (messages.length === 0) return;
  for (const { id, text } of messages) emit(step, { turn, type: 'said', id, text });
  step.notes.written = step.notes.written.filter((written) => !messages.includes(written));
}
