import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "tsdown";
import { root } from "./code.mjs";

/** Bundles type declarations, so that they resolve under every module setting. Those of the `inlined` packages go in too. */
export async function bundleDeclarations({ entry, outDir, inlined = [] }) {
  const declarations = (pattern) =>
    readdirSync(outDir)
      .filter((name) => pattern.test(name))
      .map((name) => join(outDir, name));

  for (const path of declarations(/\.d\.c?ts$/)) rmSync(path);
  await build({
    cwd: root,
    config: false,
    entry,
    outDir,
    clean: false,
    fixedExtension: false,
    deps: { alwaysBundle: inlined, onlyBundle: inlined },
    dts: { emitDtsOnly: true, incremental: false },
    logLevel: "warn",
    // Such as for a `declare module`, which would not resolve in the bundle.
    failOnWarn: true,
    checks: { pluginTimings: false },
  });

  for (const path of declarations(/\.d\.ts$/)) {
    // The bundler joins such a comment of zod's to the line that it is about.
    const whole = readFileSync(path, "utf8").replaceAll(/\/\*\* @ts-ignore [^*]*\*\/(?!\n)/g, "\n$&\n");
    writeFileSync(path, whole);
    const text = whole.replaceAll(/(from "\.\/[^"]+)\.js"/g, '$1.cjs"');
    // The driver is an ES module alone.
    const typesOnly = 'import type $1 from "postgres" with { "resolution-mode": "import" }';
    writeFileSync(path.replace(/ts$/, "cts"), text.replace(/import (\{.*\}) from "postgres"/, typesOnly));
  }
}
