import type { Queryable } from "../../../db/connection";
import { countsOf, readFanOut } from "../../fan-out/stored-fan-out";
import type { FanOutView, TargetFailures } from "../../model/api/fan-out";
import { bandSize, emptyTallies, type FanOutState } from "../../model/fan-out";

const MOST_GROUPED = 100_000;
const MOST_GROUPS = 50;

function groupFailures(sql: Queryable, id: string): Promise<TargetFailures[]> {
  // A parked item that is killed has no attempt to bring an error.
  return sql<TargetFailures[]>`
    select stage, coalesce(error, 'Killed') as error, count(*)::integer, min(job_id) as "jobId",
      (count(*) - count(rerun_job_id))::integer as open from (
      select stage, error, job_id, rerun_job_id from signalbox.work_item
      where fan_out_id = ${id}::bigint and state in ('failed', 'killed') order by position limit ${MOST_GROUPED}) as failed
    group by 1, 2 order by 3 desc, 1, 2 limit ${MOST_GROUPS + 1}`;
}

/** The counts are kept as items end, so this reads no more rows than are claimed or have failed. */
export async function getFanOut(sql: Queryable, jobId: string): Promise<FanOutView> {
  const fan = await readFanOut(sql, jobId);
  const { id, total, inFlight, maxParallel, tolerate, onSettled, followJobId, reports, rerunJobId } = fan;
  const [groups, running] = await Promise.all([
    groupFailures(sql, id),
    sql<{ stage: number; count: number }[]>`
      select item_stage as stage, count(*)::integer from signalbox.job
      where node_id is not null and state = 'running' and item_of is not distinct from ${id}::bigint group by 1`,
  ]);
  return {
    state: fan.state as FanOutState,
    ...countsOf(fan),
    ...{ inFlight, maxParallel, tolerate, onSettled, followJobId, reports, rerunJobId },
    rerun: rerunJobId ? fan.failed : groups.reduce((sum, group) => sum + group.count - group.open, 0),
    bandSize: bandSize(total),
    stages: (fan.tallies ?? emptyTallies(total, fan.stages.length)).map((tally, stage) => ({
      task: fan.stages[stage] ?? "",
      running: running.find((row) => row.stage === stage)?.count ?? 0,
      ...tally,
    })),
    failures: {
      items: groups.slice(0, MOST_GROUPS),
      capped: groups.length > MOST_GROUPS || fan.failed > MOST_GROUPED,
    },
  };
}
