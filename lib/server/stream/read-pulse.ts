import type postgres from "postgres";
import type { Queryable } from "../../../db/connection";
import { RESOURCES, type Resource } from "./model";

/** A value that is cheap to read at any size, and that moves when what it stands for does. */
export interface ChangeSignal {
  name: string;
  /** A query for the one value. */
  read(sql: Queryable): postgres.Fragment;
  affects: readonly Resource[];
}

declare module "../../runtime/feature" {
  interface FeatureParts {
    /** They tell the stream when browsers should refetch. */
    changeSignals: readonly ChangeSignal[];
  }
}

/** The time, and each signal's value by its name. */
export type Pulse = Record<string, unknown> & { now: Date };

const AFFECTED: Record<string, readonly Resource[]> = {
  actions: RESOURCES,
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
};

export async function readPulse(sql: Queryable, signals: readonly ChangeSignal[] = []): Promise<Pulse> {
  const more = signals.reduce(
    (all, { name, read }) => sql`${all}, (${read(sql)})::text as ${sql(name)}`,
    sql``,
  );
  const [pulse] = await sql<[Pulse]>`
    with claimed as (
      -- A row's xmin changes with each write to it: a start, progress, a log line, a kill.
      select count(*), sum(xmin::text::int8) as writes
      from (select xmin from signalbox.job where node_id is not null order by node_id limit 5000) job)
    select now(),
      concat((select max(id) from signalbox.audit), ' ', (select max(id) from signalbox.deploy)) as actions,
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
       from signalbox.bulk where state = 'running') as bulk ${more}
    from claimed`;
  return pulse;
}

export function changedResources(before: Pulse, after: Pulse, signals: readonly ChangeSignal[]): Resource[] {
  const all = [...Object.entries(AFFECTED).map(([name, affects]) => ({ name, affects })), ...signals];
  return [...new Set(all.flatMap(({ name, affects }) => (before[name] === after[name] ? [] : affects)))];
}
