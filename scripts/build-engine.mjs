// Bundles the engine into dist/. No source maps: a stack tells our frames from the user's by this folder.
import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const root = fileURLToPath(new URL("..", import.meta.url));
const dist = join(root, "dist");

const entries = {
  index: "lib/index.ts",
  cli: "lib/cli/main.ts",
  worker: "lib/worker/main.ts",
  watchdog: "lib/worker/watchdog.ts",
  "load-config": "lib/config/load-process.ts",
  "load-config-watchdog": "lib/config/load-watchdog.ts",
};

// A process that started before this build may still import a chunk of the previous one.
const KEEP_OLD_CHUNKS_MS = 24 * 3_600_000;

const { outputFiles } = await build({
  absWorkingDir: root,
  entryPoints: entries,
  outdir: dist,
  write: false,
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  packages: "external",
  logLevel: "warning",
}).catch(() => process.exit(1));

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
