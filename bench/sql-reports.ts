// One query for each recipient of a data-driven subscription: as a task that uses ctx.sql, as a report of the config, and as
// a saved report, which opens a connection and has its role inspected each time. ROWS sets the size.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { transaction } from "../db/connection";
import { addSavedReport } from "../lib/features/reports";
import { runNow, upsertSubscription } from "../lib/features/subscriptions";
import { createTestRole } from "../lib/test-support/database";
import { createEngine } from "../lib/test-support/engine";
import { until } from "../lib/test-support/until";
import { printTable, setting, whole } from "./support/report";

const ROWS = setting("ROWS", 2000);
const SQL = "select day, total from sale where customer = :customer";

let arrivals = 0;
const receiver = createServer((request, response) =>
  request.resume().on("end", () => (arrivals++, response.end())),
);
await once(receiver.listen(0, "127.0.0.1"), "listening");
const url = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}`;

const engine = await createEngine(`
  const params = { "~standard": { version: 1, vendor: "bench", validate: (value) => ({ value }) } };
  export default {
    tasks: [{ name: "Task", report: true,
      run: ({ customer }, ctx) => ctx.sql\`select day, total from sale where customer = \${customer}\` }],
    reports: [{ name: "Config", params, sql: "${SQL}" }, { name: "customers", sql: "select distinct customer from sale" }],
    savedReports: { databaseUrl: { env: "REPORTS_URL" } },
    deliveries: { webhook: { allowHosts: ["127.0.0.1"] } },
  };`);
const { sql } = engine;
const role = await createTestRole(engine);
await sql.unsafe(`
  create table sale as
    select customer, current_date - n as day, n * 1.25 as total from generate_series(1, ${ROWS}) customer, generate_series(1, 20) n;
  create index on sale (customer); analyze sale; grant select on sale to ${role.name}`);
await addSavedReport(
  sql,
  { name: "Saved", description: "", sql: SQL, params: [{ name: "customer", type: "integer" }] },
  "bench",
);
await engine.startNode({ env: { REPORTS_URL: role.url } });

async function measure(task: string): Promise<{ task: string; rate: number; connections: number }> {
  const destination = { type: "webhook", url } as const;
  const { id } = await upsertSubscription(sql, {
    name: task,
    cron: "0 0 1 1 *",
    task,
    forEach: { task: "customers" },
    destination,
  });
  let connections = (arrivals = 0);
  const startedAt = performance.now();
  await transaction(sql, (tx) => runNow(tx, id));
  async function allArrived(): Promise<boolean> {
    connections = Math.max(
      connections,
      (await sql`select from pg_stat_activity where usename = ${role.name}`).length,
    );
    return arrivals >= ROWS;
  }
  await until("all have arrived", allArrived, 1_200_000);
  return { task, rate: (1000 * ROWS) / (performance.now() - startedAt), connections };
}

const results = [await measure("Task"), await measure("Config"), await measure("Saved")];
await engine.stop();
receiver.close().closeAllConnections();
printTable(
  [`${whole(ROWS)} deliveries of 20 rows`, "A second", "Rate over a task's", "Most connections of the role"],
  results.map(({ task, rate, connections }) => [
    task,
    whole(rate),
    (rate / (results[0]?.rate ?? 1)).toFixed(2),
    whole(connections),
  ]),
);
