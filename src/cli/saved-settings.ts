import { existsSync, readFileSync, rmSync } from 'node:fs';
import { parse } from 'dotenv';
import type { Config } from '../config.ts';
import { draftOf, replaceFile } from '../store/replace-file.ts';
import { Store } from '../store/store.ts';

type Paths = Pick<Config, 'stateDir' | 'savedSettings'>;

export const readSavedSettings = ({ savedSettings }: Paths): string =>
  existsSync(savedSettings) ? readFileSync(savedSettings, 'utf8') : '';

/** Replaces these settings, and keeps every other line. */
export function saveSettings(paths: Paths, settings: Record<string, string | undefined>): void {
  new Store(paths.stateDir);
  const lines = readSavedSettings(paths).split(/\r?\n/);
  const kept = lines.filter((line) => !Object.keys(parse(line)).some((name) => name in settings));
  const added = Object.entries(settings).map(([name, value]) => `${name}='${value}'`);
  const text = [kept.join('\n').trimEnd(), ...added].join('\n').trimStart();
  // A draft that is already there would keep its permissions.
  rmSync(draftOf(paths.savedSettings), { force: true });
  replaceFile(paths.savedSettings, `${text}\n`, { synced: true });
}
