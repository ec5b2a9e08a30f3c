import { mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { writeFileUnder } from "../../../destinations/file/write-file";
import { forgetOldFiles, unlessSuperseded } from "../../../destinations/file/written-files";
import { isSuperseded } from "../../../destinations/replacing";
import { startReportDesk } from "../../../test-support/report-desk";

let engine, api, subscribe, ended, run, rerun, stop;
beforeAll(async () => {
  ({ engine, api, subscribe, ended, run, rerun, stop } = await startReportDesk({}, { schedules: [] }));
});
afterAll(() => stop());

const read = (path) => readFileSync(engine.project.path(`out/${path}`), "utf8");
/** As any node would, with a report that holds its own due time. Resolves to whether it was written. */
const write = (path, due) =>
  writeFileUnder(
    engine.project.path("out"),
    path,
    Buffer.from(String(due)),
    unlessSuperseded(engine.sql, { id: "1", subscriptionId: "1", dueAt: new Date(due), ofAnalyst: false }),
  ).then(
    () => true,
    (error) => (isSuperseded(error) ? false : Promise.reject(error)),
  );

test("a rerun or a backfill of an older report leaves the newer file, and says so", async () => {
  const blocked = engine.project.path("out/latest.json");
  mkdirSync(blocked, { recursive: true });
  const subscription = await subscribe("latest", { type: "file", path: "latest.json" });
  const older = await run(subscription);
  expect(older.state).toBe("failed");
  rmSync(blocked, { recursive: true });
  const newer = await run(subscription);

  for (const render of [false, true]) {
    expect(await rerun(older, { render })).toMatchObject({
      state: "skipped",
      cause: "superseded",
      error: expect.stringContaining(newer.dueAt),
      late: false,
    });
  }
  const range = { from: "2020-06-01T00:00:00Z", to: "2021-06-01T00:00:00Z" };
  await api.post(`/subscriptions/${subscription.id}/backfill`, range);
  const [{ id }] = (await api.get(`/deliveries?subscription=latest&to=${range.to}`)).items;
  expect((await ended(id)).cause).toBe("superseded");
  expect(JSON.parse(read("latest.json")).id).toBe(newer.id);
});

test("of writers that race for a path, by any spelling, the newest report stays", async () => {
  mkdirSync(engine.project.path("out/race"), { recursive: true });
  symlinkSync("race", engine.project.path("out/alias"));
  const nameVariants = ["race/r.txt", "./race//r.txt", "alias/r.txt"];
  await Promise.all(Array.from({ length: 30 }, (_, n) => write(nameVariants[n % 3], 30 - n)));
  expect([read("race/r.txt"), readdirSync(engine.project.path("out/race"))]).toEqual(["30", ["r.txt"]]);
});

test("an older report is written where the newer file has been taken away, and the same one may be written again", async () => {
  await write("pickup.txt", 3);
  rmSync(engine.project.path("out/pickup.txt"));
  const written = [];
  for (const due of [1, 2, 2, 1]) written.push(await write("pickup.txt", due));
  expect([written, read("pickup.txt")]).toEqual([[true, true, true, false], "2"]);
});

test("a file is remembered past the retention of deliveries, but not for ever", async () => {
  await write("yearly.txt", 2);
  const age = async (days) => {
    await engine.sql`update signalbox.written_file set written_at = now() - ${days}::int * interval '1 day'`;
    await forgetOldFiles(engine.sql, 1000);
    return write("yearly.txt", 1);
  };
  expect([await age(370), await age(401)]).toEqual([false, true]);
});
