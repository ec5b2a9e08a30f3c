import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { createEngine, type Engine } from "../../test-support/engine";
import { until } from "../../test-support/until";

const CONFIG = `
export default {
  lease: "4s",
  shutdownGrace: "200ms",
  pools: { default: { workers: 2, burst: 1, burstAfter: 0 } },
  tasks: [
    { name: "track", run({ name, count }, { track }) { for (let n = 0; n < count; n++) track(name, { n }); } },
    { name: "spin", run({ name }, ctx) { ctx.track(name, { last: "words" }); for (;;); } },
    { name: "late", timeout: "200ms", retries: 0, run(_, ctx) { ctx.track("overrunning"); for (;;); } },
    { name: "exit", retries: 0, run(_, ctx) { ctx.track("exiting"); process.exit(3); } },
    { name: "misuse", run(_, ctx) {
      const loop = {};
      loop.loop = loop;
      ctx.track();
      ctx.track("loop", loop);
      ctx.track("large", "x".repeat(2 ** 20));
      ctx.track("fine", "x".repeat(2 ** 20 - 2));
      return "went on";
    } },
  ],
};`;

let engine: Engine;
beforeAll(async () => void (engine = await createEngine(CONFIG)));
afterAll(() => engine.stop());

async function startNode(name) {
  const node = await engine.startNode({ name });
  onTestFinished(async () => void (await node.stop()));
  return node;
}

async function use(settings) {
  for (const [key, value] of Object.entries(settings)) {
    await engine.set("engine", "events", key, value);
    onTestFinished(() => engine.set("engine", "events", key, undefined));
  }
}

// The handler's first. Each flush is dated by the latest reading of the database's clock, so close times can cross.
const ofJob = (id, count) =>
  until(`job ${id} has ${count} events`, async () => {
    const rows =
      await engine.sql`select name, attempt, data from signalbox.event where job_id = ${id}::int8 order by name like 'signalbox.%', at`;
    return rows.length >= count && rows;
  });
const totals = async (name) =>
  (
    await engine.sql`
      select count(*)::int as stored, count(distinct data::text)::int as distinct,
        (select coalesce(sum(count), 0)::int from signalbox.event_stat where name = ${name}) as counted
      from signalbox.event where name = ${name}`
  )[0];

test("a handler's events are tied to its job, however it ends, beside the engine's own", async () => {
  await startNode("one");
  const spinning = await engine.box.enqueueMany(
    [1, 2].map((n) => ({ task: "spin", payload: { name: `spin-${n}` } })),
  );
  for (const id of spinning) await engine.job(id, "running");
  const burst = await engine.run("track", { name: "quick", count: 1 });
  expect((await ofJob(burst.id, 2)).map(({ name }) => name).sort()).toEqual([
    "quick",
    "signalbox.burst.started",
  ]);

  await ofJob(spinning[0], 1);
  for (const id of spinning) await engine.kill(id);
  expect(await ofJob(spinning[0], 2)).toMatchObject([
    { name: "spin-1", attempt: 1, data: { last: "words" } },
    { name: "signalbox.job.killed", attempt: 1, data: { node: "one", task: "spin" } },
  ]);

  const exited = await engine.run("exit");
  expect((await ofJob(exited.id, 2)).map(({ name }) => name)).toEqual(["exiting", "signalbox.job.failed"]);

  const late = await engine.run("late");
  expect(await ofJob(late.id, 2)).toMatchObject([
    { name: "overrunning", attempt: 1 },
    { name: "signalbox.job.timed-out", attempt: 1, data: { node: "one", task: "late" } },
  ]);

  const misused = await engine.run("misuse");
  expect(misused).toMatchObject({ state: "completed", result: "went on" });
  expect(misused.attempts[0].logs).toMatchObject([
    { level: "warn", message: expect.stringContaining("name") },
  ]);
  expect(await ofJob(misused.id, 1)).toMatchObject([{ name: "fine" }]);
  await until("the drops are counted", async () => {
    const [drop] = await engine.sql`select count::int from signalbox.event_drop where cause = 'invalid'`;
    return drop.count === 3;
  });
});

test(
  "SIGTERM loses no event: not those buffered, nor those still in a worker, nor a spinning handler's",
  { tags: "slow" },
  async () => {
    await use({
      samplingInterval: 600_000,
      maxFlushInterval: 3_600_000,
      eventBufferSize: 1000,
      maxBuffers: 3,
    });
    const node = await startNode("leaving");
    const spinning = await engine.box.enqueue("spin", { name: "at-shutdown" });
    await engine.job(spinning, "running");
    await engine.run("track", { name: "many", count: 30_500 });
    await node.stop();
    await engine.box.cancel(spinning);

    await startNode("mover");
    await until(
      "staging is empty",
      async () => (await engine.sql`select from signalbox.event_staging`).length === 0,
    );
    expect(await totals("many")).toEqual({ stored: 30_500, distinct: 30_500, counted: 30_500 });
    expect(await totals("at-shutdown")).toMatchObject({ stored: 1 });
    const own =
      await engine.sql`select name from signalbox.event where collector = 'leaving' and job_id is null order by at`;
    expect(own).toEqual([{ name: "signalbox.node.joined" }, { name: "signalbox.node.left" }]);
  },
);

test(
  "killing a mover half-way loses and doubles none, and the rescue is tracked",
  { tags: "slow" },
  async () => {
    const doomed = await startNode("doomed");
    const spinning = await engine.box.enqueue("spin", { name: "rescued" });
    await ofJob(spinning, 1);
    const movers = () => engine.sql`
    select from pg_stat_activity where datname = current_database() and wait_event = 'advisory'`;
    // The mover is held at its last step, when it has inserted and counted the events.
    await engine.sql.unsafe(`
    create function hold() returns trigger language plpgsql as 'begin perform pg_advisory_xact_lock(1); return old; end';
    create trigger hold before delete on signalbox.event_staging for each row execute function hold()`);
    await engine.sql.begin(async (tx) => {
      await tx`select pg_advisory_xact_lock(1)`;
      await engine.run("track", { name: "half-way", count: 5000 });
      await until("all are staged, and a mover is held", async () => {
        const [{ staged }] = await engine.sql`select sum(count)::int as staged from signalbox.event_staging`;
        return staged >= 5000 && (await movers()).length > 0;
      });
      await doomed.kill();
    });
    expect(await totals("half-way")).toMatchObject({ stored: 0 });

    await engine.set("task", "spin", "paused", true);
    await Promise.all([startNode("heir-1"), startNode("heir-2")]);
    expect((await ofJob(spinning, 2))[1]).toMatchObject({
      name: "signalbox.job.rescued",
      data: { node: "doomed", rescuedBy: expect.stringMatching(/^heir-/) },
    });
    expect(
      await engine.sql`select data from signalbox.event where name = 'signalbox.node.lost'`,
    ).toMatchObject([{ data: { node: "doomed" } }]);
    expect(await totals("half-way")).toEqual({ stored: 5000, distinct: 5000, counted: 5000 });
  },
);
