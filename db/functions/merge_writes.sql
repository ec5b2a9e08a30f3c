-- Gives each of these keys' jobs the newest of its rows of `keyed_write`, and removes them. Every caller takes the keys in
-- one order. If one is not to be had within `patience_ms` it does nothing, and returns false.
create or replace function signalbox.merge_writes(tasks text[], keys text[], patience_ms integer) returns boolean
language plpgsql set enable_seqscan = off set enable_bitmapscan = off set jit = off set lock_timeout = 0 as $$
declare
  held_rules text[] := array(select name from signalbox.rule where state = 'held');
  next record;
  newest signalbox.keyed_write;
  job signalbox.new_job;
begin
  -- The function's own setting puts the caller's back.
  perform set_config('lock_timeout', patience_ms::text, true);
  for next in select * from unnest(tasks, keys) as k (task, key) order by 1, 2 loop
    perform signalbox.lock_key(next.task, next.key);
    select * into newest from signalbox.keyed_write w where w.task = next.task and w.key >= next.key and w.key <= next.key
    order by w.key desc, w.id desc limit 1;
    continue when not found;
    delete from signalbox.keyed_write w where w.task = next.task and w.key = next.key and w.id + 0 <= newest.id;
    job := signalbox.job_of(newest.task, newest.payload, key => newest.key, held => newest.rule = any (held_rules),
      name => 'ASYNC: ' || newest.rule, rule => newest.rule, depth => newest.depth);
    job.id := case when newest.wait_ms is null then signalbox.add_job(job, true)
      else signalbox.debounce_job(job, newest.wait_ms, newest.max_ms) end;
  end loop;
  return true;
-- A lock timeout that fires just as the lock is granted is reported as a cancel.
exception when lock_not_available or deadlock_detected or query_canceled then
  return false;
end $$;
