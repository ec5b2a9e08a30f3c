-- Adds a job as `replace` does, due `wait_ms` from now, but no later than `max_ms` after the first enqueue of its burst.
-- A burst lasts while its job keeps the due time that it was given here, so a retry, a snooze or a `runAt` ends it.
create or replace function signalbox.debounce_job(job signalbox.new_job, wait_ms float8, max_ms float8) returns bigint
language plpgsql set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
#variable_conflict use_variable
declare
  burst record;
  moment timestamptz;
  afresh timestamptz;
  began timestamptz;
  due timestamptz;
  added bigint;
begin
  perform signalbox.lock_key(job.task, job.key);
  moment := clock_timestamp();
  afresh := moment + wait_ms * interval '1 ms';
  select j.id, j.run_at, k.burst_began_at as began, k.burst_due_at as due,
    j.run_at < k.burst_due_at and j.run_at <= moment and j.failures = 0 and j.waits_for is null as hurried
  into burst from signalbox.job_key k, lateral (select * from signalbox.live_job where id = k.burst_job_id offset 0) as j
  where k.task = job.task and k.key = job.key;

  if burst.hurried then
    -- "Run now" stands.
    began := burst.began;
    due := burst.due;
    job.run_at := burst.run_at;
  else
    began := case when burst.run_at = burst.due then burst.began else moment end;
    due := least(afresh, began + max_ms * interval '1 ms');
    job.run_at := due;
  end if;

  added := signalbox.add_job(job, true);
  -- Only `add_job` can tell that the burst's job has started, and then its successor begins a new one.
  if added <> burst.id and job.run_at <> afresh then
    began := moment;
    due := afresh;
    update signalbox.live_job j set run_at = due, state = 'scheduled' where j.id = added;
  end if;
  update signalbox.job_key k
  set burst_job_id = added, burst_began_at = case when added = burst.id then began else moment end, burst_due_at = due
  where k.task = job.task and k.key = job.key;
  return added;
end $$;
