-- Stores tries of steps, each under its job's claim, and returns those that it has stored. A step that has completed is
-- never written over, nor is a try by an earlier one or by its own start.
create or replace function signalbox.save_steps(rows json) returns table (job_id bigint, name text)
language plpgsql set enable_seqscan = off set enable_bitmapscan = off set jit = off set plan_cache_mode = force_generic_plan as $$
#variable_conflict use_column
begin
  return query
  insert into signalbox.step as s (job_id, name, kind, state, position, next_position, settled, began_after, tries,
    started_at, finished_at, due_at, result, error, error_fields, final, has_undo)
  select r."jobId", r.name, r.kind, r.state, r.position, r."nextPosition", r.settled, r."beganAfter", r.tries,
    at - r."ranMs" * interval '1 ms', case when r.settled is not null then at end, at + r."dueInMs" * interval '1 ms',
    r.result, r.error::json, r."errorFields"::json, r.final is true, r."hasUndo"
  from clock_timestamp() as at,
    json_to_recordset(rows) as r ("jobId" bigint, claim bigint, name text, kind text, state text, position integer,
      "nextPosition" integer, settled integer, "beganAfter" integer, tries integer, "ranMs" float8, "dueInMs" float8,
      result text, error text, "errorFields" text, final boolean, "hasUndo" boolean),
    lateral (select from signalbox.step_job f where f.job_id = r."jobId" and f.claim = r.claim for share) as fence
  on conflict (job_id, name) do update
  set kind = excluded.kind, state = excluded.state, position = excluded.position, next_position = excluded.next_position, settled = excluded.settled,
    began_after = excluded.began_after, tries = excluded.tries, started_at = coalesce(s.started_at, excluded.started_at),
    finished_at = excluded.finished_at, due_at = excluded.due_at, result = excluded.result,
    error = case when excluded.state = 'running' then s.error else excluded.error end,
    error_fields = excluded.error_fields, final = excluded.final, escaped = false, has_undo = excluded.has_undo
  where s.state <> 'completed' and (excluded.tries > s.tries
    or excluded.tries = s.tries and s.state in ('running', 'pending') and excluded.state <> 'running')
  returning s.job_id, s.name;
end $$;
