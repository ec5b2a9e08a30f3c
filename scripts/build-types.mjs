// Bundles the library's type declarations into dist/index.d.ts. One file resolves under every module setting.
import { fileURLToPath } from "node:url";
import { build } from "tsdown";

await build({
  cwd: fileURLToPath(new URL("..", import.meta.url)),
  config: false,
  entry: { index: "lib/index.ts" },
  outDir: "dist",
  clean: false,
  fixedExtension: false,
  dts: { emitDtsOnly: true, incremental: false },
  logLevel: "warn",
  checks: { pluginTimings: false },
});
