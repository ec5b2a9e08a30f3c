import { join } from "node:path";
import { packageRoot } from "../../db/package-root";
import type { Delivery } from "../features/subscriptions/model/deliveries";
import type { Subscription } from "../features/subscriptions/model/subscriptions";
import { startReportDesk, type ReportDesk } from "./report-desk";
import { until } from "./until";

const ZOD = join(packageRoot(), "node_modules/zod/index.js");

// `customers` returns the rows that a test has put in the table `list`, and counts its runs there. Each of the other
// tasks returns its params. `gated` first waits for the table `gate`, which a test may lock.
const TASKS = `
  { name: "customers", report: true, retries: 0, async run({ list }, ctx) {
    await ctx.sql\`select from list_gate\`;
    const [{ rows }] = await ctx.sql\`update list set runs = runs + 1 where name = \${list} returning rows\`;
    if (typeof rows === "string") throw new Error(rows);
    return rows.length === undefined ? Array.from({ length: rows.count }, (_, id) => ({ id })) : rows;
  } },
  { name: "statement", report: true, retries: 0, run: (params) => params,
    payload: z.strictObject({ customerId: z.number().refine((id) => id !== 13, "is unlucky"), year: z.number().optional() }) },
  { name: "gated", retries: 0, run: async (params, ctx) => (await ctx.sql\`select from gate\`, params) },
  { name: "deaf", retries: 0, run: () => ({ everyone: "all the data" }) },
`;

export interface RowsDesk extends ReportDesk {
  /** Sets what a list returns: its rows, `{ count }` of them, or the text of an error. */
  setList(name: string, rows: unknown): Promise<void>;
  runsOf(name: string): Promise<number>;
  /** A subscription to `statement` by mail, for each of these rows. */
  forEach(name: string, rows: unknown, more?: object): Promise<Subscription>;
  /** Its deliveries once none is pending, the oldest occurrence and the first row first. */
  settled(subscription: Subscription): Promise<Delivery[]>;
  runAll(subscription: Subscription): Promise<Delivery[]>;
  /** Reruns its failed and missed deliveries in bulk. */
  rerunAll(subscription: Subscription, options?: object): Promise<Delivery[]>;
  /** The JSON reports that an address has been mailed. */
  reportsTo(address: string): unknown[];
}

export async function startRowsDesk(deliveries: object = {}, more: object = {}): Promise<RowsDesk> {
  const desk = await startReportDesk(
    deliveries,
    { schedules: [], ...more },
    undefined,
    (source) =>
      `import * as z from ${JSON.stringify(ZOD)};\n${source.replace("tasks: [", `tasks: [${TASKS}`)}`,
  );
  const { api, mail } = desk;
  const { sql } = desk.engine;
  await sql.unsafe(`
    create table list (name text primary key, rows json, runs integer default 0);
    create table list_gate (); create table gate ()`);

  async function setList(name: string, rows: unknown): Promise<void> {
    await sql`
      insert into list (name, rows) values (${name}, ${JSON.stringify(rows)}::text::json)
      on conflict (name) do update set rows = excluded.rows`;
  }
  async function settled({ id }: Subscription): Promise<Delivery[]> {
    const items: Delivery[] = await until("no delivery is pending", async () => {
      const page = await api.get(`/deliveries?subscription=${id}&limit=200`);
      return page.items.every(({ state }: Delivery) => state !== "pending") && page.items;
    });
    return items.reverse();
  }
  return {
    ...desk,
    setList,
    settled,
    runsOf: async (name) => (await sql`select runs from list where name = ${name}`)[0]?.runs,
    async forEach(name, rows, more): Promise<Subscription> {
      await setList(name, rows);
      const forEach = { task: "customers", params: { list: name } };
      return desk.subscribe(
        name,
        { type: "email", to: "analyst@example.com" },
        { task: "statement", forEach, ...more },
      );
    },
    async runAll(subscription): Promise<Delivery[]> {
      await api.post(`/subscriptions/${subscription.id}/run-now`);
      return settled(subscription);
    },
    async rerunAll(subscription, options): Promise<Delivery[]> {
      const filter = { subscription: subscription.id };
      const { id } = await api.post("/bulk", { target: "deliveries", action: "rerun", filter, options });
      await until("the rerun has started them all", async () => (await api.get(`/bulk/${id}`)).finishedAt);
      return settled(subscription);
    },
    reportsTo: (address) =>
      mail
        .mailTo(address)
        .map(({ attachments }) => JSON.parse(Buffer.from(attachments[0]?.content as ArrayBuffer).toString())),
  };
}
