import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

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
  },
});
