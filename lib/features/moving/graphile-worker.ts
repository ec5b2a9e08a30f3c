import type { Fragment } from "postgres";
import type { Queryable } from "../../../db/connection";
import { listed } from "../../model/text/words";
import { readVersion, type OldSchedule, type Source } from "./source";

const VERSIONS = { table: "migrations", column: "id", least: 18, most: 20, releases: "0.16 to 0.18" };

const EXPLANATIONS = {
  running:
    "Locked by a worker of graphile-worker. If one fails, import again. If that worker is gone, call force_unlock_workers first",
  flags: "No flags: forbiddenFlags will not hold them back. Pause or limit the task",
};

/** As in graphile-worker itself, a lock of four hours is a dead worker's. */
const isFree = (tx: Queryable): Fragment =>
  tx`(j.locked_at is null or j.locked_at < now() - interval '4 hours')`;
const isWaiting = (tx: Queryable): Fragment => tx`(${isFree(tx)} and j.attempts < j.max_attempts)`;

/** `crontab` is what its file holds, if there is one. The database has only the schedules' names. */
export async function openGraphileWorker(
  sql: Queryable,
  { schema = "graphile_worker", crontab = [] }: { schema?: string; crontab?: OldSchedule[] },
): Promise<Source> {
  const version = await readVersion(sql, { name: "graphile-worker", schema }, VERSIONS);
  const jobs = (tx: Queryable): Fragment =>
    tx`${tx(schema)}._private_jobs j join ${tx(schema)}._private_tasks t on t.id = j.task_id`;

  return {
    name: "graphile-worker",
    schema,
    version,
    keyName: "jobKey",
    explanations: EXPLANATIONS,
    selectJobs: (tx) => tx`
      select t.identifier, j.id::text,
        case when ${isWaiting(tx)} then 'waiting' when ${isFree(tx)} then 'exhausted' else 'running' end,
        row_number() over (order by greatest(j.run_at, now()), j.priority, j.run_at, j.id),
        case when ${isWaiting(tx)} then j.payload end, j.key, j.priority, j.run_at, j.created_at,
        j.max_attempts - j.attempts - 1, null::float8,
        case when ${isWaiting(tx)} or not ${isFree(tx)} then q.queue_name end, null,
        case when j.flags is null then '{}'::text[] else '{flags}' end
      from ${jobs(tx)} left join ${tx(schema)}._private_job_queues q on q.id = j.job_queue_id`,
    lockWaiting: (tx, tasks) => tx`
      select t.identifier, j.id::text from ${jobs(tx)} where t.identifier = any (${tasks}::text[]) and ${isWaiting(tx)}
      for update of j skip locked`,
    async remove(tx, moved): Promise<number> {
      const { count } =
        await tx`delete from ${tx(schema)}._private_jobs j using (${moved}) m where j.id = m.ref::bigint`;
      return count;
    },
    async readSchedules(db): ReturnType<Source["readSchedules"]> {
      const known = await db<{ identifier: string }[]>`
        select identifier from ${db(schema)}._private_known_crontabs
        where identifier <> all (${crontab.map(({ name }) => name)}::text[]) order by 1`;
      const names = listed(
        known.map(({ identifier }) => identifier),
        20,
      );
      const remarks = [
        ...(names
          ? [
              `graphile-worker has also had the schedules ${names}. To have them printed, name their file with --crontab.`,
            ]
          : []),
        ...(crontab.length > 0
          ? [
              "Take the schedules out of the crontab when you deploy them here, or both will run.",
              "A scheduled job's payload has no _cron. Its due time is ctx.delivery.dueAt.",
            ]
          : []),
      ];
      return { schedules: crontab, remarks };
    },
  };
}
