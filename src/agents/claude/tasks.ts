import { join } from 'node:path';
import * as z from 'zod';
import type { Task } from '../agent.ts';
import { entriesOf, readJson } from '../files.ts';
import type { Hook } from './hooks.ts';

export type Tasks = Record<string, Task>;

const STATUS: Record<string, Task['status']> = { pending: 'pending', in_progress: 'active', completed: 'done' };

const Created = z.object({ task: z.object({ id: z.string(), subject: z.string() }) });
const Updated = z.object({ taskId: z.string(), subject: z.string().optional(), status: z.string().default('') });
const Stored = z.object({ id: z.string(), subject: z.string(), status: z.string() });
const Written = z.object({ todos: z.array(z.object({ content: z.string(), status: z.string() })) });

/** A finished list does not carry over into the next turn. */
export const unlessDone = (tasks: Tasks): Tasks =>
  Object.values(tasks).every(({ status }) => status === 'done') ? {} : tasks;

/** The list that Claude Code keeps for a conversation, and takes up again when it resumes. */
export function storedTasks(home: string, conversation: string): Tasks {
  const folder = join(home, 'tasks', conversation);
  const stored = entriesOf(folder).flatMap((name) => readJson(join(folder, name), Stored) ?? []);
  return Object.fromEntries(
    stored.map(({ id, subject, status }) => [id, { title: subject, status: STATUS[status] ?? 'pending' }]),
  );
}

/** The task list after a tool call, if that call changed it. */
export function tasksAfter(tasks: Tasks, hook: Hook): Tasks | undefined {
  switch (hook.tool_name) {
    case 'TaskCreate': {
      const task = Created.safeParse(hook.tool_response).data?.task;
      return task && { ...tasks, [task.id]: { title: task.subject, status: 'pending' } };
    }
    case 'TaskUpdate': {
      const update = Updated.safeParse(hook.tool_input).data;
      if (!update) return undefined;
      const { [update.taskId]: task, ...others } = tasks;
      if (!task) return undefined;
      if (update.status === 'deleted') return others;
      const changed = { title: update.subject ?? task.title, status: STATUS[update.status] ?? task.status };
      return { ...tasks, [update.taskId]: changed };
    }
    case 'TodoWrite': {
      const todos = Written.safeParse(hook.tool_input).data?.todos ?? [];
      const list = todos.map(({ content, status }): Task => ({ title: content, status: STATUS[status] ?? 'pending' }));
      return Object.fromEntries(list.entries());
    }
    default:
      return undefined;
  }
}
