import type { Scheduled } from '../workflows/schedules/index.ts';
import { callBot, caller } from './control.ts';

function describe({ text, schedules }: Scheduled): string {
  const lines = schedules.map(({ when, what, project, next, paused }) => {
    const state = paused ? 'paused' : `next: ${next ?? 'never'}`;
    return `${when}  (${project}, ${state})  ${what}`;
  });
  return text ?? (lines.join('\n') || 'Nothing is scheduled.');
}

export async function schedule(text: string, { json, chat }: { json?: boolean; chat?: string }): Promise<void> {
  const answer = await callBot<Scheduled>('task/schedule', { ...caller(), chat, text });
  console.log(json ? JSON.stringify(answer) : describe(answer));
}
