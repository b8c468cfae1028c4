import { constants, existsSync, readFileSync, statSync } from 'node:fs';
import { access, chmod, readdir, readFile, statfs } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import type { Finding } from '../../../cards/doctor.ts';
import { doctorWords } from '../../../cards/doctor.ts';
import { storeWords } from '../../../cards/store.ts';
import { listed } from '../../../cards/text.ts';
import type { Config } from '../../config.ts';
import { errorCode } from '../../errors.ts';
import { FORMAT } from '../../store/migrations.ts';
import { shellWord } from '../../tmux/syntax.ts';
import { findings, topic } from './finding.ts';

const LOW_MB = 500;
const FULL_MB = 50;
const LISTED = 10;

const STATE = topic('state');

const STORE = findings((lang) => doctorWords[lang].topics.state, storeWords);

const nearestExisting = (path: string): string => (existsSync(path) ? path : nearestExisting(dirname(path)));

export async function checkDisk({ stateDir }: Config): Promise<Finding> {
  const disk = topic('disk');
  const { bavail, bsize } = await statfs(nearestExisting(stateDir));
  const megabytes = Math.floor((bavail * bsize) / 2 ** 20);
  if (megabytes >= LOW_MB) return disk.ok((t) => t.free((megabytes / 1024).toFixed(1)));
  return disk[megabytes < FULL_MB ? 'problem' : 'warning']((t) => t.lowDisk(megabytes, stateDir));
}

/** Only looks: the bot may be running, or may never have run. */
export async function checkState(config: Config): Promise<Finding[]> {
  const folder = nearestExisting(config.stateDir);
  const writable = await access(folder, constants.W_OK).then(
    () => statSync(folder).isDirectory(),
    () => false,
  );
  if (!writable) return [STORE.problem((t) => t.unwritable(folder))];
  const faults = [...exposed(config), ...(folder === config.stateDir ? await faultyDocuments(folder) : [])];
  return faults.length > 0 ? faults : [STATE.ok((t) => t.fine)];
}

function exposed({ stateDir, savedSettings, secrets }: Config): Finding[] {
  const dotenv = resolve('.env');
  const holdsSecret = existsSync(dotenv) && secrets.some((secret) => readFileSync(dotenv, 'utf8').includes(secret));
  return [stateDir, savedSettings, ...(holdsSecret ? [dotenv] : [])].flatMap((path) => {
    const mode = statSync(path, { throwIfNoEntry: false })?.mode ?? 0;
    if ((mode & 0o077) === 0) return [];
    const finding = STATE.warning((t) => t.exposed(path), `chmod go= ${shellWord(path)}`);
    return { ...finding, repair: () => chmod(path, mode & 0o700) };
  });
}

async function faultyDocuments(stateDir: string): Promise<Finding[]> {
  const files = await filesIn(stateDir, 2);
  const damaged = files.filter((path) => path.includes('.json.damaged-'));
  const unreadable: string[] = [];
  for (const path of files.filter((file) => file.endsWith('.json'))) {
    try {
      if (JSON.parse(await readFile(path, 'utf8')).format > FORMAT) {
        return [STORE.problem((t) => t.newer(path))];
      }
    } catch (error) {
      if (errorCode(error) !== 'ENOENT') unreadable.push(path);
    }
  }

  return [
    ...(unreadable.length > 0 ? [STATE.problem((t, lang) => t.unreadable(listed(lang, unreadable, LISTED)))] : []),
    ...(damaged.length > 0 ? [STATE.warning((t, lang) => t.damaged(listed(lang, damaged, LISTED)))] : []),
  ];
}

/** Documents lie at the top or one folder down. Deeper are snapshots, attachments and the agents' own files. */
async function filesIn(folder: string, depth: number): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true });
  const found = entries.map((entry) => {
    const path = join(folder, entry.name);
    if (entry.isFile()) return [path];
    return entry.isDirectory() && depth > 1 ? filesIn(path, depth - 1) : [];
  });
  return (await Promise.all(found)).flat();
}
