import postgres from "postgres";
import { afterAll, afterEach, beforeAll, beforeEach, expect, onTestFinished, test } from "vitest";
import {
  enqueueJobs,
  makePartitions,
  readLeases,
  registerOwners,
  rerunJobs,
  rescueNode,
  settle,
  stopJobs,
  type JobHooks,
  type Next,
  type Outcome,
} from ".";
import { jobOwners } from "../../features/owners";
import { claimJobs } from "../../test-support/claims";
import { createTestDatabase, type TestDatabase } from "../../test-support/database";
import { findJobs } from "../../test-support/jobs";

let db: TestDatabase;
let nodeId: string;

const hooks: JobHooks = {
  async ended(tx, jobs) {
    for (const { id, state, stopBy, result } of jobs) {
      if (result === '"refuse"') throw new Error("The hook failed");
      await tx`insert into heard values (${id}, concat_ws(' ', ${state}::text, ${stopBy}::text))`;
    }
  },
  async requeued(tx, jobs) {
    for (const { id, next } of jobs) await tx`insert into heard values (${id}, ${next.kind})`;
  },
};

const owner = (task: string, traits = {}) => ({
  feature: task,
  marks: { task },
  hooks: async () => ({ hooks }),
  ...traits,
});

beforeAll(async () => {
  db = await createTestDatabase();
  await db.sql`create table heard (id bigint, what text, position serial)`;
  await makePartitions(db.sql);
});
afterAll(() => db.drop());

beforeEach(async () => {
  const once = owner("once", { runsOnce: true, noRerun: true, retention: "deliveries" });
  registerOwners([...jobOwners, owner("owned"), once]);
  await db.sql`truncate signalbox.live_job, signalbox.node`;
  [{ id: nodeId }] = await db.sql`
    insert into signalbox.node (name, host, pid, version, code_version, state, lease_until, declares, status)
    values ('n', 'h', 1, '', '', 'running', now() + interval '1 hour', '{}', '{}') returning id`;
});
afterEach(() => registerOwners(jobOwners));

async function claimed(task = "owned"): Promise<string> {
  const [id] = await enqueueJobs(db.sql, [{ task }]);
  await claimJobs(db.sql, { nodeId, claim: "1" }, [{ task, count: 1 }]);
  return id;
}

function outcomeOf(jobId: string, next: Next, result?: string): Outcome {
  const outcome = next.kind === "finish" ? next.state : "failed";
  const attempt = {
    outcome,
    node: "n",
    release: "r1",
    worker: "w",
    startedAt: Date.now(),
    finishedAt: Date.now(),
    result,
  };
  return { jobId, claim: "1", next, attempt };
}

const COMPLETED: Next = { kind: "finish", state: "completed" };
const end = (id: string, next: Next) => settle(db.sql, [outcomeOf(id, next)]);
const heard = async (id: string) =>
  (await db.sql`select what from heard where id = ${id} order by position`).map(({ what }) => what);
const stateOf = async (id: string) => (await findJobs(db.sql, { id }))[0].state;

async function rescue(): Promise<void> {
  const [lease] = await readLeases(db.sql, "0", 1000);
  await rescueNode(db.sql, lease);
}

const WAYS: [string, (id: string) => Promise<unknown>, string[]][] = [
  ["completes", (id) => end(id, COMPLETED), ["completed"]],
  ["fails", (id) => end(id, { kind: "finish", state: "failed" }), ["failed"]],
  [
    "is killed by its node",
    async (id) => {
      await stopJobs(db.sql, [id], "kill", "ana");
      await end(id, { kind: "finish", state: "killed" });
    },
    ["killed ana"],
  ],
  [
    "is cancelled as it is given back",
    async (id) => {
      await stopJobs(db.sql, [id], "cancel", "ana");
      await settle(db.sql, [{ jobId: id, claim: "1", attempt: null, next: { kind: "release" } }]);
    },
    ["cancelled ana"],
  ],
  [
    "is cancelled while it waits for a retry",
    async (id) => {
      await end(id, { kind: "retry", delayMs: 60_000 });
      await stopJobs(db.sql, [id], "cancel", "ana");
    },
    ["retry", "cancelled ana"],
  ],
  [
    "is killed while it is parked",
    async (id) => {
      await end(id, { kind: "callback", on: "1", timeoutMs: 60_000 });
      await stopJobs(db.sql, [id], "kill", "ana");
    },
    ["callback", "killed ana"],
  ],
  [
    "is killed by the rescue",
    async (id) => {
      await stopJobs(db.sql, [id], "kill", "ana");
      await rescue();
    },
    ["killed ana"],
  ],
  [
    "is wrongly said to have no owner",
    (id) => settle(db.sql, [{ ...outcomeOf(id, COMPLETED), alone: true }]),
    ["completed"],
  ],
];

test.each(WAYS)("an owner hears once of a job that %s", async (_, act, expected) => {
  const id = await claimed();
  await act(id);
  await end(id, COMPLETED);
  expect(await heard(id)).toEqual(expected);
  expect(await stateOf(id)).toBe(expected.at(-1).split(" ")[0]);
});

test("a job does not end unless its hook does", async () => {
  const [plain, id] = [await claimed("plain"), await claimed()];
  const outcomes = [plain, id].map((each) => ({ ...outcomeOf(each, COMPLETED, '"refuse"'), alone: true }));
  await expect(settle(db.sql, outcomes)).rejects.toThrow("The hook failed");
  expect([await stateOf(plain), await stateOf(id)]).toEqual(["completed", "prefetched"]);
  expect(await heard(plain)).toEqual([]);
});

test("a process that has not loaded the list of features can end no job", async () => {
  const [id] = await enqueueJobs(db.sql, [{ task: "owned" }]);
  registerOwners([]);
  await expect(stopJobs(db.sql, [id], "cancel", "ana")).rejects.toThrow("list of features");
  expect(await stateOf(id)).toBe("ready");
});

test("an owner can say that its jobs run once, and how long they are kept", async () => {
  const [once, again] = [await claimed("once"), await claimed()];
  await rescue();
  expect([await heard(once), await heard(again)]).toEqual([["failed"], ["release"]]);
  expect(await db.sql`select retention from signalbox.job_history where id = ${once}`).toEqual([
    { retention: "deliveries" },
  ]);
  expect((await rerunJobs(db.sql, [once])).size).toBe(0);
});

test("a batch with no owned job is one statement and no transaction, however its jobs end", async () => {
  const ids = [await claimed("plain"), await claimed("plain")];
  const sent: string[] = [];
  const sql = postgres(db.url, { max: 1, fetch_types: false, debug: (_, text) => sent.push(text) });
  onTestFinished(() => sql.end());
  const outcomes = [outcomeOf(ids[0], COMPLETED), outcomeOf(ids[1], { kind: "finish", state: "failed" })];
  await settle(
    sql,
    outcomes.map((outcome) => ({ ...outcome, alone: true })),
  );
  // The other sets the planner's switches, in the same round trip.
  expect(sent.filter((text) => !text.includes("set_config"))).toEqual([
    expect.stringContaining("job_history"),
  ]);
  expect(await Promise.all(ids.map(stateOf))).toEqual(["completed", "failed"]);
});
