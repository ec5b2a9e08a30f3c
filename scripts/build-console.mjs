// Builds the Next console into .next/, unless its sources are those of the last build.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

const STAMP = ".next/SOURCES_HASH";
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

const hash = hashSources();
if (!existsSync(STAMP) || readFileSync(STAMP, "utf8") !== hash) {
  console.log("Building the console");
  rmSync(STAMP, { force: true });
  const next = createRequire(import.meta.url).resolve("next/dist/bin/next");
  const { status } = spawnSync(process.execPath, [next, "build"], {
    stdio: "inherit",
    env: { ...process.env, NODE_ENV: "production", NEXT_TELEMETRY_DISABLED: "1" },
  });
  if (status !== 0) process.exit(status ?? 1);

  // Turbopack links to the packages that it leaves external, and `npm pack` drops links.
  const links = readdirSync(".next", { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isSymbolicLink(),
  );
  if (links.length) {
    console.error(
      `The console imports packages that cannot be bundled: ${links.map(({ name }) => name).join(", ")}`,
    );
    process.exit(1);
  }
  writeFileSync(STAMP, hash);
}
