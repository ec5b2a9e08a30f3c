import { join } from "node:path";
import type { Sql } from "../../db/connection";
import { selectAttempts, selectJobs } from "../../lib/engine/store";
import type { Freeze } from "./faults";
import { gatherOrders, type OrderEvidence } from "./orders/evidence";
import { readRuns, type Run } from "./records";
import type { Rig } from "./rig";
import type { Told } from "./told";

export interface StoredJob {
  state: string;
  /** Its rows in history, and the attempts that are on record. */
  rows: number;
  attempts: number;
  /** Of `echo`: its payload and result. Of `flaky`: its errors. Of `hog`: its error. */
  texts: string[] | null;
}

/** All that the checker goes by. */
export interface Evidence {
  told: Told;
  freezes: Freeze[];
  /** By mark, in order of their start. */
  runs: Map<string, Run[]>;
  /** What the receiver accepted. */
  received: { name: string; dueAt: number; messageId: string }[];
  jobs: Map<string, StoredJob>;
  deliveries: { name: string; dueAt: number; state: string }[];
  /** The marks in the users' tables, and in the events, once for each row. */
  watched: string[];
  stamped: Map<string, boolean>;
  events: string[];
  limit: number | undefined;
  auditedLimits: string[];
  orders: OrderEvidence;
}

async function readJobs(sql: Sql): Promise<Evidence["jobs"]> {
  const jobs: Evidence["jobs"] = new Map();
  const pages = sql<(StoredJob & { id: string })[]>`
    select h.id, h.state, (count(*) over (partition by h.id))::integer as rows,
      (coalesce(a.count, 0) + (h.outcome is not null)::integer)::integer as attempts,
      case h.task when 'echo' then array[h.payload::text, h.result::text] when 'flaky' then a.errors
        when 'hog' then array[h.error::text] end as texts
    from (${selectJobs(sql, { state: "finished" })}) h left join (
      select job_id as id, count(*), array_agg(coalesce(error::text, '')) as errors
      from (${selectAttempts(sql, { limit: 2 ** 31 - 1 })}) earlier group by 1
    ) a using (id)`.cursor(20_000);
  for await (const page of pages) for (const { id, ...job } of page) jobs.set(id, job);
  return jobs;
}

export async function gatherEvidence(rig: Rig, told: Told, freezes: Freeze[]): Promise<Evidence> {
  const { sql, receiver } = rig;
  const marks = (rows: { mark: string }[]): string[] => rows.map((row) => row.mark);
  const stamped = await sql<{ mark: string; stamp: boolean }[]>`select mark, stamp from stamped`;
  const [limit] = await sql<{ value: number }[]>`
    select value from signalbox.override where kind = 'queue' and name = 'waits' and setting = 'concurrency'`;
  return {
    told,
    freezes,
    jobs: await readJobs(sql),
    runs: readRuns(join(rig.folder, "records")),
    deliveries: await sql<Evidence["deliveries"]>`
      select name, date_part('epoch', due_at) * 1000 as "dueAt", state from signalbox.delivery`,
    received: told.subscriptions.names.flatMap((name) =>
      receiver.accepted(`/${name}`).map(({ body, headers }) => ({
        name,
        dueAt: Date.parse((JSON.parse(body.toString()) as { dueAt: string }).dueAt),
        messageId: String(headers["webhook-id"]),
      })),
    ),
    watched: marks(await sql`select mark from watched`),
    stamped: new Map(stamped.map(({ mark, stamp }) => [mark, stamp])),
    events: marks(await sql`select data ->> 'mark' as mark from signalbox.event where name = 'chaos'`),
    limit: limit?.value,
    auditedLimits: marks(await sql`select a::text as mark from signalbox.audit a where target = 'waits'`),
    orders: await gatherOrders(rig),
  };
}
