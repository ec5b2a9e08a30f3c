// `npm run bench` runs every benchmark, and `npm run bench -- engine prefetch` those named. They get a private
// PostgreSQL on its stock settings, with fsync and synchronous_commit on.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { basename, join } from "node:path";
import { packageRoot } from "../db/package-root";
import { openLocalDatabase } from "../lib/local-db/local-database";

const here = join(packageRoot(), "bench");
const known = readdirSync(here)
  .filter((file) => file.endsWith(".ts") && file !== "run.ts")
  .map((file) => basename(file, ".ts"));
const wanted = process.argv.length > 2 ? process.argv.slice(2) : known;
const unknown = wanted.filter((name) => !known.includes(name));
if (unknown.length > 0) {
  console.error(`No benchmark is named ${unknown.join(", ")}. There are: ${known.join(", ")}.`);
  process.exit(1);
}

const folder = mkdtempSync(join(tmpdir(), "signalbox-bench-"));
const server = await openLocalDatabase(join(folder, "database"));
const env = {
  ...process.env,
  SIGNALBOX_TEST_DATABASE_URL: server.url,
  SIGNALBOX_TEST_TMP: folder,
  SIGNALBOX_CACHE_DIR: folder,
};
console.log(`${cpus().length} cores (${cpus()[0]?.model}), Node ${process.versions.node}`);
try {
  for (const name of wanted) {
    console.log(`\n${name}`);
    const { status } = spawnSync(
      process.execPath,
      ["--expose-gc", "--import", "tsx", join(here, `${name}.ts`)],
      {
        env,
        stdio: "inherit",
      },
    );
    if (status !== 0) process.exitCode = 1;
  }
} finally {
  await server.stop();
  rmSync(folder, { recursive: true, force: true });
}
