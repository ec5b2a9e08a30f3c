import { defineConfig } from "vitest/config";

export default defineConfig({
  resolve: { alias: { "@": import.meta.dirname } },
  test: {
    include: ["{lib,db,components,scripts,e2e,examples}/**/*.test.ts"],
    tags: [
      {
        name: "slow",
        description: "Left to `npm run test:slow`, for its size or for the servers that it needs",
        timeout: 900_000,
      },
    ],
    globalSetup: ["lib/test-support/global-setup.ts"],
    setupFiles: ["lib/test-support/file-setup.ts"],
    // Generous on purpose: tests wait on conditions, so these only bound a failure.
    testTimeout: 90_000,
    hookTimeout: 90_000,
    expect: { poll: { timeout: 45_000, interval: 100 } },
    // Each deployment costs CPU time for as long as it stands, so more at once make the run no shorter.
    maxWorkers: 3,
    // Loading the engine anew for each file would take a tenth of the run.
    isolate: false,
  },
});
