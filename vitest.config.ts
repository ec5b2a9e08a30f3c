import { defineConfig } from "vitest/config";

const SLOW = "**/*.slow.test.ts";

// `--mode slow` runs the tests that take minutes, and no others.
export default defineConfig(({ mode }) => ({
  test: {
    include: [
      mode === "slow" ? `{e2e,lib,scripts}/${SLOW}` : "{lib,db,components,scripts,e2e,examples}/**/*.test.ts",
    ],
    exclude: mode === "slow" ? [] : [SLOW],
    globalSetup: ["lib/testing/global-setup.ts"],
    setupFiles: ["lib/testing/file-setup.ts"],
    // Generous on purpose: tests wait on conditions, so these only bound a failure.
    testTimeout: mode === "slow" ? 900_000 : 90_000,
    hookTimeout: mode === "slow" ? 900_000 : 90_000,
    maxWorkers: mode === "slow" ? 1 : 3,
    // Loading the engine anew for each file would take a tenth of the run.
    isolate: false,
  },
}));
