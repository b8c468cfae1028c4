import { existsSync, readFileSync } from 'node:fs';
import { execa } from 'execa';

const ps = async (pid: number, field: string): Promise<string> =>
  (await execa('ps', ['-o', `${field}=`, '-p', String(pid)])).stdout.trim();

export const residentMb = async (pid: number): Promise<number> => Number(await ps(pid, 'rss')) / 1024;

/** Processor time so far. On Linux, whose `ps` counts only whole seconds, it includes children that have ended. */
export async function cpuMs(pid: number): Promise<number> {
  const stat = `/proc/${pid}/stat`;
  if (!existsSync(stat))
    return (await ps(pid, 'time')).split(':').reduce((sum, part) => sum * 60 + Number(part), 0) * 1000;
  const ticks = readFileSync(stat, 'utf8').replace(/.*\) /, '').split(' ').slice(11, 15);
  return ticks.reduce((sum, count) => sum + Number(count), 0) * 10;
}
