import * as z from 'zod';
import type { Project } from '../projects/projects.ts';
import type { Collection } from '../store/collection.ts';
import { digest, type Store } from '../store/store.ts';

/** Each project's check command. It lives in the state folder, since whatever is in the project an agent can edit. */
export class Checks {
  private readonly commands: Collection<string>;

  constructor(store: Store) {
    this.commands = store.collection('checks', z.string());
  }

  of({ path }: Project): string | undefined {
    return this.commands.get(digest(path));
  }

  set({ path }: Project, command?: string): void {
    if (command) this.commands.put(digest(path), command);
    else this.commands.delete(digest(path));
  }
}
