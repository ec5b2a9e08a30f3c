import { byIndex } from "../../../../db/by-index";
import type { Queryable } from "../../../../db/connection";
import type { Mark } from "../model/journal";
import { holdClaims, type Held } from "./records";

/** Returns whether each job's claim still stands. */
export async function storeMarks(
  sql: Queryable,
  all: readonly (Held & { marks: Mark[] })[],
): Promise<boolean[]> {
  const rows = all.flatMap(({ jobId, marks }) => marks.map((mark) => ({ ...mark, jobId })));
  const held = await byIndex(
    sql,
    sql<{ id: string }[]>`
    with held as materialized (${holdClaims(sql, all)}), marked as (
      update signalbox.step s
      set settled = coalesce(s.settled, m.settled), next_position = coalesce(m."nextPosition", s.next_position),
        escaped = s.escaped or m.escaped is true, final = s.final or m.final is true,
        has_undo = s.has_undo or m."hasUndo" is true,
        state = case when m.cancelled and s.state in ('waiting', 'retrying') then 'cancelled' else s.state end,
        finished_at = case when m.cancelled and s.state in ('waiting', 'retrying') then now() else s.finished_at end
      from json_to_recordset(${JSON.stringify(rows)}::text::json) as m ("jobId" bigint, name text, settled integer,
        "nextPosition" integer, escaped boolean, final boolean, cancelled boolean, "hasUndo" boolean)
      where s.job_id = any (array[m."jobId"]) and s.name between m.name and m.name
        and m."jobId" = any (array(select job_id from held))
      returning s.job_id, s.name, s.kind, s.state)
    select job_id as id from held
    union all
    select null from (select * from marked where kind = 'receive' and state = 'cancelled' offset 0) s, signalbox.drop_wait(job_id, name)`,
  );
  const ids = new Set(held.map(({ id }) => id));
  return all.map(({ jobId }) => ids.has(jobId));
}
