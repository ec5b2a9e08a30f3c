import type { Queryable } from "../../../db/connection";
import { summarise, type BacklogPart } from "../../jobs/backlog";
import type { StuckGroup } from "../../model/api/overview";

const MAX_GROUPS = 20;
const COUNT_CAP = 10_000;

type Row = Omit<StuckGroup, "since"> & { since: Date };

/** Jobs of a lost node are left out: they are not running, and the node is reported instead. */
export async function findStuckJobs(
  sql: Queryable,
  stuckAfterMs: number,
  backlog: readonly BacklogPart[],
): Promise<StuckGroup[]> {
  const rows = await sql<Row[]>`
    select stuck.*, (
      select count(*)::int from (
        select from signalbox.job where rule = stuck.rule and not held and state in ('ready', 'prefetched')
        limit ${COUNT_CAP}::int) counted) as waiting
    from (
      select coalesce(j.first_task, j.task) as task, j.rule, count(*)::int as count, min(j.started_at) as since,
        case when count(distinct j.name) = 1 then min(j.name) else coalesce(j.first_task, j.task) end as name,
        (array_agg(j.id order by j.started_at))[1] as "jobId"
      from signalbox.job j join signalbox.node n on n.id = j.node_id and n.lease_until > now()
      where j.state = 'running' and j.started_at < now() - ${stuckAfterMs}::float8 * interval '1 ms'
      group by 1, 2 order by count desc, since limit ${MAX_GROUPS}::int) stuck`;
  return rows.map((row) => ({
    ...row,
    since: row.since.toISOString(),
    waiting: row.rule ? row.waiting : summarise(backlog.filter((part) => part.task === row.task)).waiting,
  }));
}
