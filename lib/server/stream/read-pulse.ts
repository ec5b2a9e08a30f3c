import type postgres from "postgres";
import type { Queryable } from "../../../db/connection";
import { sequence } from "../../../db/fragments";
import { jobActivity } from "../../engine/store";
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

const ACTIVITY = ["overview", "jobs", "transactions", "queues", "tasks", "nodes"] as const;

const AFFECTED: Record<string, readonly Resource[]> = {
  actions: RESOURCES,
  jobs: [...ACTIVITY, "engine", "rules", "subscriptions", "deliveries"],
  ages: ACTIVITY,
  nodes: ACTIVITY,
  bulk: ["bulk"],
};

export async function readPulse(sql: Queryable, signals: readonly ChangeSignal[] = []): Promise<Pulse> {
  const more = signals.map(({ name, read }) => sql`, (${read(sql)})::text as ${sql(name)}`);
  const [pulse] = await sql<[Pulse]>`
    select now(),
      concat((select max(id) from signalbox.audit), ' ', (select max(id) from signalbox.deploy)) as actions,
      concat_ws(' ', activity.changes, (select min(id) from signalbox.fan_out_inbox)) as jobs,
      -- Ages, and the SQL that a job runs, change with no write to any table of ours.
      case when activity.busy then date_trunc('second', now())::text end as ages,
      (select md5(string_agg(concat(id, state, lease_until < now(), md5(status::text)), '' order by id))
       from signalbox.node) as nodes,
      (select string_agg(concat_ws(' ', id, done, skipped), ',' order by id)
       from signalbox.bulk where state = 'running') as bulk ${sequence(sql, more)}
    from (${jobActivity(sql)}) activity`;
  return pulse;
}

export function changedResources(before: Pulse, after: Pulse, signals: readonly ChangeSignal[]): Resource[] {
  const all = [...Object.entries(AFFECTED).map(([name, affects]) => ({ name, affects })), ...signals];
  return [...new Set(all.flatMap(({ name, affects }) => (before[name] === after[name] ? [] : affects)))];
}
