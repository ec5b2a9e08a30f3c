// Installs the packages unless node_modules matches the lock file. It must run before any is installed.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { runStage } from "./stage.mjs";

const root = fileURLToPath(new URL("..", import.meta.url));

function packagesIn(lockFile) {
  const path = join(root, lockFile);
  return existsSync(path) ? JSON.parse(readFileSync(path, "utf8")).packages : undefined;
}

const [major, minor] = process.versions.node.split(".").map(Number);
if (major < 20 || (major === 20 && minor < 19)) {
  console.error(`Signalbox needs Node 20.19 or later, and this is ${process.versions.node}.`);
  process.exit(1);
}

// npm writes this record last, so an interrupted install has none.
const installed = packagesIn("node_modules/.package-lock.json");
const isStale = Object.entries(packagesIn("package-lock.json") ?? {}).some(
  ([path, { version, optional }]) => path && !optional && installed?.[path]?.version !== version,
);

if (isStale) {
  // No dependency needs its install script, and ours would build more than the caller may need.
  // The log level is explicit because a silent `npm run` passes its own on, and would hide a failure.
  const flags = ["--ignore-scripts", "--include=dev", "--no-audit", "--no-fund", "--loglevel=notice"];
  const command = installed ? ["install", "--no-save"] : ["ci"];
  if (!runStage("Installing packages", "npm", [...command, ...flags], { cwd: root })) process.exitCode = 1;
}
