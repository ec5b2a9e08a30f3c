import { transaction, type Queryable } from "../../../../db/connection";
import type { ClaimedJob } from "../../../engine/store";
import { startChildren } from "../children/start-children";
import type { StepRecord, Wait } from "../model/journal";
import { heldIds, readRecords, stepId, type Held } from "./records";

export interface Beginning extends Held {
  job: Pick<ClaimedJob, "rule" | "depth">;
  waits: Wait[];
}

/**
 * Stores the start of sleeps, waits for messages and child jobs, and gives their records, or nothing for a job whose claim
 * has changed. One that has begun already is left as it is, and one that was cancelled keeps its due time.
 */
export function beginWaits(sql: Queryable, all: readonly Beginning[]): Promise<(StepRecord[] | undefined)[]> {
  const waits = all.flatMap(({ jobId, job, waits }) =>
    waits.map((wait) => ({ ...wait, jobId, parent: job })),
  );
  const rows = waits.map(({ child: _child, parent: _parent, ...row }) => row);
  return transaction(sql, async (tx) => {
    const held = await heldIds(tx, all);
    const begun = await tx<{ jobId: string; name: string; childId: string | null }[]>`
      with begun as (
        insert into signalbox.step as s (job_id, name, kind, state, position, began_after, has_undo, tries, started_at, due_at,
          keys, names_key)
        select w."jobId", w.name, w.kind, 'waiting', w.position, w."beganAfter", w."hasUndo", 1, now(),
          coalesce(w."dueAt", now() + w."dueInMs" * interval '1 ms'), w.keys, w."namesKey" is true
        from json_to_recordset(${JSON.stringify(rows)}::text::json) as w ("jobId" bigint, name text, kind text, position integer,
          "beganAfter" integer, "hasUndo" boolean, "dueInMs" float8, "dueAt" timestamptz, keys text[], "namesKey" boolean)
        where w."jobId" = any (${held}::bigint[])
        on conflict (job_id, name) do update
        set kind = excluded.kind, state = 'waiting', position = excluded.position, began_after = excluded.began_after,
          has_undo = excluded.has_undo, tries = 1, started_at = coalesce(s.started_at, now()), finished_at = null, settled = null,
          due_at = coalesce(case when s.kind = excluded.kind then s.due_at end, excluded.due_at), keys = excluded.keys,
          names_key = excluded.names_key, error = null, escaped = false
        where s.state not in ('waiting', 'completed') and not s.final
        returning s.job_id, s.name, s.keys, s.child_id, s.position
      ), in_line as (
        insert into signalbox.message_wait (job_id, step, key)
        select job_id, name, unnest(keys) from (select * from begun order by job_id, position) s on conflict do nothing)
      select job_id as "jobId", name, child_id as "childId" from begun`;
    const earlier = new Map(begun.map((row) => [stepId(row), row.childId]));
    await startChildren(
      tx,
      waits.flatMap(({ jobId, name, child, parent }) => {
        const earlierId = earlier.get(stepId({ jobId, name }));
        return child && earlierId !== undefined
          ? { ...child, jobId, name, earlierId, rule: parent.rule, depth: parent.depth }
          : [];
      }),
    );
    const records = new Map((await readRecords(tx, waits)).map((record) => [stepId(record), record]));
    return all.map(({ jobId, waits }) =>
      held.includes(jobId)
        ? waits.flatMap(({ name }) => records.get(stepId({ jobId, name })) ?? [])
        : undefined,
    );
  });
}
