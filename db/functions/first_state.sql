-- The state that a new job starts in. It is inlined.
create or replace function signalbox.first_state(held boolean, behind bigint, run_at timestamptz) returns text
language sql as $$
  select case when held or behind is not null or run_at > clock_timestamp() then 'scheduled' else 'ready' end
$$;
