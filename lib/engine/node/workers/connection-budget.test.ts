import { afterEach, expect, test } from "vitest";
import { createEngine } from "../../../test-support/engine";

// Each rule's jobs connect under a name of their own, so a worker needs one connection after another.
const config = (pool) => `
import { existsSync } from "node:fs";
export default {
  shutdownGrace: 0,
  connections: 3,
  pools: { default: ${JSON.stringify(pool)}, other: { workers: 1 } },
  queues: { other: { pool: "other" } },
  tasks: [
    { name: "query", run: async (_, ctx) => void (await ctx.sql\`select\`) },
    { name: "spin", run() { while (!existsSync("open")); } },
    { name: "hold", run: (_, ctx) => ctx.sql.begin(() => ctx.sleep("1h")) },
  ],
};`;

let engine, node;
afterEach(async () => {
  await node?.kill();
  await engine?.stop();
});

async function start(pool) {
  engine = await createEngine(config(pool));
  node = await engine.startNode({ name: "one" });
}

async function queryAs(rule, queue = "default") {
  const [{ id }] = await engine.sql`
    insert into signalbox.live_job (task, queue, state, payload, rule, depth)
    values ('query', ${queue}, 'ready', '{}', ${rule}, 1) returning id`;
  return (await engine.job(id)).state;
}

test("a worker that spins does not keep the budget in connections that its earlier jobs left idle", async () => {
  await start({ workers: 1, burst: 0 });
  await Promise.all(["a", "b", "c"].map((rule) => queryAs(rule)));
  await engine.job(await engine.box.enqueue("spin"), "running");
  expect(await queryAs("d", "other")).toBe("completed");
});

test(
  "with the whole budget held, a burst worker connects for one rule after another",
  { tags: "slow" },
  async () => {
    await start({ workers: 3, burst: 1, burstAfter: "100ms" });
    await engine.box.enqueueMany(Array(3).fill({ task: "hold" }));
    await engine.statesAre("hold", { running: 3 });
    expect(await Promise.all(["a", "b"].map((rule) => queryAs(rule)))).toEqual(["completed", "completed"]);
  },
);
