import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

/** A path in the installed package. This file and its bundle both sit one level below the package root. */
export const assetPath = (path: string): string => fileURLToPath(new URL(`../${path}`, import.meta.url));

/** Fills `prompts/<name>.md`. One pass, so a `{{word}}` inside a value stays as it is. */
export function prompt(name: string, values: Record<string, string | number> = {}): string {
  return readFileSync(assetPath(`prompts/${name}.md`), 'utf8')
    .trim()
    .replace(/\{\{(\w+)\}\}/g, (_, key: string) => {
      if (values[key] === undefined) throw new Error(`prompts/${name}.md needs a value for {{${key}}}`);
      return String(values[key]);
    });
}
