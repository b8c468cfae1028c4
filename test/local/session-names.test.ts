import { expect, test } from 'vitest';
import { sessionMeantBy } from '../../src/workflows/terminal/names.ts';

const NAMES = ['gsd-Shop-Cart-843a4f', 'gsd-Shop', 'gsd-API', 'gsd-api', 'gsd-My-Blog'];

test.for([
  ['shop', 'gsd-Shop'],
  ['GSD-SHOP', 'gsd-Shop'],
  ['cart-843a4f', 'gsd-Shop-Cart-843a4f'],
  ['my blog', 'gsd-My-Blog'],
  ['API', 'gsd-API'],
  ['api', 'gsd-api'],
  ['sho', undefined],
])('typing %s opens the terminal %s', ([typed, session]) => {
  expect(sessionMeantBy(typed, NAMES)).toBe(session);
});
