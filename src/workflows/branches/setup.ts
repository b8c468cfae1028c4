import * as z from 'zod';
import { setupCard } from '../../../cards/branches.ts';
import { endProcesses } from '../../agents/processes.ts';
import type { Address } from '../../chat/outbox.ts';
import type { Branch } from '../../projects/branches/record.ts';
import { folderStamp, isFolder, type Project } from '../../projects/projects.ts';
import { runShell } from '../../runs/shell.ts';
import type { Collection } from '../../store/collection.ts';
import { digest } from '../../store/store.ts';
import type { Needs } from '../needs.ts';

/** The stamp keeps an owner's command from running on another repository that later takes the project's name. */
const Stored = z.object({ command: z.string(), stamp: z.string() });

const SETUP_MINUTES = 15;

/** Each project's set-up command, which an owner chooses and every new branch runs once. */
export class BranchSetup {
  private readonly commands: Collection<z.infer<typeof Stored>>;

  constructor(private readonly deps: Needs<'store' | 'config' | 'clock' | 'chats' | 'outbox' | 'branches'>) {
    this.commands = deps.store.collection('branch-setups', Stored);
  }

  of({ path }: Project): string | undefined {
    const stored = this.commands.get(digest(path));
    return stored && isFolder(path) && stored.stamp === folderStamp(path) ? stored.command : undefined;
  }

  set({ path }: Project, command?: string): void {
    if (command) this.commands.put(digest(path), { command, stamp: folderStamp(path) });
    else this.commands.delete(digest(path));
  }

  /** Runs it with a card that shows how it went. One that was stopped or cut short runs again at the next call. */
  async run({ id, project, folder }: Branch, address: Address, signal: AbortSignal): Promise<void> {
    const { store, config, clock, chats, outbox, branches } = this.deps;
    const command = this.of(project);
    if (!command || branches.get(id)?.isSetUp || signal.aborted) return;
    const { lang } = chats.get(address.chat);
    const key = `branch/${id}/setup/${address.replyTo}`;
    const owner = `${store.root}/branch-${id}`;
    outbox.show(key, address, setupCard(lang, command));
    await endProcesses(owner);
    signal.throwIfAborted();
    const exit = await runShell({
      owner,
      command,
      cwd: folder,
      env: { ...config.childEnv, LARKMUX_PROJECT: project.path },
      timeoutMs: SETUP_MINUTES * 60_000,
      signal,
      onOutput: () => {},
    });
    branches.update(id, { preparedAt: clock.now(), isSetUp: exit.fault !== 'stopped' });
    outbox.show(key, address, setupCard(lang, command, { ...exit, minutes: SETUP_MINUTES }));
  }
}
