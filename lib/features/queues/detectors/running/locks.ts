import { groupBy } from "../../../../model/group-by";
import type { Pass } from "../../../findings";
import type { Holder } from "../../../findings/model/api";
import { runningJobs, type RunningJob } from "./running-jobs";

type Row = Omit<Holder, "since" | "jobId"> & { backend: string; since: Date | null };

/**
 * By cause, the session that most of a group's jobs wait for. Those who want one row queue behind each other, so
 * each chain is followed to a session that waits for no one.
 */
export async function readLockHolders(
  pass: Pass,
  groups: readonly { cause: string; jobs: readonly RunningJob[] }[],
): Promise<Map<string, Holder>> {
  if (groups.length === 0) return new Map();
  const backends = [...new Set(groups.flatMap(({ jobs }) => jobs.map(({ backend }) => backend)))];
  const rows = await pass.sql<Row[]>`
    with recursive activity as materialized (
      select pid, datname, application_name, usename, state, query, xact_start,
        -- It takes the lock manager's locks, so it is asked only about those that wait.
        case when wait_event_type = 'Lock' then pg_blocking_pids(pid) else '{}' end as blockers
      from pg_stat_activity
    ), chain (backend, waiter, pid) as (
      select backend, pid, unnest(blockers) from activity, unnest(${backends}::text[]) as backend
      where datname = current_database() and starts_with(application_name, backend)
      union
      select backend, waiter, unnest(blockers) from chain join activity using (pid))
    select distinct on (waiter) backend, pid, coalesce(application_name, '') as application, usename as "user", state,
      left(query, 2000) as query, xact_start as since
    from chain join activity using (pid) where blockers = '{}' order by waiter, xact_start`;

  const running = await pass.once(runningJobs);
  const holders = new Map<string, Holder>();
  for (const { cause, jobs } of groups) {
    const own = rows.filter((row) => jobs.some(({ backend }) => backend === row.backend));
    const [commonest] = groupBy(own, ({ pid }) => String(pid));
    if (!commonest) continue;
    const { backend: _backend, since, ...session } = commonest[0];
    // On a shared worker there is no telling whose connection it is.
    const [job, neighbour] = running.filter(({ backend }) => session.application.startsWith(backend));
    const jobId = job && !neighbour ? job.id : null;
    holders.set(cause, { ...session, since: since?.toISOString() ?? null, jobId });
  }
  return holders;
}
