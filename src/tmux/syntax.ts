/** A window of a session. Names, not ids: a new server hands the old ids to other sessions. */
export interface Target {
  session: string;
  /** `main` unless given. */
  window?: string;
}

/** The name as tmux can hold it. Letters and digits of any script stay; tmux gives the rest meanings of its own. */
export const sessionName = (name: string): string => name.replace(/[^\p{L}\p{N}_-]+/gu, '-');

export const windowName = (target: Target): string => target.window ?? 'main';

/** Without `=`, `gsd-shop` would also match `gsd-shop-2`. */
export const exactly = (target: Target): string => `=${sessionName(target.session)}:=${windowName(target)}`;

const octal = (char: string): string => `\\${char.charCodeAt(0).toString(8).padStart(3, '0')}`;

/** One line of a tmux script, in which every word is taken literally. */
export const command = (...words: string[]): string =>
  words.map((word) => `"${word.replace(/[^ -\uffff]|["\\$~]/g, octal)}"`).join(' ');

/** One word for `sh`, taken literally. */
export const shellWord = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`;
