-- A time in microseconds since 1970, which is quicker to write and to read than its text. It is inlined.
create or replace function signalbox.due_us(run_at timestamptz) returns bigint language sql stable as $$
  select (greatest(least(date_part('epoch', run_at), 9e12), -9e12) * 1000000)::bigint
$$;
