import postgres from "postgres";
import { afterAll, beforeAll, expect, test } from "vitest";
import { allByIndex } from "../../../../db/by-index";
import type { Sql } from "../../../../db/connection";
import { claimJobs } from "../../../test-support/claims";
import { createTestDatabase, type TestDatabase } from "../../../test-support/database";
import { enqueueJobs } from "../enqueue/enqueue";
import { finishRuns } from "../outcome/finish-runs";
import type { EndedAttempt, Next } from "../outcome/outcome";
import { Run } from "../outcome/run";
import { settle } from "../outcome/settle";
import { readHeads } from "../waiting/backlog-heads";
import { timeOutCallbacks } from "../waiting/callbacks";
import { readUnknownClaims } from "./claim";
import { arrivalsSince, recount, scanLanes } from "./lanes";
import { markRunning } from "./mark-running";
import { promoteDue } from "./promote";

const BACKLOG = 6000;
const BATCH = 20;

/** A node of `EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON)`. */
interface PlanNode {
  "Actual Rows": number;
  "Actual Loops": number;
  "Rows Removed by Filter"?: number;
  "Rows Removed by Join Filter"?: number;
  "Shared Hit Blocks": number;
  "Shared Read Blocks": number;
  Plans?: PlanNode[];
}
interface Explained {
  "Query Text": string;
  Plan: PlanNode;
  JIT?: object;
}

function mostRows(node: PlanNode): number {
  const removed = (node["Rows Removed by Filter"] ?? 0) + (node["Rows Removed by Join Filter"] ?? 0);
  const own = Math.max(1, node["Actual Rows"] + removed) * node["Actual Loops"];
  return Math.max(own, ...(node.Plans ?? []).map(mostRows));
}

let db: TestDatabase;
beforeAll(async () => {
  db = await createTestDatabase();
  await db.sql`alter table signalbox.live_job set (autovacuum_enabled = false)`;
  await db.sql`
    insert into signalbox.node (id, name, host, pid, version, code_version, state, lease_until, declares, status)
    values (1, 'n', 'h', 1, '', '', 'running', now() + '1 h', '{}', '{}')`;
});
afterAll(() => db.drop());

/** Jobs in every state that has an index. Those that are claimed are another node's. */
async function fill(count: number): Promise<void> {
  await db.sql`
    insert into signalbox.live_job (task, queue, state, payload, run_at, node_id, claim, concurrency_key)
    select task, 'default', state, '{}', now() + due, node_id, node_id, case task when 'keyed' then 'k' || n % 20 else '' end
    from generate_series(1, ${count / 5}::integer) as n, (values
      ('plain', 'ready', interval '0', null), ('keyed', 'ready', '0', null), ('plain', 'scheduled', '1 h', null),
      ('plain', 'parked', '1 h', null), ('plain', 'prefetched', '0', 2)) as kind (task, state, due, node_id)`;
}

/** Every statement that a job's life takes, as the engine runs them, and the detectors' look at each lane. Returns how many jobs it claimed. */
async function runJobs(sql: Sql): Promise<number> {
  const job = { task: "plain", payload: {}, queue: "default", priority: 0 };
  await enqueueJobs(sql, [job]);
  await enqueueJobs(sql, Array(BATCH).fill(job));
  for (const keyMode of ["keep", "keep", "replace"] as const)
    await enqueueJobs(sql, [{ ...job, key: "k", keyMode }]);
  const { lanes, snapshot } = await scanLanes(sql);
  await allByIndex(sql, [
    arrivalsSince(sql, snapshot),
    recount(
      sql,
      lanes.map((lane) => ({ ...lane, countUpTo: BATCH })),
    ),
  ]);
  const parts = lanes.map((lane) => ({ ...lane, state: "ready", nodeId: null, count: 1 }));
  expect(await readHeads(sql, parts, () => false)).toHaveLength(lanes.length);
  const jobs = await claimJobs(sql, { nodeId: "1", claim: "7" }, [
    { task: "plain", count: 2 * BATCH },
    { task: "keyed", count: 3, keys: { limit: 2, after: "", look: 2 } },
  ]);
  const ended = {
    outcome: "completed",
    node: "n",
    release: "r1",
    worker: "w",
    startedAt: Date.now(),
    finishedAt: Date.now(),
  } as const;
  for (const { id, batch, place } of jobs.filter((each) => each.batch).slice(0, 1)) {
    const run = new Run(batch, "7", ended);
    run.add(id, place, ended);
    expect(await finishRuns(sql, [run])).toEqual([]);
  }
  const held = (await readUnknownClaims(sql, "1", "{}")).map(({ id, claim }) => ({ jobId: id, claim }));
  const place = {
    node: "n",
    release: "r1",
    worker: "w",
    backend: "b",
    startedAt: Date.now(),
    finishedAt: Date.now(),
  };
  await markRunning(
    sql,
    held.map((each) => ({ ...each, ...place })),
  );
  const attempt: EndedAttempt = { outcome: "completed", ...place };
  const [callback] = await db.sql`
    insert into signalbox.callback (state, job_id, token_hash)
    values ('open', ${held[2].jobId}, md5(random()::text)::bytea) returning id`;
  const nexts: Next[] = [
    { kind: "finish", state: "completed" },
    { kind: "retry", delayMs: 0.001 },
    { kind: "callback", on: callback.id, timeoutMs: 0 },
  ];
  await settle(
    sql,
    held.map((each, n) => ({ ...each, attempt, alone: n % 2 === 0, next: nexts[n % nexts.length] })),
  );
  await promoteDue(sql);
  await timeOutCallbacks(sql);
  return jobs.length;
}

const PAST: Record<string, () => Promise<unknown>> = {
  empty: async () => {},
  "stale, with a few rows": () => fill(10),
  "bloated, with no live row": async () => {
    await fill(BACKLOG);
    await db.sql`delete from signalbox.live_job`;
  },
};

test.each(Object.keys(PAST))(
  "hot statements read few rows of a backlog, planned when the table was %s",
  async (past) => {
    await db.sql`truncate signalbox.live_job, signalbox.job_key`;
    await PAST[past]();
    await db.sql`vacuum analyze signalbox.live_job`;

    // auto_explain reports the plan that each statement really ran by, also from a cache or inside a function.
    const explained: Explained[] = [];
    const sql = postgres(db.url, {
      max: 1,
      onnotice: ({ message }) => explained.push(JSON.parse(message.slice(message.indexOf("{"))) as Explained),
    });
    try {
      // The server settles on a plan at a statement's sixth run.
      for (let run = 0; run < 6; run++) await runJobs(sql);
      await fill(BACKLOG);
      await sql`
      load 'auto_explain';
      set auto_explain.log_analyze = on; set auto_explain.log_buffers = on; set auto_explain.log_timing = off;
      set auto_explain.log_nested_statements = on; set auto_explain.log_format = json;
      set auto_explain.log_level = notice; set auto_explain.log_min_duration = 0`.simple();
      expect(await runJobs(sql)).toBeGreaterThan(BATCH);
    } finally {
      await sql.end();
    }

    const costs = explained.map(({ "Query Text": text, Plan: plan }) => ({
      text,
      rows: mostRows(plan),
      buffers: plan["Shared Hit Blocks"] + plan["Shared Read Blocks"],
    }));
    for (const part of [
      "recursive head",
      "into signalbox.job_batch",
      "into signalbox.job_run",
      "recursive walk",
      "into signalbox.job_history",
      "into signalbox.attempt",
      "set resumed = coalesce",
    ])
      expect(
        costs.some(({ text }) => text.includes(part)),
        part,
      ).toBe(true);
    // Compiling takes tens of milliseconds, and the planner orders it by a guess at the rows.
    expect(explained.filter((each) => each.JIT).map((each) => each["Query Text"])).toEqual([]);
    expect(costs.filter(({ rows, buffers }) => rows > 10 * BATCH || buffers > 60 * BATCH)).toEqual([]);
  },
);
