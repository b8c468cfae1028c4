import { vi } from 'vitest';

// A worker goes from file to file, which saves starting Node and loading the packages again. Our own modules are
// loaded afresh, or one file's `test.override` would hold for the next.
vi.resetModules();
