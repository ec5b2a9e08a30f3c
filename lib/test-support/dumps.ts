import { execFile } from "node:child_process";
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { findTool } from "./postgres-tools";

const run = promisify(execFile);

/** Runs `pg_dump`, and returns the file. */
export async function dump(url: string): Promise<string> {
  const file = join(mkdtempSync(join(process.env.SIGNALBOX_TEST_TMP ?? tmpdir(), "dump-")), "database.dump");
  await run(findTool("pg_dump"), ["--format=custom", "--no-sync", `--file=${file}`, url]);
  return file;
}

export async function restore(file: string, url: string, ...flags: string[]): Promise<void> {
  await run(findTool("pg_restore"), ["--exit-on-error", ...flags, `--dbname=${url}`, file]);
}
