-- Makes the history partitions of the UTC day of `moment` that are missing. Attaching a table takes a lock
-- that lets reads and writes go on, which `create table ... partition of` does not.
create or replace function signalbox.make_history_partitions(moment timestamptz) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp set datestyle = 'ISO' as $$
declare
  day timestamptz := date_trunc('day', moment, 'UTC');
  parent text;
  child text;
begin
  foreach parent in array array['job_history_completed', 'job_history_failed', 'job_history_deliveries', 'job_batch', 'job_run'] loop
    child := parent || to_char(day at time zone 'UTC', '_YYYYMMDD');
    continue when to_regclass('signalbox.' || child) is not null;
    lock table signalbox.lock_partitions in share update exclusive mode;
    -- Whoever had the lock before may have made it, which a query at `repeatable read` would not show.
    begin
      execute format('create table signalbox.%I (like signalbox.%I including storage)', child, parent);
    exception when duplicate_table or unique_violation then
      continue;
    end;
    execute format('alter table signalbox.%I attach partition signalbox.%I for values from (%L) to (%L)',
      parent, child, day, day + interval '24 hours');
  end loop;
end $$;
