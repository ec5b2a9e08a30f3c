// What an async rule adds to one UPDATE of many rows. No node runs, so the cost is the writer's alone.
import { installRules } from "../lib/features/rules/triggers/install-rules";
import { createTestDatabase } from "../lib/test-support/database";
import { countJobs } from "../lib/test-support/jobs";
import { median, timed } from "./support/measure";
import { printTable, setting, whole } from "./support/report";

const ROWS = setting("ROWS", 100_000);
const RUNS = setting("RUNS", 3);
const SIZES = [ROWS / 100, ROWS / 10, ROWS].map(Math.ceil);
const CASES = {
  plain: { title: "No rule: the update itself", fires: false },
  active: { title: "Active", fires: true },
  unmet: { title: "Active, with a condition that no row meets", fires: false },
  inactive: { title: "Deactivated", fires: false },
};
type Case = keyof typeof CASES;
const names = Object.keys(CASES) as Case[];

const { sql, drop } = await createTestDatabase();

async function microsPerRow(table: Case, rows: number): Promise<number> {
  await sql`truncate ${sql(table)}, signalbox.live_job`;
  await sql`
    insert into ${sql(table)} select n, 'Incident ' || n, 3, 'open', 'user' || n % 500, n / 100.0, now()
    from generate_series(1, ${rows}::int) n`;
  const ms = await timed(() => sql`update ${sql(table)} set priority = 2`);
  const count = await countJobs(sql);
  if (count !== (CASES[table].fires ? rows : 0))
    throw new Error(`${rows} rows of ${table} made ${count} jobs`);
  return (ms * 1000) / rows;
}

try {
  for (const table of names) {
    await sql`
      create table ${sql(table)} (
        id int8 primary key, title text, priority int, state text, owner text, cost numeric, opened_at timestamptz)`;
  }
  await installRules(
    sql,
    names.slice(1).map((name) => ({
      name,
      table: `public.${name}`,
      on: ["update"],
      when: "async",
      task: "notify",
      ...(name === "unmet" && { condition: "new.priority = 1" }),
    })),
  );
  await sql`update signalbox.rule set state = 'inactive' where name = 'inactive'`;

  const runs: { table: Case; rows: number; micros: number }[] = [];
  for (let run = 0; run < RUNS; run++)
    for (const rows of SIZES)
      for (const table of names) runs.push({ table, rows, micros: await microsPerRow(table, rows) });
  const cost = (table: Case, rows: number): number =>
    median(runs.filter((run) => run.table === table && run.rows === rows).map((run) => run.micros));
  printTable(
    ["µs a row", ...SIZES.map((rows) => `${whole(rows)} rows`)],
    names.map((table) => [
      CASES[table].title,
      ...SIZES.map((rows) =>
        table === "plain"
          ? cost(table, rows).toFixed(1)
          : `+${(cost(table, rows) - cost("plain", rows)).toFixed(1)}`,
      ),
    ]),
  );
} finally {
  await drop();
}
