// @module-tag slow
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { createApiClient } from "../../lib/test-support/api-client";
import { spawnConsole, spawnWorker } from "../../lib/test-support/cli";
import { createTestDatabase } from "../../lib/test-support/database";
import { findTool } from "../../lib/test-support/postgres-tools";
import { createProject } from "../../lib/test-support/project";
import { jobIn } from "../support/exercise";
import { countRows, PASSWORD, RELEASES, type StoredRelease } from "./stored-release";

async function restore(dump: string | Buffer, program = "psql") {
  const db = await createTestDatabase({ empty: true });
  onTestFinished(db.drop);
  const flags = program === "psql" ? ["-Xq", "-v", "ON_ERROR_STOP=1"] : ["--exit-on-error"];
  execFileSync(findTool(program), [...flags, "-d", db.url], { input: dump, stdio: "pipe" });
  return db;
}

const dumpOf = (url: string, ...flags: string[]) =>
  execFileSync(findTool("pg_dump"), [...flags, url], { maxBuffer: 2 ** 28 });
const lines = (url: string) =>
  String(dumpOf(url))
    .split("\n")
    .filter((line) => !/^\\(un)?restrict/.test(line))
    .sort();

test.each(readdirSync(RELEASES))("the database of %s opens whole, and its work goes on", async (file) => {
  const release: StoredRelease = JSON.parse(String(gunzipSync(readFileSync(`${RELEASES}/${file}`))));
  const { jobs } = release;
  const first = await restore(release.dump);
  expect(await countRows(first.sql)).toEqual(release.rows);
  const { sql, url: databaseUrl } = await restore(dumpOf(first.url, "--format=custom"), "pg_restore");
  expect(lines(databaseUrl), "after pg_dump and pg_restore").toEqual(lines(first.url));

  const server = await spawnConsole({ databaseUrl });
  onTestFinished(async () => void (await server.stop()));
  const { api } = server;
  for (const [path, reply] of Object.entries(release.replies))
    expect(await api.get(path), path).toMatchObject(reply);
  expect(await createApiClient(server.url, release.token).get("/session")).toMatchObject({ role: "viewer" });
  await createApiClient(server.url).post("/session", { name: "operator", password: PASSWORD });

  // The restored trigger fires before any node has had a chance to renew it.
  await api.post("/rules/Note/activate");
  await sql`insert into ticket (id, title) values (3, 'restored')`;
  const [ruled] = (await api.get("/jobs?rule=Note")).items;

  const node = await spawnWorker({ databaseUrl, project: createProject(release.config) });
  onTestFinished(async () => void (await node.kill()));
  expect(await api.post("/engine/release"), "a restored dump").toMatchObject({ released: true });
  for (const task of ["query", "echo"]) await api.patch(`/tasks/${task}`, { paused: false });
  await api.post(`/callbacks/${release.callback}`, { late: true });
  expect((await jobIn(api, ruled.id, "completed")).result.new.title).toBe("restored");
  expect((await jobIn(api, jobs.waiting, "completed")).result).toEqual({ late: true });
  expect((await jobIn(api, jobs.ready, "completed")).result).toBe("kept");
  expect((await jobIn(api, jobs.fanned, "completed")).result).toMatchObject({ completed: 1, cancelled: 1 });
  await jobIn(api, jobs.scheduled, "scheduled");
  if (jobs.inSteps) {
    const [charge] = (await api.get(`/jobs/${jobs.inSteps}/steps`)).items;
    await api.post("/messages", { key: "paid", data: 12 });
    const { result } = await jobIn(api, jobs.inSteps, "completed");
    expect(result).toEqual([charge.result, { data: 12 }, { data: "kept" }]);
  }
  await expect
    .poll(async () => (await api.get(`/jobs/${jobs.running}`)).attempts[0].outcome, { timeout: 45_000 })
    .toBe("lost");
});
