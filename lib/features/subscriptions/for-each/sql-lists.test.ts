import { afterAll, beforeAll, expect, test } from "vitest";
import { sqlConfig, startSqlDesk } from "../../../test-support/sql-desk";
import { until } from "../../../test-support/until";

let desk, api, hooks;
beforeAll(async () => {
  const reports = `reports: [
    { name: "by-region", params: z.strictObject({ region: z.string() }), sql: "select total from sale where region = :region order by id" },
    { name: "everything", sql: "select total from sale" },
  ]`;
  desk = await startSqlDesk(sqlConfig({}, reports));
  ({ api, hooks } = desk);
});
afterAll(() => desk.stop());

/** A subscription whose list is a saved report of these rows, each of which has a `name` that is its path. */
async function subscribe(name, task, rows, more = {}) {
  await api.post("/reports", {
    name,
    sql: `select *, '${hooks.url}/${name}-' || name as "To" from (${rows}) r`,
  });
  return desk.subscribe(name, task, { forEach: { task: name }, ...more });
}

async function run(subscription) {
  await desk.ended(await desk.start(subscription));
  return until("no row is pending", async () => {
    const { items } = await api.get(`/deliveries?subscription=${subscription.id}`);
    return items.every(({ state }) => state !== "pending") && items.reverse();
  });
}

test("each row of a saved list gets its own rows of a SQL report, and one that has none is skipped", async () => {
  const rows = "select region, region as name from unnest(array['north', 'south', 'west']) region";
  const deliveries = await run(await subscribe("regions", "by-region", rows));
  expect(deliveries.map(({ state }) => state)).toEqual(["delivered", "delivered", "skipped"]);
  expect([desk.sent("regions-north"), desk.sent("regions-south")]).toEqual([
    ["total\r\n10.50\r\n20\r\n"],
    ["total\r\n30\r\n"],
  ]);
});

test("a SQL report without params is sent to no row", async () => {
  const deliveries = await run(
    await subscribe("all", "everything", "select 'north' as region, 'north' as name"),
  );
  expect(deliveries).toMatchObject([{ state: "failed", cause: "columns-unused", row: null }]);
});

test("a saved report takes a long id exactly, and sends no row everything once it has lost the param", async () => {
  await api.post("/reports", {
    name: "echo",
    sql: "select :id as id",
    params: [{ name: "id", type: "integer" }],
  });
  const subscription = await subscribe("long", "echo", "select 9007199254740993 as id, 'one' as name");
  expect(await api.post(`/subscriptions/${subscription.id}/dry-run`)).toMatchObject({
    good: 1,
    rows: [{ params: { id: "9007199254740993" } }],
  });
  hooks.answers.set("/long-one", 403);
  const [failed] = await run(subscription);
  expect(desk.sent("long-one")).toEqual([expect.stringContaining("9007199254740993")]);

  await api.patch("/reports/echo", { version: 1, force: true, sql: "select total from sale", params: [] });
  await api.post(`/deliveries/${failed.id}/rerun`, { render: true });
  expect(await desk.ended(failed.id)).toMatchObject({ state: "failed", cause: "bad-row" });
  expect(desk.sent("long-one")).toHaveLength(1);
});

test("a dry run knows that every row's file of a SQL report has one name", async () => {
  await api.post("/reports", { name: "two", sql: "select unnest(array['north', 'south']) as region" });
  const dryRun = (path) =>
    api.post("/subscriptions/dry-run", {
      task: "by-region",
      forEach: { task: "two" },
      destination: { type: "file", path },
    });
  expect(await dryRun("{date}/{filename}")).toMatchObject({ good: 0, bad: 2 });
  expect(await dryRun("{region}/")).toMatchObject({ good: 2, bad: 0 });
});
