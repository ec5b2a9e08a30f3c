import type { Fragment } from "postgres";
import { selectJobs } from "../../lib/engine/store";
import { monotonic } from "../../lib/runtime/clock";
import { until } from "../../lib/test-support/until";
import type { Rig } from "./rig";

const GIVE_UP_MS = 90_000;

/**
 * How long from now until work has resumed: each of the three nodes has started and completed a job, and no claim
 * from before now is left, which covers the rescue of every job that a fault caught. Times alone would not tell
 * before from after, since the database's clock may have stepped.
 */
export async function timeToResume(rig: Rig): Promise<number> {
  const start = monotonic();
  const claimed = (): Fragment => selectJobs(rig.sql, { state: "live", claimed: true });
  const { since, xid, claims } = await until("the database answers", async () => {
    const [row] = await rig.sql<{ since: Date; xid: string; claims: string[] }[]>`
      select now() as since, pg_snapshot_xmax(pg_current_snapshot())::text as xid,
        array(select id || ':' || claim from (${claimed()}) j) as claims`;
    return row;
  });
  await until(
    "work has resumed",
    async () => {
      const [state] = await rig.sql`
        select array(select id from (${claimed()}) j
            where id || ':' || claim in (select unnest(${claims}::text[])) limit 5) as held,
          array(select wanted from unnest(${rig.nodes.map((node) => node.name)}::text[]) as wanted where not exists (
            select from signalbox.job_history
            where finished_at > ${since} and started_at > ${since} and xmin::text::bigint >= ${xid}::bigint
              and state = 'completed' and node = wanted
            union all
            select from signalbox.job_run
            where tick > ${since} and tick + started[1] * interval '1 microsecond' > ${since}
              and xmin::text::bigint >= ${xid}::bigint and node = wanted)) as idle`;
      if (state?.held.length === 0 && state.idle.length === 0) return true;
      throw new Error(JSON.stringify(state));
    },
    GIVE_UP_MS,
  );
  return monotonic() - start;
}
