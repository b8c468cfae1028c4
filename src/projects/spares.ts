// Snapshots leave out ignored and huge files, and a sandboxed command can delete those unasked. So while such commands
// run, each of those files has a spare in the state folder.
import { constants, copyFileSync, linkSync, mkdirSync, renameSync, rmSync, type Stats, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { Events } from '../events.ts';
import type { Log } from '../log.ts';
import { isSecretFile } from '../secrets/names.ts';
import type { Collection } from '../store/collection.ts';
import { digest, type Store } from '../store/store.ts';
import { isScratch } from './generated.ts';
import { isInside } from './paths.ts';
import type { Snapshots } from './snapshots/index.ts';
import { lstatOnDisk, MAX_FILE_BYTES, onDisk, stampOf } from './snapshots/names.ts';
import { DRAFT } from './snapshots/vault.ts';

const Place = z.object({ chat: z.string(), replyTo: z.string().optional(), folder: z.string() });
type Place = z.infer<typeof Place>;

/** The stamp of each file, by its name in the folder, when its spare was made. */
const Watch = Place.extend({ stamps: z.record(z.string(), z.string()) });

const Loss = Place.extend({ id: z.string(), names: z.array(z.string()) });
export type Loss = z.infer<typeof Loss>;

/** A copy also outlasts overwriting. Larger and further files get a hard link, which costs no time or space. */
const COPIED_BYTES = 256 * 1024;
const COPIED_FILES = 100;
/** A hard link cannot cross to another disk. This much is copied instead, while the whole bot waits. */
const CROSSING_BYTES = 32 * 2 ** 20;

export class Spares {
  readonly events: Events<{ lost: [loss: Loss] }>;
  /** By the session or script whose commands they guard against. */
  private readonly watches: Collection<z.infer<typeof Watch>>;
  private readonly losses: Collection<Loss>;

  constructor(private readonly deps: { store: Store; snapshots: Pick<Snapshots, 'unsaved'>; log: Log }) {
    this.events = new Events(deps.log);
    this.watches = deps.store.collection('spare-watches', Watch);
    this.losses = deps.store.collection('losses', Loss);
  }

  /** Call it after a snapshot and before sandboxed commands. It never holds them up with an error. */
  async keep(owner: string, place: Place): Promise<void> {
    try {
      // A job may have done harm since the last turn.
      this.check(owner, { goOn: true });
      const unsaved = (await this.deps.snapshots.unsaved(place.folder)) ?? [];
      const names = unsaved.filter((name) => !name.endsWith('/') && !isScratch(name));
      if (names.length === 0) return;
      const stamps = { ...this.watches.get(owner)?.stamps };
      let room = CROSSING_BYTES;
      for (const [index, name] of names.entries()) {
        const stats = fileIn(place.folder, name);
        if (!stats || stamps[name] === stampOf(stats)) continue;
        const [file, spare] = [join(place.folder, name), this.spareOf(owner, name)];
        const isSmall = stats.size <= COPIED_BYTES && index < COPIED_FILES;
        const isKept = isSmall ? copy(file, spare) : link(file, spare);
        const hasCrossed = !isKept && stats.size <= room && copy(file, spare);
        if (hasCrossed) room -= stats.size;
        if (isKept || hasCrossed) stamps[name] = stampOf(stats);
      }
      this.watches.put(owner, { ...place, stamps });
    } catch (err) {
      this.deps.log.warn({ err }, 'could not keep spares of ignored files');
    }
  }

  /** Reports what has been lost, apart from the `edited` paths, and lets go of the rest unless commands `goOn`. */
  check(owner: string, { goOn = false, edited = [] }: { goOn?: boolean; edited?: string[] } = {}): void {
    const watch = this.watches.get(owner);
    if (!watch) return;
    const { stamps, ...place } = watch;
    const isEdited = (name: string): boolean =>
      edited.includes(join(place.folder, name)) && !!fileIn(place.folder, name);
    const entries = Object.entries(stamps).filter(([name]) => !isEdited(name));
    const lost = entries.filter(([name, stamp]) => isLost(place.folder, name, stamp, this.spareOf(owner, name)));
    if (lost.length > 0) {
      const loss = { ...place, id: digest(JSON.stringify([owner, lost])), names: lost.map(([name]) => name) };
      for (const name of loss.names) linkOrCopy(this.spareOf(owner, name), this.spareOf(loss.id, name));
      this.losses.put(loss.id, loss);
      this.events.emit('lost', loss);
    }
    const left = entries.filter((entry) => !lost.includes(entry));
    if (goOn) this.watches.put(owner, { ...place, stamps: Object.fromEntries(left) });
    else {
      this.watches.delete(owner);
      rmSync(this.folderOf(owner), { recursive: true, force: true });
    }
  }

  /** Undefined once the spares have expired. What it has to replace is reported as a loss in its turn. */
  bringBack(id: string, cause: string): { restored: string[]; failed: string[] } | undefined {
    const loss = this.losses.get(id);
    if (!loss) return undefined;
    const { folder, names } = loss;
    const replaced = this.losses.get(digest(cause)) ?? {
      ...loss,
      id: digest(cause),
      names: names.filter((name) => fileIn(folder, name)),
    };
    const isSaved = (name: string): boolean =>
      !replaced.names.includes(name) ||
      Boolean(lstatOnDisk(this.spareOf(replaced.id, name))) ||
      linkOrCopy(join(folder, name), this.spareOf(replaced.id, name));
    this.losses.put(replaced.id, replaced);
    const restored = names.filter((name) => isSaved(name) && putBack(this.spareOf(id, name), folder, name));
    if (replaced.names.length > 0) this.events.emit('lost', replaced);
    return { restored, failed: names.filter((name) => !restored.includes(name)) };
  }

  private folderOf(owner: string): string {
    return join(this.deps.store.root, 'spares', digest(owner));
  }

  private spareOf(owner: string, name: string): string {
    return join(this.folderOf(owner), digest(name));
  }
}

/** A command may have left a link in the way, which must lead neither a read nor a write out of the folder. */
const staysIn = (folder: string, name: string): boolean => isInside(folder, dirname(join(folder, name)));

function fileIn(folder: string, name: string): Stats | undefined {
  const stats = lstatOnDisk(join(folder, name));
  return stats?.isFile() && staysIn(folder, name) ? stats : undefined;
}

/** Gone, emptied or, for a file of secrets, rewritten. Other ignored files change all the time as tools run. */
function isLost(folder: string, name: string, stamp: string, spare: string): boolean {
  const [now, kept] = [lstatOnDisk(join(folder, name)), lstatOnDisk(spare)];
  if (!kept?.size || now?.ino === kept.ino) return false;
  return !now?.isFile() || (stampOf(now) !== stamp && (now.size === 0 || isSecretFile(name)));
}

const link = (file: string, spare: string): boolean => makeSpare(spare, () => linkSync(onDisk(file), spare));

const copy = (file: string, spare: string): boolean =>
  (lstatOnDisk(file)?.size ?? 0) <= MAX_FILE_BYTES &&
  makeSpare(spare, () => copyFileSync(onDisk(file), spare, constants.COPYFILE_FICLONE));

const linkOrCopy = (file: string, spare: string): boolean => link(file, spare) || copy(file, spare);

function makeSpare(spare: string, write: () => void): boolean {
  mkdirSync(dirname(spare), { recursive: true, mode: 0o700 });
  rmSync(spare, { force: true });
  return succeeds(write);
}

function putBack(spare: string, folder: string, name: string): boolean {
  const path = join(folder, name);
  const draft = onDisk(join(dirname(path), DRAFT));
  return (
    staysIn(folder, name) &&
    succeeds(() => {
      mkdirSync(onDisk(dirname(path)), { recursive: true });
      rmSync(draft, { force: true });
      // Copying a huge file would hold up the bot.
      const isLinked = statSync(spare).size > MAX_FILE_BYTES && succeeds(() => linkSync(spare, draft));
      if (!isLinked) copyFileSync(spare, draft, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
      renameSync(draft, onDisk(path));
    })
  );
}

function succeeds(work: () => void): boolean {
  try {
    work();
    return true;
  } catch {
    return false;
  }
}
