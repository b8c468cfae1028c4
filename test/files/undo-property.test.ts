import { existsSync, lstatSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { contents, scratchProject } from './project.ts';

// `b` and `b/c` take turns at being a file and a folder.
const path = fc.constantFrom('a.txt', 'b', 'b/c', '目录/文.md', 'new.txt');
const edit = fc.record({
  kind: fc.constantFrom('insert', 'insert', 'insert', 'replace', 'delete', 'rename'),
  path,
  to: path,
  line: fc.nat(12),
});
const round = fc.record({
  agent: fc.array(edit, { minLength: 1, maxLength: 3 }),
  meanwhile: fc.boolean(),
  person: fc.array(edit, { maxLength: 2 }),
});
const original = (name: string) => Array.from({ length: 12 }, (_, n) => `${name} ${n}\n`).join('');

test("undoing an agent's turns loses nothing that a person wrote, and can itself be undone", async () => {
  const property = fc.asyncProperty(fc.array(round, { minLength: 1, maxLength: 3 }), async (rounds) => {
    const p = scratchProject({ 'a.txt': original('a'), b: original('b'), '目录/文.md': original('c') });
    const start = contents(p.dir);
    let count = 0;
    const isFile = (name: string) => existsSync(p.at(name)) && lstatSync(p.at(name)).isFile();
    const isFree = (name: string) => !existsSync(p.at(name)) && !isFile(dirname(name));
    /** Returns the paths that it wrote. */
    const perform = (who: string, { kind, path, to, line }: (typeof rounds)[0]['agent'][0]) => {
      if (kind === 'delete' || kind === 'rename') {
        if (!isFile(path) || (kind === 'rename' && !isFree(to))) return [];
        if (kind === 'delete') return rmSync(p.at(path)) ?? [path];
        mkdirSync(dirname(p.at(to)), { recursive: true });
        return renameSync(p.at(path), p.at(to)) ?? [path, to];
      }
      if (!isFile(path) && !isFree(path)) return [];
      const lines = isFile(path) ? p.read(path).split(/(?<=\n)/) : [];
      p.write({ [path]: lines.toSpliced(line, kind === 'replace' ? 1 : 0, `${who}-${count++};\n`).join('') });
      return [path];
    };

    const spans = [];
    let people = 0;
    for (const { agent, meanwhile, person } of rounds) {
      const written: string[] = [];
      const span = await p.turn([], () => {
        written.push(...agent.flatMap((one) => perform('agent', one)));
        if (meanwhile) people += perform('person', { kind: 'insert', path: 'notes', to: '', line: 0 }).length;
      });
      spans.push({ ...span, written: written.map(p.at) });
      people += person.flatMap((one) => perform('person', one)).length;
    }
    const before = contents(p.dir);
    const { span, failures } = await p.undo(spans);
    const after = contents(p.dir);

    expect(failures).toEqual([]);
    for (const line of JSON.stringify(before).match(/person-\d+;/g) ?? [])
      expect(JSON.stringify(after)).toContain(line);
    if (!people) expect(after).toEqual(start);
    await p.undo([span]);
    expect(contents(p.dir)).toEqual(before);
  });
  await fc.assert(property, { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 20) });
});
