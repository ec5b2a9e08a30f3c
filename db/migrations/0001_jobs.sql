create table signalbox.job_history_completed partition of signalbox.job_history
  for values in ('completed') partition by range (finished_at);
--> statement-breakpoint
create table signalbox.job_history_failed partition of signalbox.job_history
  for values in ('failed') partition by range (finished_at);
--> statement-breakpoint
create table signalbox.job_history_deliveries partition of signalbox.job_history
  for values in ('deliveries') partition by range (finished_at);
--> statement-breakpoint
-- Every job leaves dead rows here, so vacuum goes by a count and not by a share of the table.
alter table signalbox.job set (
  autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 20000, autovacuum_vacuum_cost_delay = 0,
  -- Truncating takes an exclusive lock, behind which claims and users' writes would wait.
  vacuum_truncate = false
);
--> statement-breakpoint
-- Makes the history partitions of the UTC day of `moment` that are missing. Attaching a table takes a lock
-- that lets reads and writes go on, which `create table ... partition of` does not.
create function signalbox.make_history_partitions(moment timestamptz) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  day timestamptz := date_trunc('day', moment, 'UTC');
  parent text;
  child text;
begin
  foreach parent in array array['job_history_completed', 'job_history_failed', 'job_history_deliveries'] loop
    child := parent || to_char(day at time zone 'UTC', '_YYYYMMDD');
    continue when to_regclass('signalbox.' || child) is not null;
    perform pg_advisory_xact_lock(hashtext('signalbox.partitions'));
    continue when exists (select from pg_tables where schemaname = 'signalbox' and tablename = child);
    execute format('create table signalbox.%I (like signalbox.%I)', child, parent);
    execute format('alter table signalbox.%I attach partition signalbox.%I for values from (%L) to (%L)',
      parent, child, day, day + interval '24 hours');
  end loop;
end $$;
--> statement-breakpoint
select signalbox.make_history_partitions(now()), signalbox.make_history_partitions(now() + interval '24 hours');
