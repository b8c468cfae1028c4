import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

const SMALL_BUT_SLOW = /\/(chaos|demo|package)\.test\.ts$/;

/** On a first run Vitest leaves small files for last, where a slow one would keep the other cores idle. */
class SlowFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const rank = ({ moduleId }: TestSpecification): number => (SMALL_BUT_SLOW.test(moduleId) ? 0 : 1);
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: 'test/support/global-setup.ts',
    isolate: false,
    setupFiles: 'test/support/each-file.ts',
    testTimeout: 180_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 60_000, interval: 100 } },
    // End-to-end tests spend much of their time waiting, so one more worker than there are cores pays.
    maxWorkers: Math.min(availableParallelism() + 1, 8),
    maxConcurrency: 2,
    sequence: { sequencer: SlowFirst },
  },
});
