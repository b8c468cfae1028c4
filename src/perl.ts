import { existsSync } from 'node:fs';

export const PERL = '/usr/bin/perl';

/** Only on Linux. On macOS, Perl starts no sooner than curl, and the sandbox needs no lock. */
export const usesPerl = (): boolean => process.platform === 'linux' && existsSync(PERL);

/** A Perl string that is taken literally. */
export const perlString = (text: string): string => `'${text.replace(/['\\]/g, '\\$&')}'`;
