import { expect, test } from 'vitest';
import { duration } from '../../cards/common.ts';
import { fileSize, listed } from '../../cards/text.ts';

test('a size is rounded one way, and never up to 1024 KB', () => {
  const sizes = [0, 1023, 1024, 1536, 2 ** 20 - 1, 30 * 2 ** 20].map(fileSize);
  expect(sizes).toEqual(['0 B', '1023 B', '1.0 KB', '1.5 KB', '1.0 MB', '30.0 MB']);
});

test('a time shows its two largest units', () => {
  const times = [0, 59, 60, 3600, 3725].map((seconds) => duration('en', seconds * 1000));
  expect(times).toEqual(['0s', '59s', '1m 0s', '1h 0m', '1h 2m']);
});

test('a list that is cut says how much is missing', () => {
  expect([2, 3].map((most) => listed('en', ['a', 'b', 'c'], most))).toEqual(['a\nb\n… and 1 more', 'a\nb\nc']);
});
