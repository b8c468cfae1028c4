import { statSync } from 'node:fs';
import { orUndefined } from '../../errors.ts';

/** What git said, and the files that it had to read to say so. They need not exist. */
export interface GitAnswer<T> {
  value: T;
  files: string[];
}

/** When a file last changed in any way. Of a folder, only that it is there counts. */
function changedAt(path: string): number {
  const stats = orUndefined(() => statSync(path, { throwIfNoEntry: false }));
  return stats?.isDirectory() ? 1 : (stats?.ctimeMs ?? 0);
}

/** A file can change twice within one tick of its clock, which on some file systems counts whole seconds. */
const isWellBefore = (time: number, now: number): boolean => time + (time % 1000 ? 20 : 2000) < now;

/** The last answer to a question, which holds while its files are unchanged. Looking at those is far quicker than git. */
export class Remembered<T> {
  private last?: GitAnswer<T> & { question: string; times: number[] };

  async get(ask: () => Promise<GitAnswer<T>>, question = ''): Promise<T> {
    const { last } = this;
    if (last?.question === question && last.files.every((file, n) => changedAt(file) === last.times[n]))
      return last.value;
    const askedAt = Date.now();
    const answer = await ask();
    const times = answer.files.map(changedAt);
    this.last = times.every((time) => isWellBefore(time, askedAt)) ? { ...answer, question, times } : undefined;
    return answer.value;
  }
}
