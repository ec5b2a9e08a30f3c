import type { Queryable } from "../../../db/connection";
import { selectJobs } from "../../engine/store";
import { cappedAt } from "../../model/api/common";
import { percentile, type Histogram } from "../../model/histogram";
import { COUNT_CAP } from "../../server/status-parts";
import { RULE_STATS_MINUTES, type RuleStats, type RuleView } from "./model/api";

type Figures = Pick<RuleView, "running" | "waiting" | "stats">;

type Row = Pick<RuleStats, "runs" | "failed" | "workerShare"> &
  Record<"running" | "waiting" | "unfinished" | "minutes", number> & {
    name: string;
    durations: Histogram | null;
  };

/** The live jobs of each of these rules, and its recent figures from the rollups. */
export async function readRuleFigures(
  sql: Queryable,
  names: readonly string[],
): Promise<Map<string, Figures>> {
  const ofRule = { state: "live", rule: sql`r.name` } as const;
  const waiting = selectJobs(sql, { ...ofRule, where: sql`state <> 'running'`, limit: COUNT_CAP + 1 });
  const since = sql`now() - ${RULE_STATS_MINUTES}::integer * interval '1 minute'`;
  const rows = await sql<Row[]>`
    with ended as (
      select rule, sum(completed + failed + killed) as runs, sum(failed) as failed, sum(busy_ms) as busy_ms, min(at) as first,
        -- A sync rule's time is counted a second time, in its write's.
        coalesce(sum(busy_ms) filter (where queue <> ''), 0) as worker_ms
      from signalbox.task_stat where at >= ${since} group by rule
    ), running as materialized (
      select rule, extract(epoch from now() - greatest(started_at, ${since})) * 1000 as ms
      from (${selectJobs(sql, { state: "running" })}) j
    ), busy as (
      -- busy_ms holds only what has ended, and the jobs of a stuck rule never do.
      select rule, busy_ms, worker_ms from ended union all select rule, ms, ms from running
    )
    select r.name, coalesce(e.runs, 0)::float8 as runs, coalesce(e.failed, 0)::float8 as failed,
      (select count(*)::int from running where rule = r.name) as running,
      (select count(*)::int from (${waiting}) j) as waiting,
      -- Without these, a rule that is stuck or held would seem not to fire.
      (select count(*)::int from (${selectJobs(sql, { ...ofRule, limit: COUNT_CAP })}) j
       where created_at >= ${since} and attempts = 0) as unfinished,
      -- A system that started a moment ago has not had the whole window.
      greatest(1, extract(epoch from now() - (select min(first) from ended)) / 60)::float8 as minutes,
      coalesce((select sum(busy_ms) filter (where rule = r.name) / nullif(sum(worker_ms), 0) from busy), 0)::float8
        as "workerShare",
      (select jsonb_object_agg(bucket, count) from (
         select bucket, sum(count::bigint) as count
         from signalbox.task_stat, jsonb_each_text(durations) as d (bucket, count)
         where rule = r.name and at >= ${since} group by bucket) buckets) as durations
    from unnest(${names}::text[]) as r (name) left join ended e on e.rule = r.name`;
  return new Map(
    rows.map(({ name, running, waiting, unfinished, minutes, durations, ...counts }) => {
      const [p50Ms, p95Ms] = [percentile(durations ?? {}, 0.5), percentile(durations ?? {}, 0.95)];
      const stats = { ...counts, perMinute: (counts.runs + unfinished) / minutes, p50Ms, p95Ms };
      return [name, { running, waiting: cappedAt(COUNT_CAP, waiting), stats }];
    }),
  );
}
