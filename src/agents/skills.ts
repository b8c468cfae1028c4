import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { oneLine } from '../../cards/common.ts';
import type { SlashCommand } from './agent.ts';
import { entriesOf } from './files.ts';

/** Deep enough for any real layout, and an end to a link that leads back to its own folder. */
const MAX_DEPTH = 4;

/**
 * The top-level text fields of a Markdown file's front matter. This is not a YAML parser on purpose: the agents
 * accept what YAML refuses, such as `argument-hint: [phase] [--auto]` or a colon in a description.
 */
export function frontMatter(markdown: string): Record<string, string> {
  const block = /^\uFEFF?---[ \t]*\r?\n([\s\S]*?)\n---/.exec(markdown)?.[1] ?? '';
  const fields = block.replaceAll('\r', '').matchAll(/^([\w-]+):(.*(?:\n[ \t].*)*)/gm);
  return Object.fromEntries([...fields].map(([, name, value = '']) => [name, scalar(value)]));
}

function scalar(raw: string): string {
  const text = oneLine(raw);
  if (/^".*"$/.test(text)) return text.slice(1, -1).replace(/\\(["\\])/g, '$1');
  if (/^'.*'$/.test(text)) return text.slice(1, -1).replaceAll("''", "'");
  return text.replace(/^[|>][+-]? /, '');
}

export interface CommandFile extends SlashCommand {
  path: string;
  fields: Record<string, string>;
}

/** Each `<folder>/<name>/SKILL.md`. A missing folder has none. */
export const skillsIn = (folder: string): CommandFile[] =>
  entriesOf(folder).flatMap((name) => read(name, join(folder, name, 'SKILL.md')));

/** Each `<folder>/<name>.md`; one in a subfolder is named `<subfolder>:<name>`. */
export function commandsIn(folder: string, parents: string[] = []): CommandFile[] {
  return entriesOf(folder).flatMap((entry) => {
    const path = join(folder, entry);
    if (entry.endsWith('.md')) return read([...parents, entry.slice(0, -'.md'.length)].join(':'), path);
    return parents.length < MAX_DEPTH ? commandsIn(path, [...parents, entry]) : [];
  });
}

/** One command for each name: the first. */
export function distinct(commands: SlashCommand[]): SlashCommand[] {
  const byName = new Map<string, SlashCommand>();
  for (const { name, description, argumentHint } of commands) {
    if (!byName.has(name)) byName.set(name, { name, description, argumentHint });
  }
  return [...byName.values()];
}

function read(name: string, path: string): CommandFile[] {
  try {
    // Reading a pipe or a device that a repository links to would never end.
    if (!statSync(path).isFile()) return [];
    const fields = frontMatter(readFileSync(path, 'utf8'));
    const [description, argumentHint] = [fields.description || undefined, fields['argument-hint'] || undefined];
    return [{ name, description, argumentHint, path, fields }];
  } catch {
    return [];
  }
}

/** Adds an agent's own commands, apart from any that the user has replaced. */
export const withBuiltIn = (installed: SlashCommand[], names: string[]): SlashCommand[] =>
  distinct([...installed, ...names.map((name) => ({ name }))]);
