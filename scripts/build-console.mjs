// Builds the Next console into .next/, unless its sources are those of the last build.
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { licences } from "./bundling/code.mjs";
import { runStage } from "./stage.mjs";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

const STAMP = ".next/SOURCES_HASH";
const RUNTIME = ".next/node_modules";
const SETTINGS = readdirSync(".").filter((name) =>
  /^((next|postcss)\.config\.|instrumentation-client\.|(tsconfig|package-lock)\.json$)/.test(name),
);

function filesIn(...folders) {
  return folders
    .filter((folder) => existsSync(folder))
    .flatMap((folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name)))
    .filter((path) => statSync(path).isFile() && !/\.test\.tsx?$/.test(path));
}

function hashSources() {
  // Components import only the model, so no other change to the engine counts.
  const model = filesIn("lib").filter((path) => /\bmodel(\.ts$|[\\/])/.test(path));
  const sources = [...filesIn("app", "components", "public"), ...model];
  const hash = createHash("sha256");
  for (const path of [...SETTINGS, ...sources.sort()]) hash.update(`${path}\0`).update(readFileSync(path));
  return hash.digest("hex");
}

/**
 * Keeps the files of Next and React that serve pages, which the build has traced, in .next/node_modules. They are a
 * tenth of those packages, whose compiler an install then has no need of.
 */
function keepRuntime() {
  renameSync(".next/standalone/node_modules", RUNTIME);
  rmSync(".next/standalone", { recursive: true });
  const packages = readdirSync(RUNTIME).flatMap((name) =>
    name.startsWith("@") ? readdirSync(join(RUNTIME, name)).map((each) => join(name, each)) : name,
  );
  const { name, text } = licences(packages.map((each) => join("node_modules", each)));
  writeFileSync(join(".next", name), text);
}

function build() {
  const next = createRequire(import.meta.url).resolve("next/dist/bin/next");
  const env = { ...process.env, NODE_ENV: "production", NEXT_TELEMETRY_DISABLED: "1" };
  const title = "Building the console, which takes a minute or two";
  if (!runStage(title, process.execPath, [next, "build"], { env })) return false;
  keepRuntime();

  // Turbopack links to the packages that it leaves external, and `npm pack` drops links.
  const links = readdirSync(".next", { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isSymbolicLink(),
  );
  if (links.length === 0) return true;
  console.error(
    `The console imports packages that cannot be bundled: ${links.map(({ name }) => name).join(", ")}`,
  );
  return false;
}

const hash = hashSources();
if (!existsSync(STAMP) || readFileSync(STAMP, "utf8") !== hash) {
  for (const path of [STAMP, RUNTIME]) rmSync(path, { recursive: true, force: true });
  if (build()) writeFileSync(STAMP, hash);
  else process.exitCode = 1;
}
