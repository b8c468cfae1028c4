import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { spell } from '../../cards/gsd/follow-up.ts';
import { matchProgress } from '../../src/sessions/patterns.ts';
import { readAnswer } from '../../src/workflows/gsd/answer.ts';
import { findUnknown } from '../../src/workflows/gsd/catalog.ts';
import { forReading } from '../../src/workflows/gsd/documents.ts';
import { readPosition, readWrittenPhases } from '../../src/workflows/gsd/planning.ts';
import { isCommandList, parseCalls } from '../../src/workflows/gsd/spelling.ts';
import { writeFiles } from '../support/sandbox.ts';
import { output, PACKAGES, PLANNING, source, templates } from './templates.ts';

const offered = (text) => readAnswer(text).offers.map(spell);

describe.each(Object.keys(PACKAGES))('the templates of %s', (from) => {
  test('each kind of checkpoint gives its choices', () => {
    const choices = (kind) =>
      readAnswer(output('references/checkpoints.md', `CHECKPOINT: ${kind}`, from)).checkpoint.choices;
    expect(choices('Verification')).toEqual(['approved']);
    expect(choices('Decision')).toEqual(['supabase', 'clerk', 'nextauth']);
    expect(choices('Action')).toEqual(['done']);
  });

  test('every Next Up block that names a command gives a button, which clears the context if the block says so', () => {
    const files = readdirSync(`${PACKAGES[from]}/workflows`).filter((name) => name.endsWith('.md'));
    const blocks = files
      .flatMap((name) => templates(`workflows/${name}`, from))
      .flatMap((text) => /▶ (?:Next Up|Options)(?![\s\S]*▶ (?:Next Up|Options))[\s\S]*\/gsd:[\s\S]*/.exec(text) ?? [])
      .map((block) => block.replace(/\$?\{[^}]*\}|\[[^\]]*\]|<[^>]*>/g, '1'));
    expect(blocks.length).toBeGreaterThan(20);
    for (const block of blocks) {
      const [first] = readAnswer(block).offers;
      expect(first, block).toMatchObject({ name: /\/gsd:([a-z-]+)/.exec(block)[1], fresh: block.includes('/clear') });
    }
  });

  test('a wait with no banner is a checkpoint too', () => {
    const choices = (file, marker) => readAnswer(output(`workflows/${file}.md`, marker, from)).checkpoint?.choices;
    expect(choices('remove-phase', '(y/n)')).toEqual(['yes', 'no']);
    expect(choices('map-codebase', 'Pausing before commit')).toEqual(['safe to proceed']);
  });

  test('a closing pointer gives a button, and an example of usage does not', () => {
    const offers = (file, marker) => offered(output(`workflows/${file}.md`, marker, from));
    expect(offers('pause-work', 'To resume')).toEqual(['/gsd:resume-work']);
    expect(offers('validate-phase', '▶ Next')).toEqual(['/gsd:audit-milestone']);
    expect(offers('undo', 'Examples:')).toEqual([]);
  });

  test('alternatives keep their flags and lose their descriptions', () => {
    expect(offered(output('workflows/plan-phase.md', 'Execute Phase {X}', from))).toEqual([
      '/gsd:execute-phase 1',
      '/gsd:plan-phase 1 --research',
      '/gsd:review --phase 1 --all',
      '/gsd:plan-phase 1 --reviews',
    ]);
  });
});

test.each([
  ['### 检查点：需要验证\n\n购物车能加商品\n\n---\n\n**输入 `pass` 或描述问题所在。**', ['pass']],
  ['### CHECKPOINT: 需要决定\n\n**→ 请选择：微信支付、支付宝 或 银联**', ['微信支付', '支付宝', '银联']],
  ['## Checkpoint: decision\r\n\r\nSelect: option-a / option-b\r\n', ['option-a', 'option-b']],
  [
    '### CHECKPOINT: Decision Required\n**→ Include / Exclude / Let me look at it**',
    ['Include', 'Exclude', 'Let me look at it'],
  ],
  ['## CHECKPOINT REACHED\n**Tell me:** "confirmed fixed" OR what is still failing', ['confirmed fixed']],
  ['### CHECKPOINT: Action Required\nType "done" after `vercel login`', ['done']],
  [
    '## ✓ Phase 1: Cart — Human Verification Required\n"approved" → continue | Report issues → gap closure',
    ['approved'],
  ],
  ['It is built. Type "npm start" to see it.', undefined],
  ['### CHECKPOINT: Action Required\n\nPaste your API key', []],
  ['[checkpoint] phase 1 wave 1/2 complete, 1/2 plans done', undefined],
  ['I added a CHECKPOINT: line to the log.', undefined],
  ['### CHECKPOINT: Verification Required\n⚡ Auto-approved\n## ▶ Next Up\n`/gsd-verify-work 1`', undefined],
])('the choices in %j', (text, choices) => {
  expect(readAnswer(text).checkpoint?.choices).toEqual(choices);
});

test('the recommended step comes first, and references and unfilled templates give no buttons', () => {
  expect(offered(output('references/offer-next.md', 'start here: discuss'))[0]).toBe('/gsd:discuss-phase 2');
  expect(offered('## ▶ 下一步\n\n先 `/clear`，然后：\n\n$gsd-plan-phase 2（规划支付）')).toEqual(['/gsd:plan-phase 2']);
  expect(offered('## ▶ Next Up\nRun /gsd:plan-phase 2 --gaps to close them.')).toEqual(['/gsd:plan-phase 2 --gaps']);
  expect(offered(source('workflows/help/modes/full.md'))).toEqual([]);
  expect(offered('## ▶ Next Up\n`/gsd:plan-phase {X}`')).toEqual([]);
  expect(offered('It is in .claude/commands/gsd-help.md. I did not run /gsd:undo here.')).toEqual([]);
});

test.each([
  ['ERROR: Phase 9 not found', { error: true }],
  ['## ⚠ Phase 1: Cart — Gaps Found\n## ▶ Next Up\n/gsd:plan-phase 1 --gaps', { error: true }],
  ['## BLOCKED: Schema Drift Detected', { error: true }],
  ['Fixed this:\nError: cart is undefined', { error: false, asks: false }],
  ['Phase 1 has plans already. What now?\n\n1. Add more\n2. Replan', { asks: true }],
])('a run of commands takes %j as %j', (text, reading) => {
  expect(readAnswer(text)).toMatchObject(reading);
});

test('banners and plan counts are picked out of what GSD prints', () => {
  const heartbeat = '[checkpoint] phase 1 wave 1/2 plan 01-01 complete (1/3 plans done)';
  expect(matchProgress(`### GSD ► EXECUTING WAVE 1\n${heartbeat}`)).toEqual({
    stage: 'EXECUTING WAVE 1',
    count: '1/3 plans',
  });
  expect(matchProgress('━━━━\n GSD ► VERIFYING\n━━━━\n**Plans:** 3/5 complete')).toEqual({
    stage: 'VERIFYING',
    count: 'Plans: 3/5',
  });
});

test("a plan reads without GSD's tags, and keeps the code in it", () => {
  const plan = forReading(
    `${output('templates/phase-prompt.md', '<objective>')}\n\n\`\`\`xml\n<name>a</name>\n\`\`\`\nList<name>`,
  );
  expect(plan).toMatch(/^## Objective/);
  expect(plan).toContain('### Task 1:');
  expect(plan).toContain('**Verify:**');
  expect(plan).not.toMatch(/<\/?(task|action|objective|files)|files_modified/);
  expect(plan).toContain('```xml\n<name>a</name>\n```\nList<name>');
});

test('every way of typing a command means the same', () => {
  const widen = (text) => text.replace(/[!-~]/g, (letter) => String.fromCharCode(letter.charCodeAt(0) + 0xfee0));
  const typed = fc.record({
    prefix: fc.constantFrom('/gsd:', '/gsd-', '/gsd ', '/gsd: ', '$gsd-', '/gsd\u3000'),
    style: fc.constantFrom(String, widen, (text) => text.toUpperCase()),
    args: fc.constantFrom('2.1 --gaps', '２．１ —gaps', '2.1\u0020——gaps'),
    around: fc.constantFrom('', '`'),
  });
  const property = fc.property(typed, ({ prefix, style, args, around }) => {
    const text = `${around}${style(`${prefix}plan-phase`)} ${args}${around}`;
    expect(parseCalls(text)).toEqual([{ name: 'plan-phase', args: '2.1 --gaps' }]);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
  expect(parseCalls('/gsd:quick 修一下，\n第二行 — 照旧')).toEqual([
    { name: 'quick', args: '修一下，\n第二行 — 照旧' },
  ]);
});

test.each([
  ['/gsd:quick：改成 Blue', [{ name: 'quick', args: '改成 Blue' }]],
  ['/gsd quick，改成蓝色', [{ name: 'quick', args: '改成蓝色' }]],
  ['```\n/gsd:plan-phase 2\n```', [{ name: 'plan-phase', args: '2' }]],
  ['（1）/gsd:plan-phase 2；\n（2）/gsd:execute-phase 2。', [{ args: '2' }, { args: '2' }]],
])('%j is read as its commands', (text, calls) => {
  expect(parseCalls(text)).toMatchObject(calls);
});

test.each([
  ['/gsd:plan-phase2 --gaps', { name: 'plan-phase', args: '2 --gaps' }],
  ['/gsd:debug登录页白屏，TypeError', { name: 'debug', args: '登录页白屏，TypeError' }],
])('the command that is offered for %s keeps what was joined to its name', (text, call) => {
  const catalog = new Map(['plan-phase', 'phase', 'debug'].map((name) => [name, { name }]));
  expect(findUnknown(catalog, parseCalls(text)).matches).toEqual([{ name: call.name, calls: [call] }]);
});

test.each([
  ['Which do you prefer?\n\n1. Cards\n2. Cash\n\nLet me know.', true],
  ['Which do you prefer?\n\n**A.** Cards\n**B.** Cash\n\nI recommend A.', true],
  ['你想用哪种？请告诉我。', true],
  ['The plans are written. Let me know if you need more.', false],
  ['Why did it fail? The port was taken.\nAll tests pass now.', false],
])('whether %j waits for an answer: %s', (text, asks) => {
  expect(readAnswer(text).asks).toBe(asks);
});

test.each([
  'Next: run /gsd:execute-phase 1',
  '下一步：运行 `/gsd:execute-phase 1`',
  '**Next steps:**\n1. Run `/gsd:execute-phase 1`',
])('%j gives a button', (text) => {
  expect(readAnswer(text).offers).toMatchObject([{ name: 'execute-phase', args: '1' }]);
});

test('a list of commands is run, and a list that only talks about them is not', () => {
  const block = '```\r\n/gsd:plan-phase 1\r\n/clear\r\n/gsd:execute-phase 1\r\n```';
  expect(isCommandList(block)).toBe(true);
  expect(parseCalls(block).map(({ fresh }) => fresh)).toEqual([false, true]);
  expect(isCommandList('- /gsd:undo does what?\n- /gsd:ship does what?')).toBe(false);
  expect(isCommandList('- /gsd:undo\n- /gsd:ship\nWhat is the difference?')).toBe(false);
});

test.for([
  ['Windows line ends and a byte order mark', (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`],
  ['old Mac line ends', (text) => text.replaceAll('\n', '\r')],
  ['no-break and wide spaces', (text) => text.replaceAll(': ', ':\u00a0').replaceAll('Phase ', 'Phase\u3000')],
])('planning files with %s read as clean ones do', ([, save], { onTestFinished }) => {
  const root = mkdtempSync(join(tmpdir(), 'lm-planning-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const read = (name, write) => {
    const files = Object.entries(PLANNING).map(([path, text]) => [path, write(text)]);
    const project = writeFiles(join(root, name), Object.fromEntries(files));
    return [readPosition(project), readWrittenPhases(project)];
  };
  const clean = read('clean', String);
  expect(clean).toMatchObject([{ length: 2 }, [{ goal: 'People can fill a cart' }, { name: 'Checkout' }]]);
  expect(read('saved', save)).toEqual(clean);
});
