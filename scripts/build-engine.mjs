// Bundles the engine into dist/. No source maps: a stack tells our frames from the user's by this folder.
import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const root = fileURLToPath(new URL("..", import.meta.url));
const dist = join(root, "dist");

const libraries = { index: "lib/index.ts", testing: "lib/public-testing/index.ts" };
const entries = {
  ...libraries,
  cli: "lib/cli/main.ts",
  worker: "lib/engine/worker/main.ts",
  watchdog: "lib/engine/worker/stacks/watchdog.ts",
  pglite: "lib/local-db/pglite/main.ts",
  "load-config": "lib/config/load-process.ts",
  "load-config-watchdog": "lib/config/load-watchdog.ts",
};

// Every worker loads these two, each about a hundred modules as published. Bundled, and cut down to what we
// use, they take less than half the time to load. Other packages are left to node_modules.
const BUNDLED = ["zod", "drizzle-orm"];

// It has no CommonJS build of its own.
const BUNDLED_FOR_REQUIRE = [...BUNDLED, "postgres"];

const externalPackages = (bundled) => ({
  name: "external-packages",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^[^./]/ }, ({ path, kind }) =>
      kind === "entry-point" || bundled.includes(path.split("/")[0]) ? undefined : { external: true },
    );
    // esbuild drops the unused members of a namespace import, but not those of an exported namespace.
    onLoad({ filter: /\.ts$/ }, ({ path }) => ({
      contents: readFileSync(path, "utf8").replace('import { z } from "zod"', 'import * as z from "zod"'),
      loader: "ts",
    }));
  },
});

// A process that started before this build may still import a chunk of the previous one.
const KEEP_OLD_CHUNKS_MS = 24 * 3_600_000;

const common = {
  absWorkingDir: root,
  outdir: dist,
  write: false,
  bundle: true,
  platform: "node",
  target: "node20",
  logLevel: "warning",
};
const builds = await Promise.all([
  build({
    ...common,
    entryPoints: entries,
    format: "esm",
    splitting: true,
    plugins: [externalPackages(BUNDLED)],
  }),
  // Node can require the ES module, but Jest and some bundlers cannot.
  build({
    ...common,
    entryPoints: libraries,
    format: "cjs",
    plugins: [externalPackages(BUNDLED_FOR_REQUIRE)],
    outExtension: { ".js": ".cjs" },
    define: { "import.meta.url": "moduleUrl" },
    banner: { js: '"use strict";\nconst moduleUrl = require("node:url").pathToFileURL(__filename).href;' },
  }),
]).catch(() => process.exit(1));
const outputFiles = builds.flatMap((each) => each.outputFiles);

function licenceOf(name) {
  const folder = join(root, "node_modules", name);
  const { version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const file = join(folder, "LICENSE");
  const text = existsSync(file) ? readFileSync(file, "utf8") : `https://spdx.org/licenses/${license}.html\n`;
  return `${name} ${version} (${license})\n\n${text}`;
}
outputFiles.push({
  path: join(dist, "BUNDLED-LICENSES.txt"),
  text: BUNDLED_FOR_REQUIRE.map(licenceOf).join("\n"),
});

// Chunks are named after their content and go first, and each file appears whole, so a process that starts
// meanwhile sees the old build or the new one.
const isEntry = (file) => basename(file.path, ".js") in entries;
mkdirSync(dist, { recursive: true });
for (const { path, text } of outputFiles.toSorted((a, b) => isEntry(a) - isEntry(b))) {
  if (existsSync(path) && readFileSync(path, "utf8") === text) continue;
  const draft = `${path}.${process.pid}`;
  writeFileSync(draft, text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
  renameSync(draft, path);
}

const keepMs = process.argv.includes("--clean") ? 0 : KEEP_OLD_CHUNKS_MS;
for (const path of readdirSync(dist).map((name) => join(dist, name))) {
  if (!path.endsWith(".js") || outputFiles.some((file) => file.path === path)) continue;
  const age = Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0);
  if (age > keepMs) rmSync(path, { force: true });
}
