import type { Fragment } from "postgres";
import type { Queryable } from "../../../db/connection";
import { SAVED_TASK } from "./model/tasks";

/**
 * The fields of a job that runs the task or report of this name, for `addJobs`. A saved report's job is shown under the
 * report's name, and finds it by its key, so a rename does not strand it.
 */
export function reportJob(
  sql: Queryable,
  name: Fragment,
): Record<"task" | "firstTask" | "concurrencyKey", Fragment> {
  const saved = sql`from signalbox.saved_report as saved_job where saved_job.name = (${name})`;
  return {
    task: sql`coalesce((select ${SAVED_TASK}::text ${saved}), ${name})`,
    firstTask: sql`(select saved_job.name ${saved})`,
    concurrencyKey: sql`(select saved_job.id::text ${saved})`,
  };
}
