import { expect, onTestFinished, test } from "vitest";
import { deleteSubscription, updateSubscription } from "../features/subscriptions/saving/save-subscription";
import { createTestDatabase } from "../test-support/database";
import { saveSubscriptions } from "./subscriptions";

test.each(["this release", "an earlier one"])("a restart keeps the edits to a demo from %s", async (from) => {
  const { sql, drop } = await createTestDatabase();
  onTestFinished(drop);
  const named = async (name) => (await sql`select * from signalbox.subscription where name = ${name}`)[0];
  const edit = async (name, patch) => updateSubscription(sql, (await named(name)).id, patch, "ops");
  await saveSubscriptions(sql, "http://127.0.0.1:1001");
  if (from === "an earlier one") await sql`drop table demo_receiver`;
  await edit("SLA figures for Finance", { name: "Finance", cron: "0 9 * * *" });
  await edit("Weekly SLA review", {
    destination: { type: "webhook", url: "http://127.0.0.1:9000/hooks/mine" },
  });
  await deleteSubscription(sql, { name: "Backlog export" });

  await saveSubscriptions(sql, "http://127.0.0.1:1002");
  expect(await named("Finance")).toMatchObject({
    cron: "0 9 * * *",
    target: "http://127.0.0.1:1002/hooks/finance",
  });
  expect((await named("Weekly SLA review")).target).toBe("http://127.0.0.1:9000/hooks/mine");
  expect(await sql`select from signalbox.subscription`).toHaveLength(4);
});
