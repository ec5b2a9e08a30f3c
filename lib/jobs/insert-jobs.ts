import type { Queryable } from "../../db/connection";
import { notify } from "../../db/notifications";
import { toJsonText } from "../model/json-text";

export interface NewJob {
  task: string;
  payload: unknown;
  name?: string;
  /** Without these, the task's own. */
  queue?: string;
  priority?: number;
  runAt?: Date;
  /** A job that must finish before this one may start. */
  behind?: string;
  /** The task to show it as, when it starts at a later step. */
  firstTask?: string;
  deliveryId?: string;
  rerunOf?: string;
}

/** Stores jobs that a feature makes, with the fields that users cannot set. Returns their ids in order. */
export async function insertJobs(sql: Queryable, jobs: readonly NewJob[]): Promise<string[]> {
  if (jobs.length === 0) return [];
  const payloads = jobs.map((job) => toJsonText(job.payload, "payload", false));
  const fields = JSON.stringify(jobs.map((job) => ({ ...job, payload: undefined })));
  const rows = await sql<{ id: string; state: string }[]>`
    with added as (
      insert into signalbox.job
        (task, payload, concurrency_key, name, queue, priority, run_at, state, behind, first_task, delivery_id, rerun_of, unrouted)
      select r.task, r.payload::json, signalbox.concurrency_key(c.settings, r.payload::json), r.name,
        coalesce(r.queue, c.settings ->> 'queue', 'default'),
        coalesce(r.priority, (c.settings ->> 'priority')::integer, 0), coalesce(r."runAt", now()),
        case when r."runAt" > clock_timestamp() or r.behind is not null then 'scheduled' else 'ready' end,
        r.behind, r."firstTask", r."deliveryId", r."rerunOf",
        case when c.name is null then nullif((r.queue is null)::integer + 2 * (r.priority is null)::integer, 0) end
      from rows from (
        jsonb_to_recordset(${fields}::text::jsonb) as (task text, name text, queue text, priority integer,
          "runAt" timestamptz, behind bigint, "firstTask" text, "deliveryId" bigint, "rerunOf" bigint),
        unnest(${payloads}::text[])
      ) with ordinality
        as r (task, name, queue, priority, "runAt", behind, "firstTask", "deliveryId", "rerunOf", payload, position)
      left join signalbox.catalogue c on c.kind = 'task' and c.name = r.task
      order by r.position
      returning id, state
    )
    select id, state from added order by id`;
  if (rows.some((row) => row.state === "ready")) await notify(sql, "jobs");
  if (rows.some((row) => row.state === "scheduled")) await notify(sql, "scheduled");
  return rows.map((row) => row.id);
}
