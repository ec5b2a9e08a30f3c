import { fileURLToPath } from "node:url";
import { createTestBox, runTask, type TestBox } from "signalbox/testing";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { placeOrder } from "./place-order";
import type config from "./signalbox.config";
import { charge } from "./tasks";

const here = (name: string) => fileURLToPath(new URL(name, import.meta.url));

let box: TestBox<typeof config>;
beforeAll(async () => {
  box = await createTestBox({
    config: here("signalbox.config.ts"),
    prepare: (sql) => sql.file(here("schema.sql")),
  });
});
beforeEach(() => box.clear());
afterAll(() => box.close());

test("an order of nothing is not charged", async () => {
  const order = { id: 1, email: "buyer@example.com", cents: 0 };
  const run = runTask(charge, { table: "public.orders", op: "insert", new: order, old: null });
  await expect(run).rejects.toThrow("nothing to charge");
});

test("an order is charged, and gets a receipt", async () => {
  await placeOrder(box.sql, box, "buyer@example.com", 1200);
  await box.drain({ queue: "default" });
  expect(await box.sql`select state from orders`).toEqual([{ state: "paid" }]);
  expect(await box.enqueued({ task: "send-mail" })).toMatchObject([
    { payload: { subject: "We have your order" } },
    { payload: { subject: "Receipt for order 1" } },
  ]);
  expect(await box.drain()).toMatchObject([{ state: "completed" }, { state: "completed" }]);
});

test("an order that cannot be stored sends no mail", async () => {
  await expect(placeOrder(box.sql, box, "buyer@example.com", 2 ** 40)).rejects.toThrow("out of range");
  expect(await box.enqueued()).toEqual([]);
});
