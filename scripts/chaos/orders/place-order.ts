import type { Queryable, Sql } from "../../../db/connection";
import type { Client } from "../../../lib/client/types";
import type { Random } from "../random";
import type { Order } from "./tasks";

const SHARED_KEYS = ["paid-a", "paid-b", "paid-c"];

/** One in four is doomed. One in four has a key of its own, and a timeout that its payment races. */
export function drawOrder(mark: string, random: Random): Order {
  const oneIn = (count: number): boolean => random.between(0, count) < 1;
  const wait = oneIn(4)
    ? { key: `paid-for-${mark}`, timeout: Math.round(random.between(1, 300)) }
    : { key: random.pick(SHARED_KEYS) };
  return { mark, doomed: oneIn(4), ...wait };
}

/** The row, the job and an early payment commit together, so the table tells what was sent whatever the answer. */
export function placeOrder(sql: Sql, box: Client, order: Order, paid: boolean): Promise<string> {
  const { mark, key, doomed } = order;
  return sql.begin(async (tx) => {
    const id = await box.enqueue("order", order, { tx });
    await tx`insert into orders values (${mark}, ${id}, ${key}, ${doomed}, ${paid})`;
    if (paid) await box.send(key, { payment: mark }, { tx });
    return id;
  });
}

export async function payOrders(sql: Queryable): Promise<void> {
  await sql`
    with due as (update orders set paid = true where not paid returning mark, key)
    select signalbox.send(key, jsonb_build_object('payment', mark)) from due`;
}
