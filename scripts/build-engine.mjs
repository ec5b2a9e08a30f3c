// Bundles the engine into dist/. No source maps: a stack tells our frames from the user's by this folder.
import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { isAbsolute, join, parse } from "node:path";
import { fileURLToPath } from "node:url";
import { rolldown } from "rolldown";

const root = fileURLToPath(new URL("..", import.meta.url));
const dist = join(root, "dist");

const libraries = { index: "lib/index.ts", testing: "lib/public-testing/index.ts" };
const entries = {
  ...libraries,
  declarations: "lib/declarations.ts",
  cli: "lib/cli/main.ts",
  worker: "lib/entries/worker.ts",
  pglite: "lib/local-db/pglite/main.ts",
  "load-config": "lib/entries/load-config.ts",
  "read-sheet": "lib/features/subscriptions/csv/workbook/thread.ts",
  "load-config-watchdog": "lib/config/load-watchdog.ts",
};

// A thread shares no module with the rest, so it is one file, which is quicker to load.
const threads = { watchdog: "lib/engine/worker/stacks/watchdog.ts" };

// These two are each about a hundred modules as published. Bundled, and cut down to what we
// use, they take less than half the time to load. Other packages are left to node_modules.
const BUNDLED = ["zod", "drizzle-orm"];

// It has no CommonJS build of its own.
const BUNDLED_FOR_REQUIRE = [...BUNDLED, "postgres"];

// A process that started before this build may still import a chunk of the previous one.
const KEEP_OLD_CHUNKS_MS = 24 * 3_600_000;

async function bundle(input, bundled, output) {
  const build = await rolldown({
    cwd: root,
    input,
    platform: "node",
    external: (id) => /^[\w@]/.test(id) && !isAbsolute(id) && !bundled.includes(id.split("/")[0]),
    // Importing one name from an `index.ts` of ours loads only the module that it comes from.
    treeshake: { moduleSideEffects: (id) => (id.endsWith(".ts") ? false : undefined) },
    transform: { target: "node20" },
    experimental: { attachDebugInfo: "none" },
    checks: { ineffectiveDynamicImport: false },
  });
  const { output: chunks } = await build.generate({
    comments: false,
    minifyInternalExports: false,
    ...output,
  });
  return chunks.map(({ fileName, code }) => ({ path: join(dist, fileName), text: code }));
}

const builds = await Promise.all([
  bundle(entries, BUNDLED, { format: "esm" }),
  bundle(threads, BUNDLED, { format: "esm" }),
  // Node can require the ES module, but Jest and some bundlers cannot.
  bundle(libraries, BUNDLED_FOR_REQUIRE, {
    format: "cjs",
    entryFileNames: "[name].cjs",
    chunkFileNames: "[name]-[hash].cjs",
  }),
]);
const outputFiles = builds.flat();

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
const isEntry = (file) => parse(file.path).name in { ...entries, ...threads };
mkdirSync(dist, { recursive: true });
for (const { path, text } of outputFiles.toSorted((a, b) => isEntry(a) - isEntry(b))) {
  if (existsSync(path) && readFileSync(path, "utf8") === text) continue;
  const draft = `${path}.${process.pid}`;
  writeFileSync(draft, text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
  renameSync(draft, path);
}

const keepMs = process.argv.includes("--clean") ? 0 : KEEP_OLD_CHUNKS_MS;
for (const path of readdirSync(dist).map((name) => join(dist, name))) {
  if (!/\.c?js$/.test(path) || outputFiles.some((file) => file.path === path)) continue;
  const age = Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0);
  if (age > keepMs) rmSync(path, { force: true });
}
