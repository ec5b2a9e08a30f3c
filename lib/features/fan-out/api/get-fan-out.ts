import type postgres from "postgres";
import type { Queryable } from "../../../../db/connection";
import { countJobsBy } from "../../../engine/store";
import { bandSize, emptyStageCounts, type FanOutState } from "../../../model/jobs/fan-out";
import { REDACTED } from "../../../model/masking/redaction";
import { pick } from "../../../model/pick";
import { redactedText } from "../../../server/redaction/searchable";
import type { FanOutView, TargetFailures } from "../model";
import { countsOf, readFanOut } from "../stored-fan-out";

const MOST_GROUPED = 100_000;
/** Different errors. One that holds a secret takes about 0.1 ms to redact. */
const MOST_REDACTED = 5000;
const MOST_GROUPS = 50;

/** A parked item that is killed has no attempt to bring an error. */
function storedError(sql: Queryable): postgres.Fragment {
  return sql`coalesce(error, 'Killed')`;
}

/** A test of whether a work item is in the group that shows this error. */
export function hasError(sql: Queryable, shown: string): postgres.Fragment {
  return sql`${shown.includes(REDACTED) ? redactedText(sql, storedError(sql)) : storedError(sql)} = ${shown}`;
}

function groupFailures(sql: Queryable, id: string): Promise<TargetFailures[]> {
  // Twice, so that errors which are the same to the letter are redacted once.
  return sql<TargetFailures[]>`
    select stage, ${redactedText(sql, storedError(sql))} as error, sum(count)::integer as count, min(job_id) as "jobId", sum(open)::integer as open from (
      select stage, error, count(*), min(job_id) as job_id, count(*) - count(rerun_job_id) as open from (
        select stage, error, job_id, rerun_job_id from signalbox.work_item
        where fan_out_id = ${id}::bigint and state in ('failed', 'killed') order by position limit ${MOST_GROUPED}) as failed
      group by 1, 2 order by 3 desc, 1, 2 limit ${MOST_REDACTED}) as alike
    group by 1, 2 order by 3 desc, 1, 2 limit ${MOST_GROUPS + 1}`;
}

/** The counts are kept as items end, so this reads no more rows than are claimed or have failed. */
export async function getFanOut(sql: Queryable, jobId: string): Promise<FanOutView> {
  const fan = await readFanOut(sql, jobId);
  const { id, total, rerunJobId } = fan;
  const [groups, running] = await Promise.all([
    groupFailures(sql, id),
    countJobsBy(sql, { state: "running", itemOf: id }, ["itemStage"]),
  ]);
  return {
    state: fan.state as FanOutState,
    ...countsOf(fan),
    ...pick(fan, [
      "inFlight",
      "maxParallel",
      "tolerate",
      "onSettled",
      "followJobId",
      "reports",
      "rerunJobId",
    ]),
    rerun: rerunJobId ? fan.failed : groups.reduce((sum, group) => sum + group.count - group.open, 0),
    bandSize: bandSize(total),
    stages: (fan.tallies ?? emptyStageCounts(total, fan.stages.length)).map((counts, stage) => ({
      task: fan.stages[stage] ?? "",
      running: running.find((row) => row.itemStage === stage)?.count ?? 0,
      ...counts,
    })),
    failures: {
      items: groups.slice(0, MOST_GROUPS),
      capped: groups.length > MOST_GROUPS || fan.failed > groups.reduce((sum, { count }) => sum + count, 0),
    },
  };
}
