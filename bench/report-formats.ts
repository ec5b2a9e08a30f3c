// Memory while a SQL report is written in each of FORMATS: at the size limit, and at a tenth of its rows. Each is the only
// report of a new node. Sizes are from Linux's /proc.
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { runNow, upsertSubscription } from "../lib/features/subscriptions";
import { LIMITS } from "../lib/model/limits";
import { FORMATS, type Format } from "../lib/model/rows";
import { createEngine } from "../lib/test-support/engine";
import { until } from "../lib/test-support/until";
import { timed } from "./support/measure";
import { peakMb } from "./support/memory";
import { printTable, whole } from "./support/report";

const WANTED = FORMATS.filter((format) => (process.env.FORMATS ?? format).split(",").includes(format));
const TRIAL_ROWS = 20_000;
/** Longer ids make the later rows a little longer. */
const SHARE_OF_LIMIT = 0.95;

const SQL = `
  select n as id, md5(n::text) as reference, 'Zoë ' || n % 977 as customer, (n::bigint * 7919 % 1000000 / 100.0)::numeric(12, 2) as total,
    date '2030-01-01' + n % 365 as day, timestamptz '2030-01-01Z' + n * interval '61 s' as paid_at, n % 3 = 0 as late
  from (select generate_series(1, :count::integer) as n) series`;

const engine =
  await createEngine(`import * as z from ${JSON.stringify(fileURLToPath(import.meta.resolve("zod")))};
export default {
  pools: { default: { workers: 1, burst: 0 } },
  reports: [{ name: "sales", params: z.object({ count: z.number() }), sql: ${JSON.stringify(SQL)} }],
  deliveries: { file: { root: "out" } },
};`);

interface Made {
  bytes: number;
  ms: number;
  /** The peaks of the worker that wrote it, and of the node. */
  workerMb: number;
  nodeMb: number;
}

let runs = 0;

async function make(format: Format, count: number): Promise<Made> {
  const { sql } = engine;
  const name = `run-${++runs}`;
  const node = await engine.startNode({ name });
  const destination = { type: "file", path: name } as const;
  const settings = { name, cron: "0 0 1 1 *", timezone: "Europe/Paris", task: "sales", format, destination };
  const subscription = await upsertSubscription(sql, { ...settings, params: { count } });
  const { id } = await runNow(sql, subscription.id);
  async function hasEnded(): Promise<boolean> {
    const [row] = await sql`select state, error from signalbox.delivery where id = ${id}`;
    if (row?.state === "failed") throw new Error(`${format}, ${count} rows: ${row.error}`);
    return row?.state === "delivered";
  }
  const ms = await timed(() => until("it is delivered", hasEnded, 600_000));
  const renderers = (await engine.status(name)).workers.filter(({ pool }) => pool !== "deliveries");
  const workerMb = Math.max(...renderers.map(({ pid }) => (pid ? peakMb(pid) : 0)));
  const nodeMb = peakMb(node.pid);
  await node.stop();
  return { bytes: readFileSync(engine.project.path(`out/${name}`)).length, ms, workerMb, nodeMb };
}

const rows: string[][] = [];
try {
  for (const format of WANTED) {
    const trial = await make(format, TRIAL_ROWS);
    const count = Math.round((SHARE_OF_LIMIT * LIMITS.reportBytes * TRIAL_ROWS) / trial.bytes);
    const tenth = await make(format, Math.round(count / 10));
    const full = await make(format, count);
    rows.push([
      format,
      whole(count),
      (full.bytes / 2 ** 20).toFixed(1),
      (full.ms / 1000).toFixed(1),
      whole(tenth.workerMb),
      whole(full.workerMb),
      (full.workerMb / tenth.workerMb).toFixed(2),
      (full.nodeMb / tenth.nodeMb).toFixed(2),
    ]);
  }
} finally {
  await engine.stop();
}
printTable(
  ["Format", "Rows", "MiB", "Seconds", "Worker at a tenth, MB", "Worker, MB", "Ratio", "The node's ratio"],
  rows,
);
