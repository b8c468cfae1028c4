import { join } from 'node:path';
import { type Cue, say, write } from './steps.ts';
import type { DemoWords } from './words.ts';

const PLAN = {
  'proposal.md': `## Why

Shoppers ask for coupon codes at checkout, and the cart has no way to apply one yet.

## What Changes

- A table of coupon codes, each worth a percentage off.`,
  'design.md': `## Decisions

Codes live in one table in \`coupons.js\`. An unknown code is worth nothing.`,
  'specs/coupons/spec.md': `## Purpose

Let a shopper lower the price of a cart by entering a coupon code at checkout.

## ADDED Requirements

### Requirement: Coupon codes
The shop SHALL give the discount of a known coupon code.

#### Scenario: A known code
- **WHEN** a shopper enters WELCOME
- **THEN** the cart costs 10% less`,
};

/** The file that each task writes. */
const WORK = [
  [
    'coupons.js',
    `const COUPONS = new Map([['WELCOME', 10]]);\n\nexport const percentOff = (code) => COUPONS.get(code) ?? 0;`,
  ],
  [
    'coupons.test.js',
    `import assert from 'node:assert';
import test from 'node:test';
import { percentOff } from './coupons.js';

test('knows WELCOME', () => assert.equal(percentOff('WELCOME'), 10));`,
  ],
] as const;

/** The steps for one of ClawSpec's prompts, or nothing for any other. Whatever was asked for, the change is coupons. */
export function changeSteps(t: DemoWords, cue: Cue): string[] | undefined {
  const folder = /\/\S+\/openspec\/changes\/[\w-]+/.exec(cue.prompt)?.[0];
  if (!folder) return undefined;
  const tasks = (done: number): string[] =>
    write(
      cue,
      join(folder, 'tasks.md'),
      t.tasks.map((task, at) => `- [${at < done ? 'x' : ' '}] 1.${at + 1} ${task}`).join('\n'),
    );
  const position = Number(/Task (\d+) of \d+, on line/.exec(cue.prompt)?.[1]);
  const work = WORK[position - 1];
  if (work) return [...write(cue, join(cue.project, work[0]), work[1]), ...tasks(position), say(t.wrote(work[0]))];
  if (!cue.prompt.includes('Write the plan of')) return [say(t.discussed)];
  return [
    ...Object.entries(PLAN).flatMap(([file, text]) => write(cue, join(folder, file), text)),
    ...tasks(0),
    say(t.planned),
  ];
}
