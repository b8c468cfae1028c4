const CART = `export function total(items) {
  return items.reduce((sum, item) => sum + item.price * item.count, 0);
}`;

export const CART_WITH_DISCOUNT = `export function total(items, percentOff = 0) {
  const full = items.reduce((sum, item) => sum + item.price * item.count, 0);
  return Math.round(full * (1 - percentOff / 100));
}`;

/** The small project that the demo works on. */
export const SHOP: Record<string, string> = {
  'package.json': `${JSON.stringify({ name: 'shop', type: 'module', scripts: { test: 'node --test' } }, null, 2)}\n`,
  'cart.js': `${CART}\n`,
  'cart.test.js': `import assert from 'node:assert';
import test from 'node:test';
import { total } from './cart.js';

test('adds up the cart', () => assert.equal(total([{ price: 250, count: 2 }]), 500));
`,
};
