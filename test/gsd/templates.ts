import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CLIS } from '../support/sandbox.ts';

export const PACKAGES = {
  'gsd-core': join(CLIS, '../@opengsd/gsd-core/gsd-core'),
  'get-shit-done-cc': join(CLIS, '../get-shit-done-cc/get-shit-done'),
};

export const source = (file, from = 'gsd-core') => readFileSync(join(PACKAGES[from], file), 'utf8');

/** The output templates in one of GSD's own files: its fenced blocks, and its `<offer_next>`. */
export function templates(file, from = 'gsd-core') {
  const blocks = source(file, from).matchAll(/^<offer_next>$([\s\S]*?)^<\/offer_next>|^ *```\w*$([\s\S]*?)^ *```$/gm);
  return [...blocks].map(([, offer, fenced]) => (offer ?? fenced).trim());
}

/** The first template that holds `marker`, filled in for phase 1 as a model would. */
export function output(file, marker, from = 'gsd-core') {
  const template = templates(file, from).find((text) => text.includes(marker));
  if (!template) throw new Error(`${file} has no template with ${marker}`);
  return template
    .replace(/\$\{(?:GSD_WS|GAPS_EXEC_FLAG)\}/g, '')
    .replace(/\$\{PHASE\}|\{(?:X|phase)\}/g, '1')
    .replace(/\{(?:X\+1|next)\}/g, '2')
    .replace(/\$\{PROJECT_\w+\}/g, 'Shop');
}

export const say = (text) => `@@say ${text.replaceAll('\n', '\\n')}`;

export const ROADMAP = `# Roadmap: Shop

## Phases

- [ ] **Phase 1: Cart** - Fill a cart
- [ ] **Phase 2: Checkout** - Pay for it

## Phase Details

### Phase 1: Cart
**Goal**: People can fill a cart
**Plans**: TBD

### Phase 2: Checkout
**Goal**: People can pay
**Plans**: TBD
`;

export const STATE = '# Project State\n\n## Current Position\n\nPhase: 1 of 2 (Cart)\nStatus: Ready to plan\n';

export const PLANNING = {
  '.planning/PROJECT.md': '# Shop\n',
  '.planning/ROADMAP.md': ROADMAP,
  '.planning/STATE.md': STATE,
};
