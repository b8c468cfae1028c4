import { homedir } from 'node:os';

/** The variables that a program is started with. */
export type Env = Record<string, string>;

/** The home folder of programs that get this environment, which need not be larkmux's own. */
export const userHome = ({ HOME }: Partial<Env>): string => HOME ?? homedir();
