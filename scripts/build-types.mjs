// Bundles the library's type declarations into dist/, so that they resolve under every module setting.
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "tsdown";

const root = fileURLToPath(new URL("..", import.meta.url));
const dist = join(root, "dist");
const declarations = (pattern) =>
  readdirSync(dist)
    .filter((name) => pattern.test(name))
    .map((name) => join(dist, name));

for (const path of declarations(/\.d\.c?ts$/)) rmSync(path);
await build({
  cwd: root,
  config: false,
  entry: { index: "lib/index.ts", testing: "lib/public-testing/index.ts" },
  outDir: "dist",
  clean: false,
  fixedExtension: false,
  dts: { emitDtsOnly: true, incremental: false },
  logLevel: "warn",
  // Such as for a `declare module`, which would not resolve in the bundle.
  failOnWarn: true,
  checks: { pluginTimings: false },
});

for (const path of declarations(/\.d\.ts$/)) {
  const text = readFileSync(path, "utf8").replaceAll(/(from "\.\/[^"]+)\.js"/g, '$1.cjs"');
  // The driver is an ES module alone.
  const typesOnly = 'import type $1 from "postgres" with { "resolution-mode": "import" }';
  writeFileSync(path.replace(/ts$/, "cts"), text.replace(/import (\{.*\}) from "postgres"/, typesOnly));
}
