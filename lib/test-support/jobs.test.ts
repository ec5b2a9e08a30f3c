import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { createEngine, type Engine } from "./engine";
import {
  addBacklog,
  ageJobs,
  countJobs,
  countStates,
  findJobs,
  hasLiveJobs,
  makeDue,
  removeJobs,
} from "./jobs";

// Other tests assert that these find nothing, which a broken filter would let pass.

let engine: Engine;
let ready: string, later: string, cancelled: string;
beforeAll(async () => void (engine = await createEngine({})));
afterAll(() => engine.stop());
beforeEach(async () => {
  await removeJobs(engine.sql);
  ready = await engine.box.enqueue("a", { n: 1 }, { key: "one" });
  later = await engine.box.enqueue("a", {}, { runAt: new Date(Date.now() + 3_600_000) });
  cancelled = await engine.box.enqueue("b");
  await engine.box.cancel(cancelled);
});

test("a filter finds live and finished jobs alike", async () => {
  const { sql } = engine;
  const ids = async (jobs) => (await findJobs(sql, jobs)).map(({ id }) => id);
  expect(await ids({})).toEqual([ready, later, cancelled]);
  expect(await ids({ state: "live" })).toEqual([ready, later]);
  expect(await ids({ state: ["scheduled", "cancelled"], attempts: 0 })).toEqual([later, cancelled]);
  expect(await ids({ id: [ready, cancelled], task: "b" })).toEqual([cancelled]);
  expect(await ids({ node: "none" })).toEqual([]);
  expect(await ids({ parentId: ready })).toEqual([]);
  expect(await findJobs(sql, { key: "one" })).toMatchObject([{ payload: { n: 1 }, finishedAt: null }]);
  expect(await countStates(sql)).toEqual({ ready: 1, scheduled: 1, cancelled: 1 });
  expect([await hasLiveJobs(sql, { task: "a" }), await hasLiveJobs(sql, { task: "b" })]).toEqual([
    true,
    false,
  ]);
});

test("jobs are added, aged, made due and removed", async () => {
  const { sql } = engine;
  await addBacklog(sql, 5, { task: "c" });
  await makeDue(sql, { id: later });
  expect(await countJobs(sql, { state: "ready" })).toBe(7);
  const [before] = await findJobs(sql, { id: ready });
  await ageJobs(sql, { id: ready }, "runAt", "1 hour");
  expect(before.runAt - (await findJobs(sql, { id: ready }))[0].runAt).toBe(3_600_000);
  await removeJobs(sql, { task: ["b", "c"] });
  expect(await countJobs(sql)).toBe(2);
});
