// What a sync rule that does nothing adds to a write: one caller, one write at a time, each a durable commit.
import { createEngine } from "../lib/test-support/engine";
import { median, repeat, timed } from "./support/measure";

const RUNS = Number(process.env.RUNS ?? 5);
const WRITES = Number(process.env.WRITES ?? 400);
const TABLES = ["plain", "with_before", "with_after"];
const CONFIG = `
export default {
  tasks: [{ name: "nothing", run() {} }],
  rules: ["before", "after"].map((when) => ({ name: when, table: "with_" + when, on: ["insert"], when, task: "nothing" })),
};`;

const engine = await createEngine(CONFIG);
const { sql, box } = engine;
for (const table of TABLES) {
  await sql`create table ${sql(table)} (id bigint generated always as identity primary key, title text, at timestamptz default now())`;
}
const node = await engine.startNode({ name: "bench" });

const write = (table: string, actor?: string) => (): Promise<unknown> =>
  box.write({ table, op: "insert", values: { title: "Printer jams" }, actor });
const WAYS: Record<string, () => Promise<unknown>> = {
  "plain INSERT": () => sql`insert into plain (title) values (${"Printer jams"}) returning *`,
  "box.write, before rule": write("with_before"),
  "box.write, after rule": write("with_after"),
  "box.write, before rule, one actor": write("with_before", "desk"),
};

try {
  const samples = new Map(Object.keys(WAYS).map((way): [string, number[]] => [way, []]));
  // The ways take turns, and the first round warms up.
  for (let run = 0; run <= RUNS; run++) {
    for (const [way, once] of Object.entries(WAYS)) {
      const times = await repeat(WRITES, () => timed(once));
      if (run > 0) samples.get(way)?.push(...times);
    }
  }
  const stored = await sql`select from with_before union all select from with_after`;
  if (stored.length !== 3 * (RUNS + 1) * WRITES) throw new Error(`${stored.length} rows were written`);

  const plain = median(samples.get("plain INSERT") ?? []);
  const rows = [...samples].map(([way, times]) => [
    way,
    {
      "median, ms": median(times).toFixed(2),
      "p95, ms": times.toSorted((a, b) => a - b)[Math.floor(times.length * 0.95)]?.toFixed(2),
      "added, ms": (median(times) - plain).toFixed(2),
    },
  ]);
  console.table(Object.fromEntries(rows));
} finally {
  await node.kill();
  await engine.stop();
}
