// Bundles the engine into dist/. No source maps: a stack tells our frames from the user's by this folder.
import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join, parse } from "node:path";
import { bundle, COMMONJS, licences, root } from "./bundling/code.mjs";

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
  "read-ics": "lib/features/calendars/ics/thread.ts",
  "load-config-watchdog": "lib/config/load-watchdog.ts",
};

// A thread shares no module with the rest, so it is one file, which is quicker to load.
const threads = { watchdog: "lib/engine/worker/stacks/watchdog.ts" };

const BUNDLED = [
  // These two are each about a hundred modules as published. Bundled, and cut down to what we
  // use, they take less than half the time to load.
  "zod",
  "drizzle-orm",
  // Only the demo needs these, so an install gets no more of them than it uses. Other packages are left to node_modules.
  "smtp-server",
  "postal-mime",
];

// It has no CommonJS build of its own.
const BUNDLED_FOR_REQUIRE = [...BUNDLED, "postgres"];

// A process that started before this build may still import a chunk of the previous one.
const KEEP_OLD_CHUNKS_MS = 24 * 3_600_000;

console.log("Building the engine");
const among = (names) => (name) => names.includes(name);
const builds = await Promise.all([
  bundle({ input: entries, isBundled: among(BUNDLED), output: { format: "esm" } }),
  bundle({ input: threads, isBundled: among(BUNDLED), output: { format: "esm" } }),
  // Node can require the ES module, but Jest and some bundlers cannot.
  bundle({ input: libraries, isBundled: among(BUNDLED_FOR_REQUIRE), output: COMMONJS }),
]);
const outputFiles = [
  ...builds.flatMap(({ files }) => files),
  licences(builds.flatMap(({ packages }) => packages)),
].map(({ name, text }) => ({ path: join(dist, name), text }));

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
