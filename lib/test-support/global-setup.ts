import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openLocalDatabase } from "../local-db/local-database";
import { isSignalboxError } from "../model/errors";
import { createTestDatabase } from "./database";

// Many files run at once, each with its nodes. Nothing here has to survive a power cut.
const SETTINGS = { max_connections: 400, fsync: "off", full_page_writes: "off" };

function explainAndExit(error: unknown): never {
  if (!isSignalboxError(error)) throw error;
  console.error(error.message);
  process.exit(1);
}

/** Runs once before Vitest's files, or Playwright's. Their processes inherit the environment that it sets. */
export default async function setup(): Promise<() => Promise<void>> {
  execFileSync(process.execPath, ["scripts/build-engine.mjs"], { stdio: "inherit" });

  // Tests must never reach the user's database, or depend on the user's settings.
  for (const name of Object.keys(process.env)) {
    if (/^(DATABASE_URL|SIGNALBOX_(?!TEST_|PG_BIN).*)$/.test(name)) delete process.env[name];
  }
  process.env.no_proxy = `127.0.0.1,localhost,${process.env.no_proxy || process.env.NO_PROXY || ""}`;
  const folder = mkdtempSync(join(tmpdir(), "signalbox-test-"));
  process.env.SIGNALBOX_TEST_TMP = folder;
  process.env.SIGNALBOX_CACHE_DIR = join(folder, "bundles");
  process.env.NEXT_TELEMETRY_DISABLED = "1";

  const server = process.env.SIGNALBOX_TEST_DATABASE_URL
    ? undefined
    : await openLocalDatabase(join(folder, "database"), { settings: SETTINGS }).catch(explainAndExit);
  if (server) process.env.SIGNALBOX_TEST_DATABASE_URL = server.url;
  // Copying a migrated database takes a fraction of the time of migrating one.
  const template = await createTestDatabase();
  await template.sql.end();
  process.env.SIGNALBOX_TEST_TEMPLATE = new URL(template.url).pathname.slice(1);

  return async () => {
    await template.drop();
    await server?.stop();
    rmSync(folder, { recursive: true, force: true });
  };
}
