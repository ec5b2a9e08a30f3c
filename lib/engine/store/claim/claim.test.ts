import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { createTestDatabase } from "../../../test-support/database";
import { claimJobs } from "./claim";
import { scanLanes } from "./lanes";

let db;
beforeAll(async () => {
  db = await createTestDatabase();
  await db.sql`
    insert into signalbox.node (id, name, host, pid, version, code_version, state, lease_until, declares, status)
    values (1, 'n', 'h', 1, '', '', 'running', now() + '1 h', '{}', '{}')`;
});
afterAll(() => db.drop());
beforeEach(() => db.sql`truncate signalbox.job`);

const add = (name, priority, runAt) => db.sql`
  insert into signalbox.job (task, queue, state, payload, priority, run_at)
  values ('t', 'default', 'ready', to_json(${name}::text), ${priority}, ${runAt}::text::timestamptz)`;
const look = async () => (await scanLanes(db.sql, 10))[0];

async function claimFrom({ queue, task, head }) {
  const jobs = await claimJobs(db.sql, "1", "7", [{ queue, task, head, count: 10, worstPriority: 9 }]);
  return jobs.map((job) => JSON.parse(job.payload));
}

test("a claim from a lane's head takes the head, to the microsecond, and all behind it", async () => {
  await add("older but less urgent", 1, "2020-01-01Z");
  await add("head", 0, "2024-01-01 00:00:00.000999Z");
  await add("same time", 0, "2024-01-01 00:00:00.000999Z");
  const lane = await look();
  expect(lane.ready).toBe(3);
  expect(await claimFrom(lane)).toEqual(["head", "same time", "older but less urgent"]);
});

test("a job that came in ahead of the head is found by the next look", async () => {
  await add("head", 0, "2024-01-01Z");
  const lane = await look();
  await add("urgent", -1, "2025-01-01Z");
  expect(await claimFrom(lane)).toEqual(["head"]);
  expect(await claimFrom(await look())).toEqual(["urgent"]);
});
