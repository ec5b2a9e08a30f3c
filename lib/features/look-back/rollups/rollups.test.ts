import { afterAll, beforeAll, expect, test } from "vitest";
import { createTestDatabase, type TestDatabase } from "../../../test-support/database";
import { Rollups } from "./rollups";

// The database's time at the monotonic clock's zero.
const EPOCH = 1_800_000_000_000;

let db: TestDatabase;
let nodes = 0;
beforeAll(async () => void (db = await createTestDatabase()));
afterAll(() => db.drop());

const job = (task: string, startedAt: number, rules?) => ({
  job: { queue: "default", task, rule: null, runAt: EPOCH },
  startedAt,
  rules,
});

function node() {
  const [rollups, id] = [new Rollups(), String(++nodes)];
  return {
    tick(now: number, running, jobsPerWorker = 1) {
      rollups.stillRunning(running, now, EPOCH + now, jobsPerWorker);
      return rollups.write(db.sql, id, EPOCH + now);
    },
    end(held, at: number, jobsPerWorker = 1) {
      const attempt = {
        outcome: "completed",
        startedAt: EPOCH + held.startedAt,
        finishedAt: EPOCH + at,
      } as const;
      rollups.ended(held, attempt, at, jobsPerWorker);
    },
    async rows(task: string) {
      const rows = await db.sql`
        select held_ms, completed, busy_ms from signalbox.task_stat where node_id = ${id} and task = ${task} order by at`;
      return rows.map((row) => [Math.round(row.held_ms), row.completed, row.busy_ms]);
    },
  };
}

test("a stuck job holds its worker in every step as it runs, and its end adds no spike", async () => {
  const { tick, end, rows } = node();
  const stuck = job("stuck", 5000);
  for (let now = 7000; now <= 97_000; now += 15_000) await tick(now, [stuck]);
  const whole = Array(8).fill([10_000, 0, 0]);
  // This is also all that a node which is lost now would leave.
  expect(await rows("stuck")).toEqual([[5000, 0, 0], ...whole, [7000, 0, 0]]);
  end(stuck, 98_000);
  await tick(99_000, []);
  expect(await rows("stuck")).toEqual([[5000, 0, 0], ...whole, [8000, 1, 93_000]]);
});

test("quick jobs are split at a step's edge, and time that was booked past a job's end is taken back", async () => {
  const { tick, end, rows } = node();
  end(job("quick", 9000), 9100);
  end(job("quick", 9900), 10_300);
  const late = job("late", 5000);
  await tick(11_000, [late]);
  end(late, 9000);
  await tick(12_000, []);
  expect(await rows("quick")).toEqual([
    [200, 1, 100],
    [300, 1, 400],
  ]);
  expect(await rows("late")).toEqual([
    [4000, 1, 4000],
    [0, 0, 0],
  ]);
});

test("a job on a shared worker holds its share, and a write's time goes to the sync rule that it is in", async () => {
  const { tick, end, rows } = node();
  const shared = job("shared", 0);
  await tick(4000, [shared], 100);
  end(shared, 8000, 100);
  const write = job("write", 0, [{ rule: "Check", task: "check", from: 500 }]);
  await tick(4000, [write]);
  expect(await rows("check")).toEqual([[3500, 0, 0]]);
  write.rules[0].to = 6000;
  end(write, 6200);
  await tick(9000, []);
  expect(await rows("shared")).toEqual([[80, 1, 8000]]);
  expect([await rows("write"), await rows("check")]).toEqual([[[700, 1, 6200]], [[5500, 1, 5500]]]);
});
