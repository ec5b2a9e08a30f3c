import { fileURLToPath } from "node:url";
import { createTestBox, runTask, type TestBox } from "signalbox/testing";
import { afterAll, afterEach, beforeAll, beforeEach, expect, test, vi } from "vitest";
import { placeOrder } from "./place-order";
import { carrier, payments } from "./providers";
import type config from "./signalbox.config";
import { fulfilOrder } from "./tasks";

const here = (name: string) => fileURLToPath(new URL(name, import.meta.url));

let box: TestBox<typeof config>;
beforeAll(async () => {
  box = await createTestBox({
    config: here("signalbox.config.ts"),
    prepare: (sql) => sql.file(here("schema.sql")),
  });
});
beforeEach(() => box.clear());
afterEach(() => vi.restoreAllMocks());
afterAll(() => box.close());

const placed = (cents: number) =>
  ({
    table: "public.orders",
    op: "insert",
    new: { id: 1, email: "buyer@example.com", cents },
    old: null,
  }) as const;
const messages = [{ key: "paid-1" }];

test("an order of nothing is not charged", async () => {
  await expect(runTask(fulfilOrder, placed(0))).rejects.toThrow("nothing to charge");
});

test("a carrier's fault is retried, with one charge, and the review is asked for after three days", async () => {
  const charge = vi.spyOn(payments, "charge");
  const ship = vi.spyOn(carrier, "ship").mockRejectedValueOnce(new Error("The carrier is busy"));
  const { enqueued, sleeps } = await runTask(fulfilOrder, placed(1200), { messages });
  expect(charge).toHaveBeenCalledOnce();
  expect(ship.mock.calls).toEqual([ship.mock.calls[0], ship.mock.calls[0]]);
  expect(sleeps).toEqual([3 * 86_400_000]);
  expect(enqueued).toMatchObject([
    { payload: { subject: "Receipt for order 1" } },
    { payload: { subject: "How was order 1?" } },
  ]);
});

test("an order that is not paid in time is refunded", async () => {
  const refund = vi.spyOn(payments, "refund");
  await expect(runTask(fulfilOrder, placed(1200))).rejects.toThrow("not paid in time");
  expect(refund).toHaveBeenCalledOnce();
});

test("an order that cannot be shipped is undone, last step first", async () => {
  vi.spyOn(carrier, "ship").mockRejectedValue(new Error("No such address"));
  const { error, steps } = await runTask(fulfilOrder, placed(1200), { messages, reject: false });
  expect(error).toMatchObject({ message: "No such address" });
  expect(steps.slice(-3)).toMatchObject([
    { name: "ship", state: "failed", tries: 6 },
    { name: "undo:record-payment", state: "completed" },
    { name: "undo:charge", state: "completed" },
  ]);
});

test("an order is charged, waits for its payment, and gets a receipt", async () => {
  await placeOrder(box.sql, box, "buyer@example.com", 1200);
  await box.drain({ queue: "default" });
  const [{ id, state }] = await box.sql`select id, state from orders`;
  expect(state).toBe("placed");

  await box.send(`paid-${id}`);
  await box.drain({ queue: "default" });
  expect(await box.sql`select state from orders`).toEqual([{ state: "paid" }]);
  expect(await box.enqueued({ task: "send-mail" })).toMatchObject([
    { payload: { subject: "We have your order" } },
    { payload: { subject: `Receipt for order ${id}` } },
  ]);
  expect(await box.drain()).toMatchObject([{ state: "completed" }, { state: "completed" }]);

  expect(await box.drain({ scheduled: true })).toMatchObject([
    { task: "fulfil-order", state: "completed" },
    { state: "completed", payload: { subject: `How was order ${id}?` } },
  ]);
});

test("an order that cannot be stored sends no mail", async () => {
  await expect(placeOrder(box.sql, box, "buyer@example.com", 2 ** 40)).rejects.toThrow("out of range");
  expect(await box.enqueued()).toEqual([]);
});
