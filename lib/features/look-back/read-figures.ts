import type { Fragment } from "postgres";
import type { Queryable } from "../../../db/connection";
import { percentile, type Histogram } from "../../model/histogram";
import type { Percentiles, TaskFigures } from "./model/api";

export type Figures = Omit<TaskFigures, "task" | "perMinute" | "failureRate">;

export function percentiles(histogram: Histogram): Percentiles {
  const at = (fraction: number): number | null => percentile(histogram, fraction);
  return { p50Ms: at(0.5), p95Ms: at(0.95), p99Ms: at(0.99) };
}

type Row = Omit<Figures, "wait" | "duration"> & Partial<Record<"waits" | "durations", Histogram | null>>;

function toFigures({ waits, durations, ...counts }: Row): Figures {
  return { ...counts, wait: percentiles(waits ?? {}), duration: percentiles(durations ?? {}) };
}

export const NO_FIGURES = toFigures({ completed: 0, failed: 0, killed: 0, heldMs: 0 });

/** Sums `rows` by their `key`, most worker time first. Histograms are merged before any percentile is taken. */
export async function readFigures<Key>(sql: Queryable, rows: Fragment): Promise<Map<Key, Figures>> {
  const merged = (column: string): Fragment => sql`(
    select key, json_object_agg(bucket, count) as ${sql(column)} from (
      select key, bucket, sum(count::int8) as count from chosen, jsonb_each(${sql(column)}) as b (bucket, count)
      group by 1, 2) buckets
    group by key)`;
  const found = await sql<(Row & { key: Key })[]>`
    with chosen as (${rows})
    select * from (
      select key, sum(completed)::float8 as completed, sum(failed)::float8 as failed, sum(killed)::float8 as killed,
        sum(held_ms) as "heldMs"
      from chosen group by key) counts
    left join ${merged("waits")} w using (key) left join ${merged("durations")} d using (key)
    order by "heldMs" desc, key`;
  return new Map(found.map(({ key, ...row }) => [key, toFigures(row)]));
}
