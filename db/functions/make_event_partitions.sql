-- Makes the partitions that events from `oldest` to `newest` need, one to a UTC day, as history's are made.
create or replace function signalbox.make_event_partitions(oldest timestamptz, newest timestamptz) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp set datestyle = 'ISO' as $$
declare
  day timestamptz;
  child text;
begin
  for day in select generate_series(date_trunc('day', oldest, 'UTC'), newest, interval '24 hours') loop
    child := 'event' || to_char(day at time zone 'UTC', '_YYYYMMDD');
    continue when to_regclass('signalbox.' || child) is not null;
    lock table signalbox.lock_event_partitions in share update exclusive mode;
    continue when exists (select from pg_tables where schemaname = 'signalbox' and tablename = child);
    execute format('create table signalbox.%I (like signalbox.event including constraints)', child);
    execute format('alter table signalbox.event attach partition signalbox.%I for values from (%L) to (%L)',
      child, day, day + interval '24 hours');
  end loop;
end $$;
