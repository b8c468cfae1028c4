import { expect, test } from 'vitest';
import { isOlder } from '../src/versions.ts';

test.each([
  ['3.9a', '3.10', true],
  ['3.10', '3.9a', false],
  ['3.3a', '3.3', false],
  ['20.9.0', '20.19', true],
  ['20.19.0', '20.19', false],
  ['2', '2.1', true],
])('whether %s is older than %s', (version, other, older) => {
  expect(isOlder(version, other)).toBe(older);
});
