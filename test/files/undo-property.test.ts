import { existsSync, lstatSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { contents, type Style, scratchProject } from './project.ts';

// `b` and `b/c` take turns at being a file and a folder, and `data/` is ignored.
const path = fc.constantFrom('a.txt', 'a.txt', 'b', 'b/c', '目录/文.md', 'new\t"one".txt', 'data/rows', 'data/new');
const action = fc.record({
  kind: fc.constantFrom('insert', 'insert', 'insert', 'replace', 'indent', 'delete', 'rename', 'split', 'extract'),
  path,
  to: path,
  line: fc.nat(12),
});
const hand = fc.constantFrom('claude', 'claude', 'claude', 'unasked', 'stopped', 'command', 'person', 'person');
const round = fc.record({
  switches: fc.constantFrom(false, false, false, true),
  turn: fc.array(fc.tuple(hand, action), { minLength: 1, maxLength: 5 }),
  afterwards: fc.array(action, { maxLength: 2 }),
});

type Project = ReturnType<typeof scratchProject>;
type Action = typeof action extends fc.Arbitrary<infer T> ? T : never;
type Hand = Style | 'command' | 'person';

const original = (name: string, ending = '\n') =>
  Array.from({ length: 12 }, (_, n) => `${n % 2 ? '\t' : ''}start-${name}${n};${ending}`).join('');
const linesOf = (files: Record<string, string>): string[] =>
  Object.values(files).flatMap((file) => file.slice('644 '.length).match(/[^\n]*\n/g) ?? []);
const withoutIgnored = (files: Record<string, string>) =>
  Object.fromEntries(Object.entries(files).filter(([name]) => !name.startsWith('data/')));

/** Carries out actions on a project, and remembers what the guarantees will be checked against. */
class Hands {
  /** The exact lines that people wrote or indented, each with the turn during which they did. */
  readonly byPeople = new Map<string, string>();
  /** Every exact line that has been in a file. */
  readonly seen = new Set<string>();
  /** Whether nothing but edit tools that ask first has touched anything, and only files that snapshots cover. */
  onlyTools = true;
  private count = 0;

  constructor(private readonly p: Project) {}

  perform(turn: string, who: Hand, { kind, path, to, line }: Action): void {
    const { p } = this;
    const isFile = (name: string) => existsSync(p.at(name)) && lstatSync(p.at(name)).isFile();
    const isFree = (name: string) => !existsSync(p.at(name)) && !isFile(dirname(name));
    const hasTarget = ['rename', 'split', 'extract'].includes(kind);
    if (!(isFile(path) || (kind === 'insert' && isFree(path))) || (hasTarget && !isFree(to))) return;
    if (who !== 'claude' || path.startsWith('data/') || (hasTarget && to.startsWith('data/'))) this.onlyTools = false;
    const isTool = who !== 'command' && who !== 'person';
    const put = (name: string, content?: string, from = name) => {
      if (isTool) p.tool(turn, name, content, from, who);
      else if (content === undefined) rmSync(p.at(name));
      else if (from === name) p.write({ [name]: content });
      else {
        mkdirSync(dirname(p.at(name)), { recursive: true });
        renameSync(p.at(from), p.at(name));
      }
    };
    const lines = isFile(path) ? (p.read(path).match(/[^\n]*\n/g) ?? []) : [];
    // The manual's one exception: a copy is the agent's if its original was never saved, and no tool saw it go.
    if (isTool && (kind === 'split' || (hasTarget && path.startsWith('data/')))) {
      for (const text of lines)
        if (this.byPeople.get(text) === turn || path.startsWith('data/')) this.byPeople.delete(text);
    }
    if (kind === 'delete') put(path);
    else if (kind === 'rename') put(to, lines.join(''), path);
    else if (kind === 'extract') {
      put(to, lines.splice(0, line + 1).join(''));
      put(path, lines.join(''));
    } else if (kind === 'split') {
      put(to, `made-${this.count++};\n${lines.join('')}`);
      rmSync(p.at(path));
      this.onlyTools = false;
    } else {
      // An edit tool's report would not show a tab turned into spaces, so only other hands do that.
      const indented = isTool ? `\t${lines[line]}` : lines[line]?.replace(/^\t?/, '  ');
      const text = kind === 'indent' && lines[line] ? indented : `\t${who}-${this.count++};\n`;
      lines.splice(line, kind === 'insert' ? 0 : 1, text);
      if (who === 'person') this.byPeople.set(text, turn);
      put(path, lines.join(''));
    }
    this.look();
  }

  look(): void {
    for (const line of linesOf(contents(this.p.dir))) this.seen.add(line);
  }
}

test('an undo keeps its guarantees, whatever the turns did', async () => {
  const rounds = fc.array(round, { minLength: 1, maxLength: 3 });
  const property = fc.asyncProperty(rounds, fc.constantFrom('written', 'written', 'all'), async (rounds, reach) => {
    const files = { 'a.txt': original('a'), b: original('b', '\r\n'), '目录/文.md': original('文'), branch: 'main\n' };
    const p = scratchProject({ ...files, '.gitignore': 'data/\n', 'data/rows': original('ignored') });
    if (rounds.some(({ switches }) => switches)) {
      p.sh('git init -qb main; git add .; git commit -qm a; git checkout -qb other; echo other > branch');
      p.sh('git commit -qam b; git checkout -q main');
    }
    const start = contents(p.dir);
    const hands = new Hands(p);
    hands.look();
    const spans = [];
    for (const [n, { switches, turn, afterwards }] of rounds.entries()) {
      const span = await p.reported(`turn ${n}`, () => {
        if (switches) p.sh('git checkout -q -');
        hands.look();
        for (const [who, one] of turn) hands.perform(`turn ${n}`, who, one);
      });
      spans.push(span);
      for (const one of afterwards) hands.perform('', 'person', one);
    }
    const before = contents(p.dir);
    const { span, failures } = await p.undo(spans, reach);
    const after = contents(p.dir);
    expect(failures).toEqual([]);

    // Nothing older is lost.
    const left = linesOf(after);
    for (const word of JSON.stringify(before).match(/start-[^;]+;/g) ?? []) expect(left.join('')).toContain(word);
    // What people wrote stays, to the byte where the agent did not write over it.
    const theirs = reach === 'written' ? linesOf(before).filter((line) => hands.byPeople.has(line)) : [];
    for (const line of theirs) expect(left).toContain(line);
    // Only bytes that were once there are written, and a switch of branch is not taken back.
    expect(left.filter((line) => !hands.seen.has(line))).toEqual([]);
    expect(after.branch).toBe(before.branch);
    // With nobody else involved, everything goes back.
    if (hands.onlyTools) expect(withoutIgnored(after)).toEqual(withoutIgnored({ ...start, branch: before.branch }));
    // The undo can itself be undone.
    await p.undo([span]);
    expect(contents(p.dir)).toEqual(before);
  });
  await fc.assert(property, { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 15) });
});
