import { byIndex } from "../../../../db/by-index";
import type { Queryable } from "../../../../db/connection";
import { selectInRuns } from "../reads/batched";
import { makePartitions } from "./partitions";

/** Gives those of these jobs that are in runs their own rows of history, which can be locked and changed. */
export async function unpackRuns(tx: Queryable, ids: readonly string[]): Promise<void> {
  const jobs = (): ReturnType<typeof selectInRuns> => selectInRuns(tx, { id: ids });
  const ticks = await byIndex(
    tx,
    tx<{ tick: Date }[]>`
    select held.tick from (select distinct batch_id, first_place from (${jobs()}) j order by 1, 2) as run, lateral (
      select tick from signalbox.job_run r
      where (r.batch_id, r.first_place) = (run.batch_id, run.first_place) for update) as held`,
  );
  if (ticks.length === 0) return;
  await makePartitions(
    tx,
    ticks.map(({ tick }) => tick.getTime()),
  );
  const columns = tx`id, finished_at, run_at, created_at, priority, attempts, state, task, queue, payload, tags, result, outcome,
    node, release, worker, started_at, name, rule, depth`;
  // A statement of its own, so that it sees what the last holder of the locks has taken out.
  await byIndex(
    tx,
    tx`
    with leaving as materialized (select ${columns}, batch_id, first_place, position from (${jobs()}) j),
    trimmed as (
      update signalbox.job_run r
      set finished = array(
        select case when position <> all (gone.positions) then micros end
        from unnest(r.finished) with ordinality as job (micros, position))
      from (select batch_id, first_place, array_agg(position) as positions from leaving group by 1, 2) as gone
      where r.batch_id between gone.batch_id and gone.batch_id and r.first_place = gone.first_place)
    insert into signalbox.job_history (retention, ${columns}) select 'completed', ${columns} from leaving`,
  );
}
