-- Takes a step out of the line for its keys. It may have been woken for a message that it has not taken, so the next in
-- line is told.
create or replace function signalbox.drop_wait(job bigint, step_name text) returns void
language plpgsql set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
begin
  with dropped as (delete from signalbox.message_wait w where w.job_id = job and w.step = step_name returning w.key)
  insert into signalbox.message_news (key) select d.key from dropped d
  where (select o.id from signalbox.message_wait o where o.key = d.key and o.job_id <> job order by o.id limit 1) is not null;
  if found and signalbox.may_notify('steps') then perform pg_notify('signalbox', 'steps'); end if;
end $$;
