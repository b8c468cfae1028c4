import { existsSync, lstatSync } from 'node:fs';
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
  turn: fc.array(fc.tuple(fc.constantFrom('agent', 'agent', 'person'), edit), { minLength: 1, maxLength: 5 }),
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
    let people = 0;
    const perform = (turn: string, who: string, { kind, path, to, line }: (typeof rounds)[0]['person'][0]) => {
      const moves = kind === 'delete' || kind === 'rename';
      if (moves ? !isFile(path) || (kind === 'rename' && !isFree(to)) : !isFile(path) && !isFree(path)) return;
      const lines = isFile(path) ? p.read(path).split(/(?<=\n)/) : [];
      if (!moves) lines.splice(line, kind === 'replace' ? 1 : 0, `${who}-${count++};\n`);
      // A person's tools report to no turn.
      const content = kind === 'delete' ? undefined : lines.join('');
      p.tool(who === 'agent' ? turn : 'none', kind === 'rename' ? to : path, content, path);
      if (who === 'person') people++;
    };

    const spans = [];
    for (const [n, { turn, person }] of rounds.entries()) {
      const span = await p.turn([], () => turn.map(([who, one]) => perform(`turn ${n}`, who, one)));
      spans.push({ ...span, turn: `turn ${n}` });
      for (const one of person) perform('', 'person', one);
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
