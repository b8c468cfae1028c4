import { readFileSync, statSync } from 'node:fs';
import type { ChangeTaskView } from '../../../cards/clawspec/plan.ts';

export interface ChangeTask extends ChangeTaskView {
  /** Counted from 1. */
  line: number;
}

const ITEM = /^\s*(?:[-*+]|\d{1,9}[.)])\s*\[([^\]]*)\](.*)/;

/**
 * Counts as OpenSpec counts, without the half second that asking it takes: any list item, at any depth and even in
 * a code fence, whose box holds at most one character and is not the start of a link.
 */
export function parseTasks(markdown: string): ChangeTask[] {
  return markdown.split(/\r\n?|\n/).flatMap((source, index) => {
    const [item, box = '', rest = ''] = ITEM.exec(source) ?? [];
    const mark = box.trim();
    const isLink = /^[([]/.test(rest) && (mark !== '' || box === '');
    if (item === undefined || mark.length > 1 || isLink) return [];
    return { text: rest.trim(), done: mark.toLowerCase() === 'x', line: index + 1 };
  });
}

export const readTasks = (path: string): ChangeTask[] =>
  statSync(path, { throwIfNoEntry: false })?.isFile() ? parseTasks(readFileSync(path, 'utf8')) : [];

export const countDone = (tasks: ChangeTask[]): number => tasks.filter(({ done }) => done).length;
