// Each check of the project's structure is shown a small tree that breaks its rule.
import { ESLint } from "eslint";
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";

const eslint = new ESLint();

async function namesJobTable(filePath, code) {
  const [{ messages }] = await eslint.lintText(code, { filePath });
  return messages.some(({ message }) => message.includes("name the job tables"));
}

test.each([
  "sql`select id from signalbox.live_job where id = ${id}`",
  'sql`update "signalbox"."job" set priority = 1`',
  "sql`delete from SIGNALBOX.ATTEMPT`",
  "sql`select from a join job on true`",
  'sql.unsafe("select from signalbox.job_history_failed")',
  'sql`select from signalbox.${sql("stack_request")}`',
])("only the store may say %s", async (code) => {
  expect(await namesJobTable("lib/features/jobs/new.ts", code)).toBe(true);
  expect(await namesJobTable("lib/engine/node/new.ts", code)).toBe(true);
  expect(await namesJobTable("lib/engine/store/new.ts", code)).toBe(false);
});

test("a name that merely resembles a job table passes", async () => {
  const code =
    "sql`select job_id, signalbox.job_of('a') from signalbox.delivery`; say('Cannot update job 12')";
  expect(await namesJobTable("lib/features/jobs/new.ts", code)).toBe(false);
});

test("the rules on imports name each file that breaks one, and no other", () => {
  const root = mkdtempSync(join(tmpdir(), "signalbox-imports-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const files = {
    "tsconfig.json": "{}",
    "db/schema/jobs.ts": "",
    "lib/engine/store/index.ts": 'import "./inner";',
    "lib/engine/store/inner.ts": 'import "../../../db/schema/jobs";',
    "lib/features/a/model.ts": "export type A = 1;",
    "lib/features/a/inner.ts": 'import "../../engine/store";',
    "lib/features/a/index.ts": 'import "./inner";',
    "lib/features/b/proper.ts": 'import "../a";',

    "lib/engine/node/knows-a-feature.ts": 'import type { A } from "../../features/a/model";',
    "lib/features/b/past-the-index.ts": 'import "../a/inner";',
    "lib/features/b/into-the-store.ts": 'import "../../engine/store/inner";',
    "lib/features/b/by-drizzle.ts": 'import "../../../db/schema/jobs";',
    "lib/runtime/hen.ts": 'import type { Egg } from "./egg"; export type Hen = Egg[];',
    "lib/runtime/egg.ts": 'import type { Hen } from "./hen"; export type Egg = Hen[];',
  };
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
  const flags = ["--config", resolve(".dependency-cruiser.mjs"), "db", "lib"];
  const { status, stdout } = spawnSync(resolve("node_modules/.bin/depcruise"), flags, {
    cwd: root,
    env: { ...process.env, NO_COLOR: "1" },
    encoding: "utf8",
  });

  expect(stdout.match(/(?<=error )\S+: \S+/g).sort()).toEqual([
    "features-meet-at-their-index: lib/features/b/past-the-index.ts",
    "imports-run-one-way: lib/engine/node/knows-a-feature.ts",
    "no-circle: lib/runtime/egg.ts",
    "the-engine-imports-no-feature: lib/engine/node/knows-a-feature.ts",
    "the-store-is-sealed: lib/features/b/by-drizzle.ts",
    "the-store-is-used-through-its-index: lib/features/b/into-the-store.ts",
  ]);
  expect(status).toBeGreaterThan(0);
});
