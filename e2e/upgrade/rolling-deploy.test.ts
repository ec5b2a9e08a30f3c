// @module-tag slow
import { cpSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { packageManifest, packageRoot } from "../../db/package-root";
import { selectJobs } from "../../lib/engine/store";
import { runCli, spawnConsole } from "../../lib/test-support/cli";
import { createEngine } from "../../lib/test-support/engine";
import { countJobs } from "../../lib/test-support/jobs";
import { spawnProcess } from "../../lib/test-support/processes";
import { createProject } from "../../lib/test-support/project";
import { until } from "../../lib/test-support/until";

/** The command of a later release: this one under another number, with more migrations. */
function laterRelease(version: string, migrations: string[]): string {
  const copy = createProject({ "package.json": JSON.stringify({ ...packageManifest(), version }) });
  for (const name of ["dist", "db/migrations"])
    cpSync(join(packageRoot(), name), copy.path(name), {
      recursive: true,
      filter: (path) => !/\.d\.c?ts$/.test(path),
    });
  symlinkSync(join(packageRoot(), "node_modules"), copy.path("node_modules"));
  const journal = JSON.parse(readFileSync(copy.path("db/migrations/meta/_journal.json"), "utf8"));
  for (const text of migrations) {
    const idx = journal.entries.length;
    journal.entries.push({ idx, when: Date.now() + idx, tag: `later_${idx}` });
    copy.write({ [`db/migrations/later_${idx}.sql`]: text });
  }
  copy.write({ "db/migrations/meta/_journal.json": JSON.stringify(journal) });
  return copy.path("dist/cli.js");
}

const ADDS =
  "alter table signalbox.live_job add column colour text; alter table signalbox.job_history add column colour text";
const BREAKS = "-- signalbox: older releases must stop\nalter table signalbox.live_job drop column colour";

test("old and new nodes share the work, until a migration tells the old ones to stop", async () => {
  const engine = await createEngine(`export default {
    pools: { default: { workers: 2 } }, tasks: [{ name: "nap", run: (_, ctx) => ctx.sleep(10) }] }`);
  onTestFinished(engine.stop);
  const { sql, box, project, url: databaseUrl } = engine;
  const run = (cli: string, ...args: string[]) =>
    spawnProcess(process.execPath, [cli, ...args], { cwd: project.root, env: { DATABASE_URL: databaseUrl } });
  const [oldNode, oldConsole] = await Promise.all([
    engine.startNode({ name: "old" }),
    spawnConsole({ databaseUrl }),
  ]);
  let sent = 0;
  const keepBusy = (what: string, isDone: () => Promise<boolean>) =>
    until(what, async () => {
      sent += (await box.enqueueMany(Array(5).fill({ task: "nap" }))).length;
      return isDone();
    });
  const hasWorked = async (node: string, since = new Date(0)) =>
    (
      await sql`select from (${selectJobs(sql, { state: "finished" })}) j where node = ${node} and started_at > ${since} limit 1`
    ).length > 0;

  await keepBusy("the old node works", () => hasWorked("old"));
  const newNode = run(laterRelease("98.0.0", [ADDS]), "worker", "--node", "new");
  await keepBusy("the new node works", () => hasWorked("new"));
  const migratedAt = new Date();
  await keepBusy("the old node works on", () => hasWorked("old", migratedAt));
  const { items } = await oldConsole.api.get("/nodes");
  expect(items.map(({ version }) => version).sort()).toEqual([packageManifest().version, "98.0.0"]);
  expect((await runCli(["migrate"], { databaseUrl })).code).toBe(0);
  await engine.drain();
  expect(await countJobs(sql)).toBe(sent);
  expect(await countJobs(sql, { state: "completed", attempts: 1 })).toBe(sent);
  expect(oldNode.output() + oldConsole.output()).not.toMatch(/Cannot|warn/i);

  await run(laterRelease("99.0.0", [ADDS, BREAKS]), "migrate").exited;
  const tooOld = /is too old for this database, which 99.0.0 has migrated. Upgrade to 99.0.0/;
  for (const old of [oldNode, oldConsole, newNode]) {
    expect([(await old.exited).code, old.output()]).toEqual([1, expect.stringMatching(tooOld)]);
  }
  expect(await runCli(["worker"], { databaseUrl, project })).toMatchObject({
    code: 1,
    output: expect.stringMatching(tooOld),
  });
});
