import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { SETTING_NAMES } from '../../src/config.ts';
import { addressOf, openLocalChat } from '../local/api.ts';
import { REPO } from '../support/sandbox.ts';
import { expect, test, until } from '../support/test.ts';
import { filesIn, namesIn, parsePage, read } from './pages.ts';

const READMES = { en: 'README.md', zh: 'README.zh-CN.md' };
const MANUAL = filesIn('docs/en', /\.md$/);
const PAGES = [...Object.values(READMES), 'CHANGELOG.md', ...filesIn('docs', /\.md$/).map((page) => `docs/${page}`)];

const exists = (path) => existsSync(join(REPO, path));

test('the manual has the same pages in both languages, and each README lists them all', () => {
  expect(filesIn('docs/zh', /\.md$/)).toEqual(MANUAL);
  for (const [lang, readme] of Object.entries(READMES)) {
    const { links } = parsePage(readme);
    expect(MANUAL.filter((page) => !links.includes(`docs/${lang}/${page}`))).toEqual([]);
  }
});

test('the two versions of a page name the same commands and settings', () => {
  for (const [en, zh] of [Object.values(READMES), ...MANUAL.map((page) => [`docs/en/${page}`, `docs/zh/${page}`])]) {
    expect.soft(namesIn(zh), zh).toEqual(namesIn(en));
  }
});

test('every relative link leads to a file, and to a heading if it names one', () => {
  const isBroken = (page, link) => {
    const [file, anchor] = link.split('#');
    const target = file ? join(dirname(page), file) : page;
    return !exists(target) || (anchor !== undefined && !parsePage(target).anchors.includes(anchor));
  };
  const broken = PAGES.flatMap((page) =>
    parsePage(page)
      .links.filter((link) => !/^https?:/.test(link) && isBroken(page, link))
      .map((link) => `${page}: ${link}`),
  );
  expect(broken).toEqual([]);
});

test('every page that the program names exists, and so does every source file that the architecture names', () => {
  const sources = ['src', 'cards', 'skills', 'prompts', 'scripts'].flatMap((folder) =>
    filesIn(folder, /\.(ts|md|sh|grit)$/).map((file) => join(folder, file)),
  );
  const pages = [...sources, '.env.example'].flatMap((file) => read(file).match(/\bdocs\/[\w/-]+\.md/g) ?? []);
  const files = parsePage('docs/architecture.md').code.filter((code) => /^(src|test|scripts)\/\S+$/.test(code));
  expect(Math.min(pages.length, files.length)).toBeGreaterThan(0);
  expect([...pages, ...files].filter((path) => !exists(path))).toEqual([]);
});

test('the settings reference and .env.example name every setting, and nothing else', () => {
  const settings = [...SETTING_NAMES].sort();
  expect(namesIn('docs/en/reference/settings.md').settings).toEqual([...settings, 'LARKMUX_ACP_'].sort());
  expect(
    read('.env.example')
      .match(/\b[A-Z_]+(?==)/g)
      .sort(),
  ).toEqual(settings);
});

test('the references name every command that the chat and the command line offer', async ({ bot }) => {
  const local = await openLocalChat(addressOf(bot));
  const { commands } = await until(local.pageState, 'the list of commands');
  local.close();
  const otherSpellings = ['/clear', 'cs-deattach'];
  expect(namesIn('docs/en/reference/commands.md').commands).toEqual(
    [...commands.map(({ name }) => name), ...otherSpellings].sort(),
  );

  const { stdout } = await bot.cli(['--help']);
  const subcommands = stdout.match(/(?<=^ {2})(?!help)[a-z]+/gm).map((name) => `larkmux ${name}`);
  expect(namesIn('docs/en/reference/cli.md').subcommands).toEqual(subcommands.sort());
});
