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
export type Pulse = Record<string, unknown> & { now: Date; changes: string; busy: boolean | null };

const ACTIVITY = ["overview", "jobs", "transactions", "queues", "tasks", "nodes"] as const;

const AFFECTED: Record<string, readonly Resource[]> = {
  actions: RESOURCES,
  jobs: [...ACTIVITY, "messages", "engine", "rules", "subscriptions", "deliveries"],
  ages: ACTIVITY,
  nodes: ACTIVITY,
  bulk: ["bulk"],
};

/** Whether jobs wait is read only once after they have stopped changing, and is then taken from the `last` pulse. */
export async function readPulse(
  sql: Queryable,
  signals: readonly ChangeSignal[] = [],
  last?: Pulse,
): Promise<Pulse> {
  const more = signals.map(({ name, read }) => sql`, (${read(sql)})::text as ${sql(name)}`);
  const [pulse] = await sql<[Pulse]>`
    select now(),
      concat((select max(id) from signalbox.audit), ' ', (select max(id) from signalbox.deploy)) as actions,
      activity.changes, concat_ws(' ', activity.changes, (select min(id) from signalbox.fan_out_inbox)) as jobs,
      case when (activity.changes = ${last?.changes ?? null}::text) is not false
        then coalesce(${last?.busy ?? null}::boolean, activity.busy) end as busy,
      (select md5(string_agg(concat(id, state, lease_until < now(), md5(status::text)), '' order by id))
       from signalbox.node) as nodes,
      (select string_agg(concat_ws(' ', id, done, skipped), ',' order by id)
       from signalbox.bulk where state = 'running') as bulk ${sequence(sql, more)}
    from (${jobActivity(sql)}) activity`;
  // Ages, and the SQL that a job runs, change with no write to any table of ours.
  return { ...pulse, ages: pulse.busy ? Math.floor(pulse.now.getTime() / 1000) : null };
}

export function changedResources(before: Pulse, after: Pulse, signals: readonly ChangeSignal[]): Resource[] {
  const all = [...Object.entries(AFFECTED).map(([name, affects]) => ({ name, affects })), ...signals];
  return [...new Set(all.flatMap(({ name, affects }) => (before[name] === after[name] ? [] : affects)))];
}
