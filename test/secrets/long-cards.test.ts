import fc from 'fast-check';
import { expect, test } from 'vitest';
import { buttonsOf, code, facts, fold, markdown, note, text } from '../../cards/card.ts';
import { paginate } from '../../src/channels/feishu/card/paginate.ts';
import { asMarkdown, layOut } from '../../src/chat/shorten.ts';

const button = (id) => ({ id, label: id, style: 'default' });
const lines = (count, line) => Array.from({ length: count }, (_, at) => `${line} ${at}`).join('\n');
const long = fc
  .tuple(fc.constantFrom(1, 300, 9000), fc.constantFrom('plain', '中文的一行字😀', '"\\*`<'))
  .map(([count, line]) => lines(count, line));
const blocks = fc.oneof(
  long.map((source) => [code(source, 'diff')]),
  long.map((source) => [markdown(source)]),
  long.map((source) => [fold('more', [text(source), note('end')])]),
  long.map((source) => [facts(source.split('\n').map((line) => [line, line]))]),
  long.map((source) => source.split('\n').map(note)),
  long.map((source) => [{ kind: 'row', text: source, buttons: [button('row')] }]),
  fc.constant([markdown('| a |\n|---|\n| 1 |\n\n'.repeat(40))]),
);

test('any card takes three messages at most, its file included, and keeps every button', () => {
  fc.assert(
    fc.property(fc.array(blocks, { minLength: 1, maxLength: 4 }), (parts) => {
      const card = { title: { text: 'title', tone: 'waiting' }, content: parts.flat(), actions: [button('allow')] };
      const { pages, cut } = layOut(card, paginate, 1, 'attached');
      expect(pages.length + (cut === undefined ? 0 : 1)).toBeLessThanOrEqual(3);
      expect(pages.flatMap(buttonsOf)).toEqual(buttonsOf(card));
      if (cut) expect(asMarkdown(card).includes(cut.slice(-4))).toBe(true);
    }),
    { seed: 1, numRuns: 25 },
  );
});

test('a long answer keeps its conclusion, outside the code that was cut', () => {
  const answer = `Intro\n\n\`\`\`js\n${lines(20_000, 'code')}\n\`\`\`\n\nConclusion`;
  const card = { title: { text: 'title', tone: 'done' }, content: [markdown(answer)], actions: [] };
  const [page] = layOut(card, (whole) => [whole], 1, 'attached').pages;
  expect(page.content[0].text).toMatch(/^Intro\n\n```js\n[^`]+```\n\n…\n\n```\n[^`]+```\n\nConclusion$/);
});

test('the end of a table that was cut is still a table', () => {
  const head = '| name | price |\n|---|--:|\n';
  const answer = `| other |\n|---|\n| 1 |\n\n${head}${lines(20_000, '| tea |')}\n\nConclusion`;
  const card = { title: { text: 'title', tone: 'done' }, content: [markdown(answer)], actions: [] };
  const [page] = layOut(card, (whole) => [whole], 1, 'attached').pages;
  expect(page.content[0].text).toContain(`\n…\n\n${head}| tea |`);
});

test('a card with more buttons than three messages hold still has them all', () => {
  const rows = Array.from({ length: 300 }, (_, at) => ({
    kind: 'row',
    text: `rule ${at}`,
    buttons: [button(`r${at}`)],
  }));
  const card = { title: { text: 'title', tone: 'neutral' }, content: rows, actions: [button('own')] };
  expect(layOut(card, paginate, 1, 'attached').pages.flatMap(buttonsOf)).toEqual(buttonsOf(card));
});
