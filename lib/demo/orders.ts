import type { Queryable, Sql } from "../../db/connection";
import { countJobs, enqueueJobs } from "../engine/store";
import type { Log } from "../runtime/logger";
import { startLoop } from "../runtime/loop";
import type { Service } from "../runtime/service";

export const ORDER_TASK = "fulfil-order";

const PASS_MS = 1500;
const ORDERS_A_PASS = 0.1;
const KEPT_ORDERS = 500;
const MOST_UNFINISHED = 100;
const USUAL = { warehouse: "main", card: "company", carrier: "post" };

export async function createOrderTable(tx: Queryable): Promise<void> {
  await tx`
    create table if not exists public.hardware_order (
      id integer generated always as identity (start with 5001) primary key,
      state text not null default 'placed'
    )`;
}

/** Only the drills choose a warehouse, a card or a carrier, so their faults leave other orders alone. */
export async function placeOrders(
  sql: Queryable,
  count: number,
  choices?: Partial<typeof USUAL>,
): Promise<void> {
  const orders = await sql<{ id: number }[]>`
    insert into hardware_order select from generate_series(1, ${count}::integer) returning id`;
  await enqueueJobs(
    sql,
    orders.map(({ id }) => ({ task: ORDER_TASK, payload: { id, ...USUAL, ...choices } })),
  );
}

/** Now and then someone orders a laptop, and the bank confirms each charge with a message. */
export function startOrders(sql: Sql, log: Log): Service {
  return startLoop({
    name: "place and pay orders",
    intervalMs: PASS_MS,
    log,
    async pass(): Promise<void> {
      await sql`
        with paid as (update hardware_order set state = 'paid' where state = 'charged' returning id)
        select signalbox.send('paid-' || id, jsonb_build_object('reference', 'BANK-' || id)) from paid`;
      if (Math.random() >= ORDERS_A_PASS) return;
      const unfinished = await countJobs(sql, { state: "live", task: ORDER_TASK, limit: MOST_UNFINISHED });
      if (unfinished < MOST_UNFINISHED) await placeOrders(sql, 1);
      await sql`
        delete from hardware_order
        where id <= (select id from hardware_order order by id desc offset ${KEPT_ORDERS}::integer limit 1)`;
    },
  });
}
