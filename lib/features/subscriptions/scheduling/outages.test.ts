import { afterEach, beforeEach, expect, test } from "vitest";
import { createEngine } from "../../../test-support/engine";
import { startWebhookReceiver } from "../../../test-support/receivers";
import { RENDER_TABLE, reportConfig } from "../../../test-support/report-project";
import { until } from "../../../test-support/until";
import { importSubscriptions } from "../csv/import-subscriptions";
import { listDeliveries } from "../deliveries/list-deliveries";

let engine, sql, hooks;
beforeEach(async () => {
  hooks = await startWebhookReceiver();
  engine = await createEngine(reportConfig());
  sql = engine.sql;
  await sql.unsafe(RENDER_TABLE);
});
afterEach(() => Promise.all([engine.stop(), hooks.stop()]));

const DAY = 86_400_000;
// Half a day from now, so that nothing falls due but what a test moves.
const DAILY = `0 ${(new Date().getUTCHours() + 12) % 24} * * *`;
const settled = () =>
  until(
    "no delivery is pending",
    async () => (await sql`select from signalbox.delivery where state = 'pending' limit 1`).length === 0,
    80_000,
  );

test(
  "of 20,000 subscriptions 800 fall due at once as one of two nodes is killed: 800 records, and all arrive",
  { tags: "slow" },
  async () => {
    const rows = Array.from(
      { length: 20_000 },
      (_, n) => `${n % 25 ? "Other" : "Monday"} ${n},${DAILY},report,webhook,${hooks.url}/in`,
    );
    const file = Buffer.from(["name,cron,task,type,to", ...rows].join("\n"));
    const [, ...nodes] = await Promise.all([
      importSubscriptions(sql, file, { actor: "test" }),
      engine.startNode({ name: "a" }),
      engine.startNode({ name: "b" }),
    ]);

    // The gate holds whichever node comes first inside its transaction, with the schedules advanced and no job yet.
    await sql.unsafe(`
    create function gate() returns trigger language plpgsql as
      $$ begin perform pg_advisory_xact_lock_shared(830); return null; end $$;
    create trigger gate after insert on signalbox.delivery execute function gate()`);
    const gate = await sql.reserve();
    await gate`select pg_advisory_lock(830)`;
    nodes[1].signal("SIGSTOP");
    const [{ dueAt }] = await sql`
    update signalbox.subscription set next_due_at = date_trunc('second', now()) where name like 'Monday%'
    returning next_due_at as "dueAt"`;
    await until(
      "a node is recording",
      async () =>
        (
          await sql`
    select from pg_stat_activity where datname = current_database() and wait_event = 'advisory'`
        ).length,
    );
    nodes[1].signal("SIGCONT");
    await nodes[0].kill();
    await gate`select pg_advisory_unlock(830)`;
    gate.release();

    await until("they are recorded", async () => (await sql`select from signalbox.delivery limit 1`).length);
    await settled();
    expect(
      await sql`
    select state, due_at, count(*)::integer as records, count(distinct subscription_id)::integer as subscriptions
    from signalbox.delivery group by 1, 2`,
    ).toMatchObject([{ state: "delivered", due_at: dueAt, records: 800, subscriptions: 800 }]);
    const names = hooks.accepted("/in").map(({ headers }) => headers["signalbox-subscription"]);
    expect([names.length, new Set(names).size]).toEqual([800, 800]);
  },
);

test(
  "a node killed while it sends loses nothing, and the receiver sees the same id again",
  { tags: "slow" },
  async () => {
    hooks.answers.set("/in", () => {});
    const first = await engine.startNode();
    await engine.box.subscriptions.upsert({
      name: "s",
      cron: DAILY,
      task: "report",
      destination: { type: "webhook", url: `${hooks.url}/in` },
    });
    await sql`update signalbox.subscription set next_due_at = date_trunc('second', now())`;
    await until("it is being sent", () => hooks.requests("/in").length);
    await first.kill();
    hooks.answers.clear();
    await engine.startNode();
    await settled();

    expect(await sql`select state from signalbox.delivery`).toMatchObject([{ state: "delivered" }]);
    expect(new Set(hooks.requests("/in").map(({ headers }) => headers["webhook-id"])).size).toBe(1);
    expect([hooks.accepted("/in").length, (await sql`select from render`).length]).toEqual([1, 1]);
  },
);

test("after all nodes were down across three due times, each catchUp gives its result and the misses are listed", async () => {
  for (const catchUp of ["latest", "all", "none"]) {
    await engine.box.subscriptions.upsert({
      name: catchUp,
      catchUp,
      cron: DAILY,
      task: "report",
      destination: { type: "webhook", url: `${hooks.url}/${catchUp}` },
    });
  }
  const [{ first }] =
    await sql`update signalbox.subscription set next_due_at = next_due_at - interval '72 hours' returning next_due_at as first`;
  const due = [0, 1, 2].map((days) => new Date(first.getTime() + days * DAY).toISOString());
  await Promise.all([engine.startNode({ name: "a" }), engine.startNode({ name: "b" })]);
  await until("all are recorded", async () => (await sql`select from signalbox.delivery`).length === 9);
  await settled();

  const arrived = (path) => hooks.accepted(path).map(({ body }) => JSON.parse(body).dueAt);
  expect([arrived("/latest"), arrived("/all"), arrived("/none")]).toEqual([[due[2]], due, []]);
  const { items } = await listDeliveries(sql, { state: ["missed"], limit: 100 });
  expect(items.map(({ name, dueAt, cause }) => `${name} ${dueAt} ${cause}`).sort()).toEqual([
    ...due.slice(0, 2).map((at) => `latest ${at} overdue`),
    ...due.map((at) => `none ${at} overdue`),
  ]);
});
