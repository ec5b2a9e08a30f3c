// Bundles the engine into dist/. No source maps: a stack tells our frames from the user's by this folder.
import { existsSync } from "node:fs";
import { build } from "esbuild";

const entries = {
  index: "lib/index.ts",
  cli: "lib/cli/main.ts",
  worker: "lib/worker/main.ts",
  watchdog: "lib/worker/watchdog.ts",
};

await build({
  entryPoints: Object.fromEntries(Object.entries(entries).filter(([, file]) => existsSync(file))),
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  packages: "external",
  logLevel: "warning",
});
