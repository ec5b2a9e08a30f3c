import type { Queryable } from "../../../db/connection";
import { RESOURCES, type Resource } from "./model";

/** Values that are cheap to read at any size, and that move when what they stand for does. */
type Signal = "actions" | "findings" | "jobs" | "ages" | "nodes" | "bulk" | "events" | "collectors";

export type Pulse = Record<Signal, string | null> & { now: Date };

const AFFECTED: Record<Signal, readonly Resource[]> = {
  actions: RESOURCES,
  findings: ["findings"],
  jobs: [
    "overview",
    "jobs",
    "transactions",
    "queues",
    "tasks",
    "engine",
    "nodes",
    "rules",
    "subscriptions",
    "deliveries",
  ],
  ages: ["overview", "jobs", "transactions", "queues", "tasks", "nodes"],
  nodes: ["overview", "jobs", "transactions", "queues", "nodes", "tasks"],
  bulk: ["bulk"],
  events: ["overview", "events", "collectors"],
  collectors: ["overview", "collectors"],
};

export async function readPulse(sql: Queryable): Promise<Pulse> {
  const [pulse] = await sql<[Pulse]>`
    with claimed as (
      -- A row's xmin changes with each write to it: a start, progress, a log line, a kill.
      select count(*), sum(xmin::text::int8) as writes
      from (select xmin from signalbox.job where node_id is not null order by node_id limit 5000) job)
    select now(),
      concat((select max(id) from signalbox.audit), ' ', (select max(id) from signalbox.deploy)) as actions,
      (select changed_at::text from signalbox.finding_watch) as findings,
      concat_ws(' ',
        (select max(id) from signalbox.job),
        (select min(run_at) from signalbox.job where state = 'scheduled' and not held),
        (select max(id) from signalbox.attempt),
        (select min(id) from signalbox.fan_out_inbox),
        (select max(finished_at) from signalbox.job_history where finished_at > now() - interval '1 hour'),
        claimed.writes) as jobs,
      -- Ages, and the SQL that a job runs, change with no write to any table of ours.
      -- From the far end of the ready index: EXISTS would read the table, whose front a drain has emptied.
      case when claimed.count > 0 or (select max(queue) from signalbox.job where state = 'ready') is not null
           then date_trunc('second', now())::text end as ages,
      (select md5(string_agg(concat(id, state, lease_until < now(), md5(status::text)), '' order by id))
       from signalbox.node) as nodes,
      (select string_agg(concat_ws(' ', id, done, skipped), ',' order by id)
       from signalbox.bulk where state = 'running') as bulk,
      (select max(moved_at)::text from signalbox.event_flush) as events,
      (select max(changed_at)::text from signalbox.collector) as collectors
    from claimed`;
  return pulse;
}

export function changedResources(before: Pulse, after: Pulse): Resource[] {
  const moved = (Object.keys(AFFECTED) as Signal[]).filter((signal) => before[signal] !== after[signal]);
  return [...new Set(moved.flatMap((signal) => AFFECTED[signal]))];
}
