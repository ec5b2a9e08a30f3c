import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Runs once before Vitest's files, or Playwright's. Their processes inherit the environment that it sets. */
export default async function setup(): Promise<() => Promise<void>> {
  execFileSync(process.execPath, ["scripts/build-engine.mjs"], { stdio: "inherit" });

  // Tests must never reach the user's database, or depend on the user's settings.
  for (const name of Object.keys(process.env)) {
    if (/^(DATABASE_URL|SIGNALBOX_(?!TEST_|PG_BIN).*)$/.test(name)) delete process.env[name];
  }
  const folder = mkdtempSync(join(tmpdir(), "signalbox-test-"));
  process.env.SIGNALBOX_TEST_TMP = folder;
  process.env.SIGNALBOX_CACHE_DIR = join(folder, "bundles");
  process.env.NEXT_TELEMETRY_DISABLED = "1";

  return async () => {
    rmSync(folder, { recursive: true, force: true });
  };
}
