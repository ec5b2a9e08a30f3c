import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["{lib,db,components,scripts}/**/*.test.ts"],
    globalSetup: ["lib/testing/global-setup.ts"],
    setupFiles: ["lib/testing/file-setup.ts"],
    // Generous on purpose: tests wait on conditions, so these only bound a failure.
    testTimeout: 90_000,
    hookTimeout: 90_000,
    maxWorkers: 3,
  },
});
