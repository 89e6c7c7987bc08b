import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';

/** The follower's model takes half of the run. In a fresh clone its small file would start among the last. */
class ModelFirst extends BaseSequencer {
  async sort(files) {
    const isModel = ({ moduleId }) => Number(moduleId.endsWith('/model.test.js'));
    return (await super.sort(files)).sort((a, b) => isModel(b) - isModel(a));
  }
}

export default defineConfig({
  test: {
    sequence: { sequencer: ModelFirst },
    projects: [
      {
        test: {
          name: 'unit',
          include: ['test/**/*.test.js'],
          exclude: ['test/e2e/**'],
          testTimeout: 60_000,
          // No test replaces a module, so the files can share them. Many only wait for a server or a process.
          isolate: false,
          maxWorkers: Math.max(3, availableParallelism() - 1),
        },
      },
      {
        test: {
          name: 'e2e',
          include: ['test/e2e/*.test.js'],
          fileParallelism: false,
          testTimeout: 180_000,
          hookTimeout: 120_000,
        },
      },
      // test/e2e/own-network/run starts these.
      { test: { name: 'own-network', include: ['test/e2e/own-network/*.test.js'], testTimeout: 180_000 } },
    ],
  },
});
